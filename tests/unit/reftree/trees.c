/* Trees at refs, of real repositories, with real CMake and ninja. */
#include "base/file.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "reftree/ref_tree.h"
#include "reftree/store.h"

static char *scratch;

/* Each target copies a file, and `runs` counts how often any did. */
static const char project[] =
    "cat >CMakeLists.txt <<'END'\n"
    "cmake_minimum_required(VERSION 3.21)\n"
    "project(demo NONE)\n"
    "set(TILE 64 CACHE STRING \"\")\n"
    "configure_file(same.in same.h)\n"
    "file(APPEND ${CMAKE_BINARY_DIR}/appended x)\n"
    "file(GLOB_RECURSE files RELATIVE ${CMAKE_SOURCE_DIR} *.data)\n"
    "foreach(file ${files})\n"
    "  add_custom_command(OUTPUT ${OUT}${file}.out DEPENDS ${file} ${CMAKE_BINARY_DIR}/same.h\n"
    "    COMMAND cp ${CMAKE_SOURCE_DIR}/${file} ${OUT}${file}.out COMMAND echo ${file} >>runs)\n"
    "  list(APPEND outputs ${OUT}${file}.out)\n"
    "endforeach()\n"
    "add_custom_target(copies ALL DEPENDS ${outputs})\n"
    "END\n"
    "echo 1 | tee a.data b.data >same.in; echo build >.gitignore\n";

static char *sh(const char *dir, const char *script)
{
    g_autofree char *whole =
        g_strconcat("commit() { git add -A :/ && git commit -qm step; }\n", script, NULL);
    g_autoptr(CkProc) shell = ck_proc_new("sh", "-ec", whole, NULL);
    ck_proc_set_dir(shell, dir);
    g_autoptr(GError) error = NULL;
    char *output = ck_proc_capture(shell, &error);
    g_assert_no_error(error);
    return g_strchomp(output);
}

static void run(const char *dir, const char *script)
{
    g_free(sh(dir, script));
}

static void assert_prints(const char *dir, const char *script, const char *expected)
{
    g_autofree char *output = sh(dir, script);
    g_assert_cmpstr(output, ==, expected);
}

/* A repository called `name`, with the project committed in its folder `inner`. */
static char *new_project(const char *name, const char *inner)
{
    g_autofree char *top = g_build_filename(scratch, name, NULL);
    char *root = g_build_filename(top, inner, NULL);
    g_assert_true(ck_dir_make(root, NULL));
    run(top, "git init -qb main");
    run(root, project);
    run(root, "commit");
    return root;
}

static CkTree *configure(const char *root, const char *options)
{
    g_autofree char *script = g_strdup_printf("cmake -GNinja -B build %s", options);
    run(root, script);
    g_autofree char *dir = g_build_filename(root, "build", NULL);
    return ck_tree_new(root, dir);
}

static CkRefTree *open_at(const CkTree *tree, const char *name)
{
    g_autoptr(GError) error = NULL;
    CkRefTree *ref = ck_ref_tree_open(tree, name, &error);
    g_assert_no_error(error);
    return ref;
}

static void assert_at(const CkTree *tree, const char *name, const char *script,
                      const char *expected)
{
    g_autoptr(CkRefTree) ref = open_at(tree, name);
    assert_prints(ref->tree->dir, script, expected);
}

static void assert_refused(const CkTree *tree, const char *name, const char *part)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(ck_ref_tree_open(tree, name, &error));
    if (!strstr(error->message, part))
        g_error("'%s' is not in: %s", part, error->message);
}

#define BUILD "ninja >/dev/null; "
#define SNAPSHOT "find . -printf '%p %T@ %s\\n' | sort | cksum"

static void test_kept_and_moved(void)
{
    g_autofree char *root = new_project("a project", "");
    run(root, "echo 2 >a.data; git add a.data; echo 3 >a.data; git tag v1");
    g_autoptr(CkTree) tree = configure(root, "");
    g_autofree char *before = sh(root, SNAPSHOT);
    assert_at(tree, "HEAD", BUILD "cat a.data.out; git -C ../source describe --tags", "1\nv1");
    assert_at(tree, "main", BUILD "sort runs; rm runs", "a.data\nb.data");
    assert_prints(root, SNAPSHOT, before);

    run(root, "echo 1 >c.data; commit");
    assert_at(tree, "main", BUILD "sort runs; cat a.data.out appended", "a.data\nc.data\n3\nx");
}

static void test_options_and_paths(void)
{
    g_autofree char *root = new_project("options", "");
    run(root, "mkdir local; touch local/tools.cmake");
    g_autoptr(CkTree) tree = configure(
        root, "-DTILE=8 -DDATA=$PWD/a.data -DTO=$PWD/build/x \"-DFLAGS=-I$PWD -I$PWD-2\" "
              "--toolchain $PWD/local/tools.cmake -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=/opt/bin");
    g_autoptr(CkRefTree) ref = open_at(tree, "HEAD");
    const CkTree *at = ref->tree;
    g_autofree char *flags = g_strdup_printf("-I%s -I%s-2", at->root, root);
    g_assert_cmpstr(ck_tree_value(at, "TILE"), ==, "8");
    g_assert_cmpstr(ck_tree_value(at, "FLAGS"), ==, flags);
    g_assert_cmpstr(ck_path_below(ck_tree_value(at, "DATA"), at->root), ==, "a.data");
    g_assert_cmpstr(ck_path_below(ck_tree_value(at, "TO"), at->dir), ==, "x");
    g_assert_nonnull(ck_path_below(ck_tree_value(at, "CMAKE_RUNTIME_OUTPUT_DIRECTORY"), at->dir));
    g_assert_nonnull(ck_path_below(ck_tree_value(at, "CMAKE_TOOLCHAIN_FILE"), root));
    g_clear_pointer(&ref, ck_ref_tree_free);

    g_autoptr(CkTree) other = configure(root, "-DTILE=16");
    assert_at(other, "HEAD", "grep ^TILE CMakeCache.txt", "TILE:STRING=16");
    g_autoptr(CkTree) stray = configure(root, "-DOUT=$PWD/../");
    assert_refused(stray, "HEAD", "outside its own folder");
}

static void test_bounded_and_removed(void)
{
    g_autofree char *root = new_project("bounded", "");
    run(root, "for n in 2 3 4; do echo $n >a.data; commit; done");
    g_autoptr(CkTree) tree = configure(root, "");
    assert_at(tree, "HEAD~3", "cat ../source/a.data", "1");
    assert_at(tree, "HEAD~2", "cat ../source/a.data", "2");
    assert_at(tree, "HEAD~1", "cat ../source/a.data; touch mark", "3");
    assert_at(tree, "HEAD", "cat ../source/a.data; ls -d ../../*/ | wc -l", "4\n3");
    g_autoptr(CkRefTree) ref = open_at(tree, "HEAD~1");
    g_autofree char *dir = g_strdup(ref->tree->dir);
    g_clear_pointer(&ref, ck_ref_tree_free);
    g_assert_true(ck_dir_has(dir, "mark"));
    g_assert_true(ck_ref_store_remove(tree, NULL));
    g_assert_false(ck_is_dir(dir));
}

static void test_submodule_in_worktree_below_top(void)
{
    g_autofree char *first = new_project("mono", "projects/demo");
    run(scratch, "git init -q module; cd module; echo 1 >m.txt; commit");
    run(first, "git submodule -q add $PWD/../../../module third; commit\n"
               "(cd ../../../module; echo 2 >m.txt; commit); git -C third pull -q; commit\n"
               "git worktree add -q ../../../second; cd ../../../second\n"
               "git submodule -q update --init");
    g_autofree char *root = g_build_filename(scratch, "second/projects/demo", NULL);
    g_autoptr(CkTree) tree = configure(root, "");
    assert_at(tree, "HEAD~", BUILD "cat a.data.out ../source/projects/demo/third/m.txt", "1\n1");
    run(root, "git rm -q third; commit");
    assert_at(tree, "HEAD~", "cat ../source/projects/demo/third/m.txt", "2");
    assert_prints(root, "git worktree list | wc -l; git status --porcelain", "2");
}

static void test_shallow_clone(void)
{
    g_autofree char *origin = new_project("deep", "");
    run(origin, "echo 2 >a.data; commit; git clone -q --depth 1 \"file://$PWD\" ../shallow");
    g_autofree char *root = g_build_filename(scratch, "shallow", NULL);
    g_autoptr(CkTree) tree = configure(root, "");
    assert_at(tree, "HEAD", "cat ../source/a.data; git -C ../source log --format=%s", "2\nstep");
    assert_refused(tree, "HEAD~", "git fetch --unshallow origin '+refs/heads/*:refs/remotes/");
    run(root, "git fetch -q --unshallow origin '+refs/heads/*:refs/remotes/origin/*'");
    assert_at(tree, "HEAD~", "cat ../source/a.data", "1");
}

static void test_path_map(void)
{
    g_autoptr(CkPathMap) map = ck_path_map_new();
    ck_path_map_add(map, "/p", "/p/source");
    ck_path_map_add(map, "/p/build", "/b");
    g_autofree char *mapped =
        ck_path_map_apply(map, "/p -I/p/x:/p/build;A=\"/p/build2\" /pp /opt/p x/p -L/x-y/p");
    g_assert_cmpstr(mapped, ==,
                    "/p/source -I/p/source/x:/b;A=\"/p/source/build2\" /pp /opt/p x/p -L/x-y/p");
}

int main(int argc, char **argv)
{
    g_autofree char *made = g_dir_make_tmp("ck-reftree-XXXXXX", NULL);
    scratch = ck_path_resolve(made, NULL);
    g_setenv("HOME", scratch, TRUE);
    g_unsetenv("XDG_CACHE_HOME");
    g_unsetenv("XDG_CONFIG_HOME");
    g_test_init(&argc, &argv, NULL);
    run(scratch, "printf '[user]\\nname=t\\nemail=t@example.com\\n[protocol]\\nallow=always\\n' "
                 ">.gitconfig");
    g_test_add_func("/reftree/kept-and-moved", test_kept_and_moved);
    g_test_add_func("/reftree/options-and-paths", test_options_and_paths);
    g_test_add_func("/reftree/bounded-and-removed", test_bounded_and_removed);
    g_test_add_func("/reftree/submodule-in-worktree", test_submodule_in_worktree_below_top);
    g_test_add_func("/reftree/shallow-clone", test_shallow_clone);
    g_test_add_func("/reftree/path-map", test_path_map);
    const int status = g_test_run();
    ck_remove_temporary(scratch);
    g_free(scratch);
    return status;
}
