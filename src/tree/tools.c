#include "tree/tools.h"

#include "base/path.h"
#include "base/text.h"
#include "project/git.h"
#include "tree/choices.h"

static const char *cached_program(const CkTree *tree, const char *entry, const char *usual)
{
    const char *cached = ck_tree_value(tree, entry);
    if (!cached || !ck_is_installed(cached))
        return usual;
    /* Printed commands are easier to read with the short name. */
    g_autofree char *on_path = g_find_program_in_path(usual);
    return ck_same_file(on_path, cached) ? usual : cached;
}

const char *ck_tree_ninja_program(const CkTree *tree)
{
    const char *usual =
        !ck_is_installed("ninja") && ck_is_installed("ninja-build") ? "ninja-build" : "ninja";
    return ck_tree_is_for_ninja(tree) ? cached_program(tree, "CMAKE_MAKE_PROGRAM", usual) : usual;
}

const char *ck_tree_cmake_program(const CkTree *tree)
{
    return cached_program(tree, "CMAKE_COMMAND", "cmake");
}

static void add_variables(const CkPreset *preset, CkProc *proc)
{
    g_autoptr(GPtrArray) names = ck_strings_of_keys(preset->environment);
    for (guint i = 0; i < names->len; i++)
        ck_proc_setenv(proc, names->pdata[i],
                       g_hash_table_lookup(preset->environment, names->pdata[i]));
}

/* `own` is the build or test preset, and may be NULL. A preset that has since been removed from
 * the project leaves a tree that plain ninja still builds, so that is no error. */
static void add_environment(const CkTree *tree, const CkPreset *own, CkProc *proc)
{
    if (tree->is_at_ref)
        ck_git_forget_repository(proc);
    if (own) {
        add_variables(own, proc);
        return;
    }
    g_autoptr(CkChoices) choices = ck_choices_load(tree->dir, NULL);
    g_autoptr(CkPreset) recorded = choices && choices->preset && tree->root
                                       ? ck_preset_load(tree->root, choices->preset, NULL)
                                       : NULL;
    if (recorded || tree->preset)
        add_variables(recorded ? recorded : tree->preset, proc);
}

void ck_tree_add_test_environment(const CkTree *tree, CkProc *proc)
{
    add_environment(tree, tree->test_preset, proc);
}

/* ccache then hashes paths from the build folder, which are the same in every work tree. */
static void share_cache(const CkTree *tree, CkProc *ninja)
{
    const char *home = ck_tree_value(tree, "CMAKE_HOME_DIRECTORY");
    g_autoptr(CkChoices) choices = ck_choices_load(tree->dir, NULL);
    if (!home || !choices || !choices->cache || ck_getenv("CCACHE_BASEDIR"))
        return;
    g_autoptr(CkGit) git = ck_git_open(home);
    ck_proc_setenv(ninja, "CCACHE_BASEDIR", git->top && git->top[1] ? git->top : home);
}

CkProc *ck_tree_ninja(const CkTree *tree)
{
    CkProc *ninja = ck_proc_new(ck_tree_ninja_program(tree), "-C", tree->dir, NULL);
    share_cache(tree, ninja);
    add_environment(tree, tree->build_preset, ninja);
    return ninja;
}

CkProc *ck_tree_cmake(const CkTree *tree)
{
    CkProc *cmake = ck_proc_new(ck_tree_cmake_program(tree), NULL);
    ck_tree_add_test_environment(tree, cmake);
    return cmake;
}

CkProc *ck_tree_ctest(const CkTree *tree)
{
    CkProc *ctest = ck_proc_new(cached_program(tree, "CMAKE_CTEST_COMMAND", "ctest"), NULL);
    ck_tree_add_test_environment(tree, ctest);
    return ctest;
}
