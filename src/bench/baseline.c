/* The side that is built at a ref. */
#include "base/dry_run.h"
#include "base/path.h"
#include "base/text.h"
#include "bench/origin.h"
#include "bench/sides.h"
#include "builder/program.h"
#include "graph/targets.h"
#include "tree/tools.h"

/* Where the baseline has what the user's tree has at `path`; NULL for a path outside that tree. */
static char *counterpart(const CkSides *sides, const char *path)
{
    g_autofree char *real = ck_path_resolve(path, NULL);
    const char *below = ck_path_below(real, sides->tree->dir);
    return below ? g_build_filename(sides->baseline->tree->dir, below, NULL) : NULL;
}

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

static char *build_program(const CkSides *sides, const char *name, const CkBuildRequest *build,
                           GError **error)
{
    g_autofree char *output = find_output(sides, name, error);
    if (!output)
        return NULL;
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, output);
    CkNinjaRequest request = build->ninja;
    request.arguments = arguments;
    request.quiet_when_idle = true;
    g_auto(CkNinjaResult) result = {0};
    if (!ck_ref_tree_build(sides->baseline, &request, &result, error))
        return NULL;
    return g_canonicalize_filename(output, sides->baseline->tree->dir);
}

/* A file that the tree builds, such as a code object, must be the baseline's own. */
static bool add_argument(const CkSides *sides, CkTargets *targets, const char *word, GError **error)
{
    CkProc *command = sides->all[CK_BEFORE].command;
    const char *equals = strchr(word, '=');
    const char *path = equals && !ck_is_file(word) ? equals + 1 : word;
    g_autofree char *theirs = ck_is_file(path) ? counterpart(sides, path) : NULL;
    const char *output = theirs ? ck_path_below(theirs, sides->baseline->tree->dir) : NULL;
    if (!output || ck_targets_file_kind(targets, output) == CK_FILE_NOT_BUILT_HERE) {
        ck_proc_add(command, word, NULL);
        return true;
    }
    ck_proc_addf(command, "%.*s%s", (int)(path - word), word, theirs);
    return ck_dry_run() || ck_is_file(theirs) ||
           ck_fail(error, CK_ERROR_NOT_FOUND,
                   "%s is not built with the program at %s, so both sides would share one\n"
                   "Make the program's target depend on it.",
                   path, sides->baseline->label);
}

/* Variables such as PATH or ROCBLAS_TENSILE_LIBPATH may lead into the user's tree. */
static void redirect_variables(const CkSides *sides)
{
    CkProc *command = sides->all[CK_BEFORE].command;
    g_auto(GStrv) env = ck_command_environment(command);
    for (char **entry = env; *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        if (!parts[0] || !parts[1] || g_str_has_suffix(parts[0], "PWD"))
            continue;
        g_auto(GStrv) paths = g_strsplit(parts[1], ":", -1);
        for (char **path = paths; *path; path++) {
            g_autofree char *theirs = strchr(*path, '/') ? counterpart(sides, *path) : NULL;
            if (theirs && g_file_test(theirs, G_FILE_TEST_EXISTS)) {
                g_free(*path);
                *path = g_steal_pointer(&theirs);
            }
        }
        g_autofree char *value = g_strjoinv(":", paths);
        if (!g_str_equal(value, parts[1]))
            ck_proc_setenv(command, parts[0], value);
    }
}

bool ck_sides_add_baseline(CkSides *sides, const char *ref, const GPtrArray *words,
                           const CkBuildRequest *build, GError **error)
{
    const char *name = words->pdata[0];
    const bool is_unknown = ck_dry_run() && !ck_tree_is_configured(sides->tree);
    if (!is_unknown && !ck_builder_makes_program(sides->tree, name))
        return ck_fail(error, CK_ERROR_USAGE,
                       "--baseline needs a program that the project builds, which %s is not\n"
                       "Name its target, or compare two commands with --vs.",
                       name);
    if (!(sides->baseline = ck_ref_tree_open(sides->tree, ref, error)))
        return false;
    CkSide *side = &sides->all[CK_BEFORE];
    if (!(side->program = build_program(sides, name, build, error)))
        return false;
    g_autofree char *line = g_steal_pointer(&sides->all[CK_AFTER].label);
    side->label = g_strdup_printf("%s at %s", line, sides->baseline->label);
    sides->all[CK_AFTER].label = g_strdup_printf("%s in the working tree", line);
    side->command = ck_proc_new(side->program, NULL);
    ck_tree_add_test_environment(sides->tree, side->command);
    redirect_variables(sides);
    g_autoptr(CkTargets) targets = ck_targets_new(sides->tree);
    for (guint i = 1; i < words->len; i++)
        if (!add_argument(sides, targets, words->pdata[i], error))
            return false;
    if (!ck_dry_run())
        sides->kernels = ck_kernel_changes_read(sides->tree, sides->all[CK_AFTER].command,
                                                sides->baseline->tree, side->command);
    return true;
}
