/* Two trees at once, through the library alone: no command line and no CkContext. */
#include "base/file.h"
#include "base/lock.h"
#include "base/proc.h"
#include "builder/builder.h"
#include "graph/targets.h"
#include "sched/launcher.h"
#include "tree/locate.h"

static char *scratch;

static CkTree *make_project(const char *name)
{
    g_autofree char *root = g_build_filename(scratch, name, NULL);
    g_autofree char *lists = g_build_filename(root, "CMakeLists.txt", NULL);
    g_autofree char *source = g_build_filename(root, "greet.c", NULL);
    g_autofree char *program = g_strdup_printf(
        "#include <stdio.h>\nint main(void) { printf(\"%s %%s\", TYPE); return 0; }\n", name);
    g_assert_true(ck_dir_make(root, NULL));
    g_assert_true(ck_file_write(source, program, -1, NULL));
    g_assert_true(ck_file_write(lists,
                                "cmake_minimum_required(VERSION 3.19)\nproject(greet C)\n"
                                "add_executable(greet greet.c)\n"
                                "add_compile_definitions(TYPE=\"$<CONFIG>\")\n",
                                -1, NULL));
    return ck_tree_open(&(CkTreeOptions){.root = root}, NULL);
}

static unsigned build(CkTree *tree, const char *build_type)
{
    const CkBuildRequest request = {.configure.asked.build_type = build_type,
                                    .ninja.to_stderr = true};
    g_auto(CkNinjaResult) result = {0};
    g_autoptr(GError) error = NULL;
    const bool built = ck_builder_make(tree, &request, &result, &error);
    g_assert_no_error(error);
    g_assert_true(built);
    return result.jobs_done;
}

static void assert_greets(const CkTree *tree, const char *expected)
{
    g_autoptr(CkTargets) targets = ck_targets_new(tree);
    g_autofree char *program = ck_targets_product(targets, "greet");
    g_assert_nonnull(program);
    g_autoptr(CkProc) greet = ck_proc_new(program, NULL);
    g_autofree char *output = ck_proc_capture(greet, NULL);
    g_assert_cmpstr(output, ==, expected);
}

static bool is_locked(const CkTree *tree)
{
    g_autofree char *path = g_build_filename(tree->dir, CK_TREE_LOCK, NULL);
    return ck_lock_is_held(path);
}

static void test_two_trees_keep_their_own_cache_lock_and_programs(void)
{
    g_autoptr(CkTree) before = make_project("before");
    g_autoptr(CkTree) after = make_project("after");
    g_assert_false(ck_tree_is_configured(before));
    g_assert_cmpuint(build(before, "Debug"), ==, 2);
    g_assert_cmpuint(build(after, "Release"), ==, 2);
    g_assert_cmpuint(build(before, NULL), ==, 0);

    g_assert_cmpstr(ck_tree_build_type(before), ==, "Debug");
    g_assert_cmpstr(ck_tree_build_type(after), ==, "Release");
    assert_greets(before, "before Debug");
    assert_greets(after, "after Release");

    g_assert_true(is_locked(before) && is_locked(after));
    ck_tree_unlock(before);
    g_assert_false(is_locked(before));
    g_assert_true(is_locked(after));
}

int main(int argc, char **argv)
{
    /* A build starts its own program again as the compiler launcher. */
    if (argc > 2 && g_str_equal(argv[1], "launch")) {
        g_autoptr(GError) error = NULL;
        return ck_sched_run_launcher((const char *const *)argv + 3, &error)
                   ? 0
                   : ck_error_status(error);
    }
    g_test_init(&argc, &argv, NULL);
    scratch = g_dir_make_tmp("ck-trees-XXXXXX", NULL);
    g_test_add_func("/builder/two-trees", test_two_trees_keep_their_own_cache_lock_and_programs);
    const int status = g_test_run();
    ck_remove_tree(scratch, NULL);
    g_free(scratch);
    return status;
}
