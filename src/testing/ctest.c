#include "testing/ctest.h"

#include "base/file.h"
#include "base/path.h"
#include "base/signals.h"
#include "tree/tools.h"

#include <sys/stat.h>
#include <unistd.h>

#define START "start"

/* An overridden command stays available with an underscore in front. ${ARGV} would lose empty
 * arguments and split others, so the call is spelled out with a reference to each.
 * That is slow for thousands of tests, so a bare program goes straight through.
 * CMake 4.4's discover_tests does not call add_test, and fails on a program that is not built. */
static const char overrides[] =
    "cmake_policy(PUSH)\n"
    "cmake_policy(VERSION 3.21)\n"
    "function(add_test)\n"
    "  if(ARGC EQUAL 2)\n"
    "    _add_test(\"${ARGV0}\" \"${_ck_program}\" " CK_WRAPPER_COMMAND
    " \"${_ck_scratch}\" \"${ARGV0}\" \"${ARGV1}\")\n"
    "    return()\n"
    "  endif()\n"
    "  set(code [[_add_test(\"${ARGV0}\" \"${_ck_program}\" " CK_WRAPPER_COMMAND
    " \"${_ck_scratch}\"]])\n"
    "  math(EXPR last \"${ARGC} - 1\")\n"
    "  foreach(i RANGE ${last})\n"
    "    string(APPEND code \" \\\"\\${ARGV${i}}\\\"\")\n"
    "  endforeach()\n"
    "  cmake_language(EVAL CODE \"${code})\")\n"
    "endfunction()\n"
    "function(discover_tests)\n"
    "  if(ARGV0 STREQUAL \"COMMAND\" AND IS_ABSOLUTE \"${ARGV1}\" AND NOT EXISTS \"${ARGV1}\")\n"
    "    get_filename_component(name \"${ARGV1}\" NAME)\n"
    "    add_test(\"${name}_NOT_BUILT\" \"${ARGV1}\")\n"
    "    return()\n"
    "  endif()\n"
    "  set(code \"_discover_tests(\")\n"
    "  set(wrapper [[ \"${_ck_program}\" " CK_WRAPPER_COMMAND " \"${_ck_scratch}\" -]])\n"
    "  math(EXPR last \"${ARGC} - 1\")\n"
    "  foreach(i RANGE ${last})\n"
    "    string(APPEND code \" \\\"\\${ARGV${i}}\\\"\")\n"
    "    if(ARGV${i} STREQUAL \"COMMAND\")\n"
    "      string(APPEND code \"${wrapper}\")\n"
    "      set(wrapper \"\")\n"
    "    endif()\n"
    "  endforeach()\n"
    "  set(ENV{" CK_DISCOVERING_VARIABLE "} 1)\n"
    "  cmake_language(EVAL CODE \"${code})\")\n"
    "  unset(ENV{" CK_DISCOVERING_VARIABLE "})\n"
    "  cmake_parse_arguments(PARSE_ARGV 0 given \"\" TEST_LIST \"\")\n"
    "  if(given_TEST_LIST)\n"
    "    set(${given_TEST_LIST} \"${${given_TEST_LIST}}\" PARENT_SCOPE)\n"
    "  endif()\n"
    "endfunction()\n"
    "cmake_policy(POP)\n"
    "file(WRITE \"${_ck_scratch}/" CK_CTEST_PATH_FILE "\" \"$ENV{PATH}\")\n"
    "subdirs(leave)\n"
    "subdirs(\"${_ck_tree}\")\n";

/* Relative paths, in a WORKING_DIRECTORY or a preset, start at ctest's own folder. ctest goes back
 * to that by name after each subfolder, so putting a link in its place takes ctest into the tree.
 */
static const char move_into_tree[] =
    "file(RENAME \"${_ck_scratch}/" START "\" \"${_ck_scratch}/left\")\n"
    "file(CREATE_LINK \"${_ck_tree}\" \"${_ck_scratch}/" START "\" SYMBOLIC)\n";

CkScratch *ck_scratch_new(GError **error)
{
    g_autofree char *dir = g_dir_make_tmp("ck-test-XXXXXX", error);
    if (!dir)
        return NULL;
    ck_signals_hold();
    CkScratch *scratch = g_new(CkScratch, 1);
    scratch->dir = ck_path_resolve(dir, NULL);
    return scratch;
}

void ck_scratch_free(CkScratch *scratch)
{
    ck_remove_temporary(scratch->dir);
    ck_signals_release();
    g_free(scratch->dir);
    g_free(scratch);
}

bool ck_scratch_write(const CkScratch *scratch, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(scratch->dir, name, NULL);
    g_autofree char *dir = g_path_get_dirname(path);
    if (g_mkdir_with_parents(dir, S_IRWXU) != 0)
        return ck_fail_errno(error, "cannot make %s", dir);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

/* A bracket argument, in which nothing is special. CMake drops a first line break. */
void ck_cmake_append_argument(GString *code, const char *text)
{
    g_autoptr(GString) fence = g_string_new("=");
    while (strstr(text, fence->str))
        g_string_append_c(fence, '=');
    g_string_append_printf(code, " [%s[\n%s]%s]", fence->str, text, fence->str);
}

static void append_variable(GString *code, const char *name, const char *value)
{
    g_string_append_printf(code, "set(%s", name);
    ck_cmake_append_argument(code, value);
    g_string_append(code, ")\n");
}

static bool write_test_files(const CkTree *tree, const CkScratch *scratch, const char *more_code,
                             GError **error)
{
    g_autofree char *self = ck_self_path();
    g_autoptr(GString) code = g_string_new(NULL);
    append_variable(code, "_ck_program", self);
    append_variable(code, "_ck_scratch", scratch->dir);
    append_variable(code, "_ck_tree", tree->dir);
    g_string_append(code, overrides);
    g_string_append(code, more_code);
    return ck_scratch_write(scratch, START "/CTestTestfile.cmake", code->str, error) &&
           ck_scratch_write(scratch, START "/leave/CTestTestfile.cmake", move_into_tree, error);
}

/* ctest runs the project's CTEST_CUSTOM_PRE_TEST before it has moved into the tree. */
static bool write_customizations(const CkTree *tree, const CkScratch *scratch, bool runs,
                                 GError **error)
{
    g_autoptr(GString) code = g_string_new(NULL);
    append_variable(code, "_ck_tree", tree->dir);
    append_variable(code, "_ck_cmake", ck_tree_cmake_program(tree));
    g_string_append(code, "include(\"${_ck_tree}/CTestCustom.cmake\" OPTIONAL)\n");
    g_string_append(code, runs ? "list(TRANSFORM CTEST_CUSTOM_PRE_TEST PREPEND "
                                 "\"\\\"${_ck_cmake}\\\" -E chdir \\\"${_ck_tree}\\\" \")\n"
                               : "unset(CTEST_CUSTOM_PRE_TEST)\nunset(CTEST_CUSTOM_POST_TEST)\n");
    return ck_scratch_write(scratch, START "/CTestCustom.cmake", code->str, error);
}

static bool link_to_tree(const CkTree *tree, const CkScratch *scratch, const char *name,
                         GError **error)
{
    g_autofree char *target = g_build_filename(tree->dir, name, NULL);
    g_autofree char *link = g_build_filename(scratch->dir, START, name, NULL);
    return symlink(target, link) == 0 || ck_fail_errno(error, "cannot make %s", link);
}

const char *ck_ctest_configuration(const CkTree *tree, const CkCtestOptions *options)
{
    if (options->configuration)
        return options->configuration;
    if (tree->test_preset && tree->test_preset->configuration)
        return tree->test_preset->configuration;
    return tree->configuration;
}

static CkProc *new_command(const CkTree *tree, const CkCtestOptions *options,
                           const CkScratch *scratch)
{
    CkProc *ctest = ck_tree_ctest(tree);
    g_autofree char *start = g_build_filename(scratch->dir, START, NULL);
    ck_proc_set_dir(ctest, tree->test_preset ? tree->root : start);
    if (tree->test_preset) {
        g_ptr_array_set_size(ctest->env, 0);
        ck_proc_add(ctest, "--preset", tree->test_preset->name, "--test-dir", start, NULL);
    }
    /* A preset, or the tree's DartConfiguration.tcl, would send it straight to the tree. */
    ck_proc_add(ctest, "--overwrite", NULL);
    ck_proc_addf(ctest, "BuildDirectory=%s", start);
    const char *configuration = ck_ctest_configuration(tree, options);
    if (configuration)
        ck_proc_add(ctest, "-C", configuration, NULL);
    return ctest;
}

CkProc *ck_ctest_for_listing(const CkTree *tree, const CkCtestOptions *options,
                             const CkScratch *scratch, GError **error)
{
    if (!write_test_files(tree, scratch, "", error) ||
        !write_customizations(tree, scratch, false, error))
        return NULL;
    CkProc *ctest = new_command(tree, options, scratch);
    ck_proc_add(ctest, "--show-only=json-v1", "--no-tests=ignore", NULL);
    return ctest;
}

CkProc *ck_ctest_for_running(const CkTree *tree, const CkCtestOptions *options,
                             const CkScratch *scratch, const char *more_code, GError **error)
{
    static const char *const read_at_start[] = {"Testing", "DartConfiguration.tcl",
                                                "CTestConfiguration.ini"};
    g_autofree char *logs = g_build_filename(tree->dir, "Testing", NULL);
    if (!ck_dir_make(logs, error) || !write_test_files(tree, scratch, more_code, error) ||
        !write_customizations(tree, scratch, true, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(read_at_start); i++)
        if (!link_to_tree(tree, scratch, read_at_start[i], error))
            return NULL;
    return new_command(tree, options, scratch);
}

/* -U joins what -I and the other options select, and this -R matches nothing. Only then do -I's
 * numbers count all tests. */
bool ck_ctest_select(CkProc *ctest, const GArray *numbers, const CkScratch *scratch, GError **error)
{
    g_autoptr(GString) list = g_string_new(numbers ? "0,0,0" : "1,,1");
    for (guint i = 0; numbers && i < numbers->len; i++)
        g_string_append_printf(list, ",%u", g_array_index(numbers, unsigned, i));
    /* Without it, ctest 3.25 drops the last character. */
    g_string_append_c(list, '\n');
    g_autofree char *path = g_build_filename(scratch->dir, "numbers", NULL);
    ck_proc_add(ctest, "-U", CK_CTEST_UNION_VALUE, "-R", "^$", "-I", path, NULL);
    return ck_scratch_write(scratch, "numbers", list->str, error);
}
