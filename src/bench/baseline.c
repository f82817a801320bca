/* The side that is built at a ref. */
#include "base/dry_run.h"
#include "base/path.h"
#include "base/text.h"
#include "bench/ref_command.h"
#include "bench/sides.h"
#include "builder/program.h"
#include "graph/targets.h"

/* ninja's name for the program in the baseline's tree. */
static char *find_output(const CkSides *sides, const char *name, GError **error)
{
    const CkRefTree *ref = sides->baseline;
    g_autoptr(CkTargets) targets = ck_targets_new(ref->tree);
    g_autofree char *output = ck_targets_output(targets, name);
    if (!output) {
        g_autofree char *path = ck_path_map_apply(ref->from_user, sides->all[CK_AFTER].program);
        const char *below = ck_path_below(path, ref->tree->dir);
        output = g_strdup(below ? below : path);
    }
    const bool is_unknown = ck_dry_run() && !ck_tree_is_configured(ref->tree);
    if (is_unknown || ck_targets_file_kind(targets, output) == CK_FILE_PROGRAM)
        return g_steal_pointer(&output);
    ck_error_set(error, CK_ERROR_NOT_FOUND, "%s builds no program %s", ref->label, name);
    return NULL;
}

/* The program may load files that its target does not depend on. */
static bool build_named_files(const CkSides *sides, const CkBuildRequest *build, GPtrArray *outputs,
                              GError **error)
{
    ck_command_list_built_files(sides->tree, sides->all[CK_AFTER].command, outputs);
    CkBuildRequest request = *build;
    request.ninja.arguments = outputs;
    request.ninja.quiet_when_idle = true;
    g_auto(CkNinjaResult) result = {0};
    const bool built = outputs->len == 0 || ck_builder_make(sides->tree, &request, &result, error);
    ck_tree_unlock(sides->tree);
    return built;
}

/* Adds those of the files that the working tree's program opens which the ref makes too. */
static void add_runtime_deps(const CkSides *sides, GPtrArray *outputs)
{
    const GPtrArray *names = ck_runtime_deps_list(sides->deps);
    g_autoptr(CkTargets) targets = ck_targets_new(sides->baseline->tree);
    for (guint i = 0; i < names->len; i++)
        if (ck_targets_file_kind(targets, names->pdata[i]) != CK_FILE_NOT_BUILT_HERE)
            ck_strings_add_once(outputs, names->pdata[i]);
}

/* Builds `outputs` too, and adds the program to them. */
static char *build_program(const CkSides *sides, const char *name, GPtrArray *outputs,
                           const CkBuildRequest *build, GError **error)
{
    g_autofree char *output = find_output(sides, name, error);
    if (!output)
        return NULL;
    ck_strings_add_once(outputs, output);
    CkNinjaRequest request = build->ninja;
    request.arguments = outputs;
    request.quiet_when_idle = true;
    g_auto(CkNinjaResult) result = {0};
    if (!ck_ref_tree_build(sides->baseline, &request, &result, error))
        return NULL;
    return g_canonicalize_filename(output, sides->baseline->tree->dir);
}

bool ck_sides_add_baseline(CkSides *sides, const char *ref, const GPtrArray *argv,
                           const CkBuildRequest *build, GError **error)
{
    const char *name = argv->pdata[0];
    const bool is_unknown = ck_dry_run() && !ck_tree_is_configured(sides->tree);
    if (!is_unknown && !ck_builder_makes_program(sides->tree, name))
        return ck_fail(error, CK_ERROR_USAGE,
                       "--baseline needs a program that the project builds, which %s is not\n"
                       "Name its target, or compare two commands with --vs.",
                       name);
    g_autoptr(GPtrArray) outputs = ck_strings_new();
    if (!build_named_files(sides, build, outputs, error) ||
        !(sides->baseline = ck_ref_tree_open(sides->tree, ref, error)))
        return false;
    add_runtime_deps(sides, outputs);
    CkSide *side = &sides->all[CK_BEFORE];
    if (!(side->program = build_program(sides, name, outputs, build, error)))
        return false;
    g_autofree char *line = ck_shell_join(argv);
    side->label = g_strdup_printf("%s at %s", line, sides->baseline->label);
    g_free(sides->all[CK_AFTER].label);
    sides->all[CK_AFTER].label = g_strdup_printf("%s in the working tree", line);
    side->command = ck_command_at_ref(sides->tree, sides->baseline, sides->all[CK_AFTER].command,
                                      side->program);
    if (ck_dry_run())
        return true;
    sides->baseline_deps =
        ck_runtime_deps_new(sides->baseline->tree, &build->ninja, outputs, NULL, error);
    if (!sides->baseline_deps)
        return false;
    const GPtrArray *opened = ck_runtime_deps_list(sides->deps);
    for (guint i = 0; i < opened->len; i++)
        ck_strings_add_once(outputs, opened->pdata[i]);
    sides->kernels = ck_kernel_changes_read(sides->tree, sides->all[CK_AFTER].command,
                                            sides->baseline->tree, side->command, outputs);
    sides->shared = ck_shared_files_new(sides->tree, sides->baseline, error);
    return sides->shared && ck_shared_files_restore(sides->shared, side->command, error);
}
