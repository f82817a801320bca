#include "bench/sides.h"

#include "base/dry_run.h"
#include "base/path.h"
#include "base/text.h"
#include "bench/build_difference.h"
#include "bench/origin.h"
#include "builder/program.h"
#include "tree/tools.h"

#include <unistd.h>

static void clear_side(CkSide *side)
{
    g_clear_pointer(&side->command, ck_proc_free);
    g_clear_pointer(&side->label, g_free);
    g_clear_pointer(&side->program, g_free);
}

static void clear_comparison(CkSides *sides)
{
    g_clear_pointer(&sides->shared, ck_shared_files_free);
    g_clear_pointer(&sides->baseline_deps, ck_runtime_deps_free);
    g_clear_pointer(&sides->baseline, ck_ref_tree_free);
    g_clear_pointer(&sides->kernels, ck_kernel_changes_free);
    g_clear_pointer(&sides->difference, g_free);
}

void ck_sides_clear(CkSides *sides)
{
    for (int side = 0; side < 2; side++)
        clear_side(&sides->all[side]);
    clear_comparison(sides);
    g_clear_pointer(&sides->deps, ck_runtime_deps_free);
}

/* The absolute path of a command that is there already, or NULL. */
static char *find_installed(const char *name)
{
    g_autofree char *found = g_find_program_in_path(name);
    if (!found && ck_is_file(name) && access(name, X_OK) == 0)
        found = g_strdup(name);
    return found ? g_canonicalize_filename(found, NULL) : NULL;
}

static bool find_program(CkTree *tree, const char *name, const CkBuildRequest *build, bool launched,
                         CkSide *side, GError **error)
{
    const bool is_made = tree && ck_builder_makes_program(tree, name);
    if (!is_made && (side->program = find_installed(name)))
        return true;
    const bool may_be_target = tree && tree->root && !strchr(name, '/');
    if (!is_made && !may_be_target)
        return launched ||
               ck_fail(error, CK_ERROR_NOT_FOUND,
                       ck_is_file(name) ? "%s is not executable" : "there is no program %s", name);
    g_autoptr(GError) cause = NULL;
    side->program = ck_builder_make_program(tree, build, name, &cause);
    side->is_built = side->program != NULL;
    if (side->is_built ||
        (launched && !is_made && g_error_matches(cause, CK_ERROR, CK_ERROR_NOT_FOUND)))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool ck_sides_add_command(CkSides *sides, int index, const GPtrArray *argv,
                          const CkBuildRequest *build, bool launched, GError **error)
{
    CkSide *side = &sides->all[index];
    const char *name = argv->pdata[0];
    if (!find_program(sides->tree, name, build, launched, side, error))
        return false;
    side->label = ck_shell_join(argv);
    side->command = ck_proc_new(side->program ? side->program : name, NULL);
    for (guint i = 1; i < argv->len; i++)
        ck_proc_add(side->command, argv->pdata[i], NULL);
    if (sides->tree)
        ck_tree_add_test_environment(sides->tree, side->command);
    return true;
}

bool ck_sides_add_deps(CkSides *sides, const CkBuildRequest *build, GError **error)
{
    g_autoptr(GPtrArray) built = g_ptr_array_new();
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int i = 0; i < 2; i++) {
        const CkSide *side = &sides->all[i];
        if (side->is_built)
            g_ptr_array_add(built, side->program);
        if (side->command)
            g_string_append_printf(lines, "%s\n", side->label);
    }
    sides->deps = ck_runtime_deps_new(sides->tree, &build->ninja, built, lines->str, error);
    for (int i = 0; sides->deps && i < 2; i++)
        if (sides->all[i].command)
            ck_runtime_deps_add_command(sides->deps, sides->all[i].command->argv);
    return sides->deps != NULL;
}

bool ck_sides_build_deps(CkSides *sides, GError **error)
{
    /* Whoever holds the tree's lock may be waiting for the baseline's. */
    if (sides->baseline)
        clear_side(&sides->all[CK_BEFORE]);
    clear_comparison(sides);
    g_autofree char *stale = NULL;
    return ck_runtime_deps_build(sides->deps, &stale, error);
}

static void stat_program(const CkSide *side, struct stat *file)
{
    if (!side->program || stat(side->program, file) != 0)
        *file = (struct stat){0};
}

/* A ref gets the user's compilers and flags, so any that differ there are the change itself. */
static char *find_difference(const CkSides *sides, const CkTree *const trees[2], bool apart)
{
    const char *const programs[2] = {sides->all[CK_BEFORE].program, sides->all[CK_AFTER].program};
    g_autofree char *found = ck_build_type_difference(trees, programs);
    if (!found && apart && !sides->baseline)
        found = ck_toolchain_difference(trees);
    return found ? g_strconcat("the sides were built differently, ", found, NULL) : NULL;
}

void ck_sides_finish(CkSides *sides)
{
    g_autoptr(CkTree) before = ck_origin_tree(sides->all[CK_BEFORE].program, sides->tree);
    g_autoptr(CkTree) after = ck_origin_tree(sides->all[CK_AFTER].program, sides->tree);
    const CkTree *const trees[2] = {before, after};
    const bool apart = !before || !after || !g_str_equal(before->dir, after->dir);
    for (int i = 0; i < 2; i++) {
        CkSide *side = &sides->all[i];
        stat_program(side, &side->file);
        if (trees[i] && apart && sides->all[CK_BEFORE].command)
            ck_origin_prefer_libraries(trees[i], side->program, side->command);
    }
    if (before && after)
        sides->difference = find_difference(sides, trees, apart);
}

bool ck_sides_are_unchanged(const CkSides *sides)
{
    for (int i = 0; i < 2; i++) {
        const struct stat *then = &sides->all[i].file;
        struct stat now;
        stat_program(&sides->all[i], &now);
        if (now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec)
            return false;
    }
    return ck_runtime_deps_are_unchanged(sides->deps);
}
