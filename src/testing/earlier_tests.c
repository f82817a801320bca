#include "testing/earlier_tests.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "testing/list.h"

#define MOST_FILE_BYTES (64 * CK_MIB)
#define PLACEHOLDER "_NOT_BUILT"

struct CkEarlierTests {
    const CkTree *tree;
    GHashTable *names;
    GHashTable *descriptions;
    GPtrArray *changed_includes; /* the text, on either side, of files that ctest includes */
};

static char *describe(const CkTest *test)
{
    g_autofree char *command = ck_strings_join(test->command, "\n");
    g_autofree char *properties = ck_strings_join(test->properties, "\n");
    return g_strjoin("\n\n", test->name, command, properties, NULL);
}

static GHashTable *texts_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* The argument of a line such as include("PATH"); NULL for any other line. */
static char *argument_of(const char *line, const char *opening, const char *dir)
{
    if (!g_str_has_prefix(line, opening) || !g_str_has_suffix(line + strlen(opening), "\")"))
        return NULL;
    g_autofree char *path = g_strndup(line + strlen(opening), strlen(line) - strlen(opening) - 2);
    return g_canonicalize_filename(path, dir);
}

static void add_text(const char *path, const CkPathMap *map, GHashTable *texts)
{
    g_autofree char *text = ck_file_read_text(path, MOST_FILE_BYTES, NULL);
    if (text)
        g_hash_table_add(texts, map ? ck_path_map_apply(map, text) : g_steal_pointer(&text));
}

/* A module that discovers tests may have one file include another, for each configuration. */
static void add_includes(const char *dir, const CkPathMap *map, GHashTable *seen, GHashTable *texts)
{
    if (!g_hash_table_add(seen, g_strdup(dir)))
        return;
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (g_pattern_match_simple("*_include-*.cmake", names->pdata[i]))
            add_text(path, map, texts);
    }
    g_autofree char *path = g_build_filename(dir, "CTestTestfile.cmake", NULL);
    g_autofree char *code = ck_file_read_text(path, MOST_FILE_BYTES, NULL);
    for (char *rest = code; rest;) {
        const char *line = g_strstrip(strsep(&rest, "\n"));
        g_autofree char *included = argument_of(line, "include(\"", dir);
        g_autofree char *below = argument_of(line, "subdirs(\"", dir);
        if (included)
            add_text(included, map, texts);
        if (below)
            add_includes(below, map, seen, texts);
    }
}

static GHashTable *read_includes(const CkTree *tree, const CkPathMap *map)
{
    g_autoptr(GHashTable) seen = texts_new();
    GHashTable *texts = texts_new();
    add_includes(tree->dir, map, seen, texts);
    return texts;
}

static void add_missing(GHashTable *texts, GHashTable *others, GPtrArray *missing)
{
    g_autoptr(GPtrArray) list = ck_strings_of_keys(texts);
    for (guint i = 0; i < list->len; i++)
        if (!g_hash_table_contains(others, list->pdata[i]))
            g_ptr_array_add(missing, g_strdup(list->pdata[i]));
}

CkEarlierTests *ck_earlier_tests_read(const CkDifference *difference, GError **error)
{
    const CkRefTree *ref = difference->ref;
    g_autoptr(GPtrArray) tests = ck_tests_list(ref->tree, &(CkCtestOptions){0}, error);
    if (!tests)
        return NULL;
    CkEarlierTests *earlier = g_new(CkEarlierTests, 1);
    *earlier = (CkEarlierTests){difference->tree, texts_new(), texts_new(), ck_strings_new()};
    for (guint i = 0; i < tests->len; i++) {
        const CkTest *test = tests->pdata[i];
        g_autofree char *description = describe(test);
        g_hash_table_add(earlier->names, g_strdup(test->name));
        g_hash_table_add(earlier->descriptions, ck_path_map_apply(ref->to_user, description));
    }
    g_autoptr(GHashTable) own = read_includes(difference->tree, NULL);
    g_autoptr(GHashTable) at_ref = read_includes(ref->tree, ref->to_user);
    add_missing(own, at_ref, earlier->changed_includes);
    add_missing(at_ref, own, earlier->changed_includes);
    return earlier;
}

void ck_earlier_tests_free(CkEarlierTests *earlier)
{
    g_hash_table_unref(earlier->names);
    g_hash_table_unref(earlier->descriptions);
    g_ptr_array_unref(earlier->changed_includes);
    g_free(earlier);
}

/* An unbuilt program has no cases to compare. What they will be given is in its link command, or
 * in a file that names it; a file of the project's own may alter any. */
static const char *judge_discovery(const CkEarlierTests *earlier, const CkTest *test)
{
    g_autofree char *program = g_path_get_basename(ck_test_program(test, earlier->tree));
    for (guint i = 0; i < earlier->changed_includes->len; i++) {
        const char *text = earlier->changed_includes->pdata[i];
        if (!strstr(text, PLACEHOLDER) || strstr(text, program))
            return "its cases are discovered differently";
    }
    return NULL;
}

const char *ck_earlier_tests_reason(const CkEarlierTests *earlier, const CkTest *test)
{
    if (test->is_placeholder || test->discovery != CK_DISCOVERY_NONE)
        return judge_discovery(earlier, test);
    g_autofree char *description = describe(test);
    if (g_hash_table_contains(earlier->descriptions, description))
        return NULL;
    return g_hash_table_contains(earlier->names, test->name) ? "its command or properties changed"
                                                             : "the test is new";
}
