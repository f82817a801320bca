#include "testing/list.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "tree/multi_config.h"
#include "tree/tools.h"

#include <stdlib.h>
#include <unistd.h>

#define RECORD "\x1e"
#define FIELD "\x1f"
#define NOT_BUILT "_NOT_BUILT"

/* A record is a kind, a count and at least so many fields. A loop is slow in CMake, so the usual
 * few arguments are spelled out. */
#define PRINT_ARGUMENTS(kind)                                                            \
    "  set(more \"\")\n"                                                                 \
    "  if(ARGC GREATER 10)\n"                                                            \
    "    foreach(i RANGE 10 ${ARGC})\n"                                                  \
    "      string(APPEND more \"${ARGV${i}}" FIELD "\")\n"                               \
    "    endforeach()\n"                                                                 \
    "  endif()\n"                                                                        \
    "  message(STATUS \"" RECORD kind "${ARGC}" FIELD "${ARGV0}" FIELD "${ARGV1}" FIELD  \
    "${ARGV2}" FIELD "${ARGV3}" FIELD "${ARGV4}" FIELD "${ARGV5}" FIELD "${ARGV6}" FIELD \
    "${ARGV7}" FIELD "${ARGV8}" FIELD "${ARGV9}" FIELD "${more}\")\n"

/* CTestTestfile.cmake is a CMake script, so CMake runs it, with ctest's commands replaced.
 * GoogleTest's discovery at test time must not find that it is in a script. A program in which it
 * found no case shows only in its files, TARGET[N]_include.cmake and TARGET[N]_tests.cmake. */
// clang-format off
static const char script[] =
    "unset(CMAKE_SCRIPT_MODE_FILE)\n"
    "function(add_test)\n" PRINT_ARGUMENTS("T") "endfunction()\n"
    "function(set_tests_properties)\n" PRINT_ARGUMENTS("P") "endfunction()\n"
    "function(set_directory_properties)\n" PRINT_ARGUMENTS("L") "endfunction()\n"
    "function(print_caseless dir)\n"
    "  file(READ \"${dir}/CTestTestfile.cmake\" text)\n"
    "  string(FIND \"${text}\" \"]_include.\" at)\n"
    "  if(at LESS 0)\n"
    "    return()\n"
    "  endif()\n"
    "  string(REGEX MATCHALL \"/[^/\\n]+[[][0-9]+]_include[.]\" stems \"${text}\")\n"
    "  foreach(stem IN LISTS stems)\n"
    "    string(REGEX MATCH \"^/((.+)[[][0-9]+])\" stem \"${stem}\")\n"
    "    set(target \"${CMAKE_MATCH_2}\")\n"
    "    set(cases \"${dir}${stem}_tests-${CTEST_CONFIGURATION_TYPE}.cmake\")\n"
    "    if(NOT EXISTS \"${cases}\")\n"
    "      set(cases \"${dir}${stem}_tests.cmake\")\n"
    "    endif()\n"
    "    if(EXISTS \"${cases}\")\n"
    "      file(STRINGS \"${cases}\" first REGEX \"^add_test\" LIMIT_COUNT 1)\n"
    "      if(first STREQUAL \"\")\n"
    "        message(STATUS \"" RECORD "C1" FIELD "${target}" FIELD "\")\n"
    "      endif()\n"
    "    endif()\n"
    "  endforeach()\n"
    "endfunction()\n"
    "function(subdirs)\n"
    "  set(parent \"${CMAKE_CURRENT_BINARY_DIR}\")\n"
    "  foreach(dir IN LISTS ARGV)\n"
    "    get_filename_component(dir \"${dir}\" ABSOLUTE BASE_DIR \"${parent}\")\n"
    "    set(CMAKE_CURRENT_BINARY_DIR \"${dir}\")\n"
    "    set(CMAKE_CURRENT_SOURCE_DIR \"${dir}\")\n"
    "    message(STATUS \"" RECORD "D1" FIELD "${dir}" FIELD "\")\n"
    "    if(EXISTS \"${dir}/CTestTestfile.cmake\")\n"
    "      include(\"${dir}/CTestTestfile.cmake\")\n"
    "      print_caseless(\"${dir}\")\n"
    "    endif()\n"
    "  endforeach()\n"
    "  message(STATUS \"" RECORD "D1" FIELD "${parent}" FIELD "\")\n"
    "endfunction()\n"
    "subdirs(.)\n";
// clang-format on

CkTest *ck_test_new(const char *name, const char *dir)
{
    CkTest *test = g_new0(CkTest, 1);
    test->name = g_strdup(name);
    test->dir = g_strdup(dir);
    test->command = ck_strings_new();
    test->properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return test;
}

void ck_test_free(CkTest *test)
{
    g_free(test->name);
    g_free(test->dir);
    g_ptr_array_unref(test->command);
    g_hash_table_unref(test->properties);
    g_free(test);
}

const char *ck_test_property(const CkTest *test, const char *name)
{
    const char *value = g_hash_table_lookup(test->properties, name);
    return value && *value ? value : NULL;
}

bool ck_test_property_is_on(const CkTest *test, const char *name)
{
    static const char *const spellings[] = {"1", "on", "yes", "true", "y", NULL};
    const char *value = ck_test_property(test, name);
    g_autofree char *lower = value ? g_ascii_strdown(value, -1) : NULL;
    return lower && g_strv_contains(spellings, lower);
}

GStrv ck_test_property_list(const CkTest *test, const char *name)
{
    const char *value = ck_test_property(test, name);
    g_autoptr(GString) text = g_string_new(value);
    /* The listing has no FIELD inside a value. An escaped semicolon is part of its item. */
    g_string_replace(text, ";", FIELD, 0);
    g_string_replace(text, "\\" FIELD, ";", 0);
    return g_strsplit(text->str, FIELD, -1);
}

const char *ck_test_gtest_case(const CkTest *test)
{
    for (guint i = 1; i < test->command->len; i++) {
        const char *word = test->command->pdata[i];
        if (g_str_has_prefix(word, CK_GTEST_FILTER) &&
            !strpbrk(word + strlen(CK_GTEST_FILTER), "*?:-"))
            return word + strlen(CK_GTEST_FILTER);
    }
    return NULL;
}

/* A blank may part two words, or be part of a path. */
static void add_pieces(GPtrArray *words, const char *text)
{
    static const char *const separators[] = {"=;:, \t\"'", "=;:,\"'"};
    const size_t ways = !text ? 0 : strchr(text, ' ') ? 2 : 1;
    for (size_t i = 0; i < ways; i++) {
        g_auto(GStrv) pieces = ck_split_list(text, separators[i]);
        for (size_t j = 0; pieces[j]; j++)
            ck_strings_add_once(words, pieces[j]);
    }
}

GPtrArray *ck_test_words(const CkTest *test)
{
    GPtrArray *words = ck_strings_new();
    for (guint i = 0; i < test->command->len; i++) {
        const char *word = test->command->pdata[i];
        g_ptr_array_add(words, g_strdup(word));
        if (i > 0 && strchr(word, '='))
            g_ptr_array_add(words, g_strdup(strchr(word, '=') + 1));
        if (i > 0)
            add_pieces(words, word);
    }
    add_pieces(words, ck_test_property(test, "ENVIRONMENT"));
    add_pieces(words, ck_test_property(test, "ENVIRONMENT_MODIFICATION"));
    add_pieces(words, ck_test_property(test, "REQUIRED_FILES"));
    return words;
}

typedef struct {
    GPtrArray *tests;
    GHashTable *by_name; /* the latest test of each name */
    const char *dir;
} Listing;

static void add_test(Listing *listing, char **fields, guint count)
{
    if (count < 2)
        return;
    /* Two folders may each have a test of one name. */
    g_autofree char *name = g_hash_table_contains(listing->by_name, fields[0])
                                ? g_strdup_printf("%s#%u", fields[0], listing->tests->len + 1)
                                : g_strdup(fields[0]);
    CkTest *test = ck_test_new(name, listing->dir);
    for (guint i = 1; i < count; i++)
        g_ptr_array_add(test->command, g_strdup(fields[i]));
    char *suffix = strstr(test->command->pdata[0], NOT_BUILT);
    test->placeholder = suffix && count == 2 && g_str_equal(fields[0], fields[1]);
    if (test->placeholder)
        *suffix = '\0';
    g_ptr_array_add(listing->tests, test);
    g_hash_table_replace(listing->by_name, fields[0], test);
}

static void add_caseless(const Listing *listing, const char *target)
{
    g_autofree char *name = g_strconcat(target, NOT_BUILT, NULL);
    CkTest *test = ck_test_new(name, listing->dir);
    g_ptr_array_add(test->command, g_strdup(target));
    test->placeholder = test->caseless = true;
    g_ptr_array_add(listing->tests, test);
}

/* Whether ctest adds to the property each time it is set. That is the one way to give a discovered
 * case several values. */
static bool accumulates(const char *name)
{
    static const char *const lists[] = {"LABELS", "DEPENDS", "REQUIRED_FILES", "RESOURCE_LOCK",
                                        NULL};
    return g_strv_contains(lists, name) || g_str_has_prefix(name, "ENVIRONMENT") ||
           g_str_has_prefix(name, "FIXTURES_") || g_str_has_suffix(name, "_REGULAR_EXPRESSION");
}

static void set_property(CkTest *test, const char *name, const char *value)
{
    const char *before = accumulates(name) ? ck_test_property(test, name) : NULL;
    if (!g_str_equal(name, "_BACKTRACE_TRIPLES"))
        g_hash_table_replace(test->properties, g_strdup(name),
                             before ? g_strconcat(before, ";", value, NULL) : g_strdup(value));
}

/* NAME... PROPERTIES KEY VALUE ... */
static void set_test_properties(const Listing *listing, char **fields, guint count)
{
    guint names = 0;
    while (names < count && !g_str_equal(fields[names], "PROPERTIES"))
        names++;
    for (guint i = 0; i < names; i++) {
        CkTest *test = g_hash_table_lookup(listing->by_name, fields[i]);
        for (guint key = names + 1; test && key + 1 < count; key += 2)
            set_property(test, fields[key], fields[key + 1]);
    }
}

/* PROPERTIES LABELS VALUE */
static void label_directory(const Listing *listing, char **fields, guint count)
{
    for (guint i = 0; count >= 3 && i < listing->tests->len; i++) {
        CkTest *test = listing->tests->pdata[i];
        if (g_str_equal(fields[1], "LABELS") && g_str_equal(test->dir, listing->dir))
            set_property(test, fields[1], fields[2]);
    }
}

GPtrArray *ck_tests_parse_listing(char *text)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    Listing listing = {g_ptr_array_new_with_free_func((GDestroyNotify)ck_test_free), by_name, "."};
    strsep(&text, RECORD);
    for (char *record; (record = strsep(&text, RECORD));) {
        const char *head = strsep(&record, FIELD);
        const unsigned long count = *head ? strtoul(head + 1, NULL, 10) : 0;
        g_ptr_array_set_size(fields, 0);
        while (record && fields->len < count)
            g_ptr_array_add(fields, strsep(&record, FIELD));
        char **words = (char **)fields->pdata;
        if (*head == 'D' && fields->len > 0)
            listing.dir = words[0];
        else if (*head == 'T')
            add_test(&listing, words, fields->len);
        else if (*head == 'C' && fields->len > 0)
            add_caseless(&listing, words[0]);
        else if (*head == 'P')
            set_test_properties(&listing, words, fields->len);
        else if (*head == 'L')
            label_directory(&listing, words, fields->len);
    }
    return listing.tests;
}

static void point_at_configuration(const GPtrArray *tests, const char *build_dir,
                                   const char *configuration)
{
    for (guint i = 0; i < tests->len; i++) {
        const CkTest *test = tests->pdata[i];
        char *program = test->placeholder
                            ? NULL
                            : ck_program_of_configuration(build_dir, configuration, test->dir,
                                                          test->command->pdata[0]);
        if (!program)
            continue;
        g_free(test->command->pdata[0]);
        test->command->pdata[0] = program;
    }
}

GPtrArray *ck_tests_list(const CkTree *tree, GError **error)
{
    const char *build_dir = tree->dir;
    if (!ck_dir_has(build_dir, "CTestTestfile.cmake"))
        return g_ptr_array_new();
    g_autofree char *path = NULL;
    g_auto(CkFd) file = g_file_open_tmp("ck-tests-XXXXXX.cmake", &path, error);
    if (file < 0)
        return NULL;
    const char *configuration = tree->configuration;
    g_autoptr(CkProc) cmake = ck_tree_cmake(tree);
    if (configuration)
        ck_proc_addf(cmake, "-DCTEST_CONFIGURATION_TYPE=%s", configuration);
    ck_proc_add(cmake, "-P", path, NULL);
    ck_proc_set_dir(cmake, build_dir);
    g_autofree char *text = NULL;
    if (ck_fd_write(file, script, strlen(script)))
        text = ck_proc_capture(cmake, error);
    else
        ck_error_set_errno(error, "cannot write %s", path);
    unlink(path);
    if (!text)
        g_prefix_error(error, "cannot list the tests of %s: ", build_dir);
    GPtrArray *tests = text ? ck_tests_parse_listing(text) : NULL;
    if (tests && configuration)
        point_at_configuration(tests, build_dir, configuration);
    return tests;
}

CkTest *ck_tests_find_unlistable(const char *build_dir, const GError *failure)
{
    static const char marker[] = " Path: '";
    const char *line = strstr(failure->message, marker);
    const char *path = line ? line + strlen(marker) : NULL;
    const char *end = path ? strstr(path, "'\n") : NULL;
    if (!end)
        return NULL;
    CkTest *test = ck_test_new("", build_dir);
    g_ptr_array_add(test->command, g_strndup(path, (size_t)(end - path)));
    return test;
}
