#include "builder/program.h"

#include "base/dry_run.h"
#include "base/path.h"
#include "base/text.h"
#include "builder/ninja_log.h"
#include "builder/prepare.h"
#include "graph/targets.h"

/* ninja's name for the file, or NULL. */
static char *find_output(const CkTree *tree, CkTargets *targets, const char *name)
{
    g_autofree char *output = ck_targets_output(targets, name);
    if (!output) {
        g_autofree char *path = ck_path_resolve(name, NULL);
        const char *below = ck_path_below(path, tree->dir);
        output = g_strdup(below ? below : path);
    }
    const bool is_program = ck_targets_file_kind(targets, output) == CK_FILE_PROGRAM;
    return is_program ? g_steal_pointer(&output) : NULL;
}

static void explain_no_program(const CkTree *tree, CkTargets *targets, const char *name,
                               GError **error)
{
    if (ck_targets_contain(targets, name) || g_str_equal(name, "all") ||
        g_str_equal(name, "clean")) {
        ck_error_set(error, CK_ERROR_NOT_FOUND, "the target %s is no program", name);
    } else if (strchr(name, '/')) {
        ck_error_set(error, CK_ERROR_NOT_FOUND, "%s is no program that %s builds", name, tree->dir);
    } else {
        ck_error_set(error, CK_ERROR_NOT_FOUND, "unknown target '%s'", name);
        ck_graph_suggest_targets(tree, name, error);
    }
}

/* ninja's name for the file. `error` may be NULL. */
static char *look_up(const CkTree *tree, const char *name, GError **error)
{
    g_autoptr(CkTargets) targets = ck_targets_new(tree);
    char *output = find_output(tree, targets, name);
    if (!output)
        explain_no_program(tree, targets, name, error);
    return output;
}

bool ck_builder_makes_program(const CkTree *tree, const char *name)
{
    if (!ck_tree_is_configured(tree) || !ck_tree_is_for_ninja(tree))
        return false;
    g_autoptr(CkTargets) targets = ck_targets_new(tree);
    g_autofree char *output = find_output(tree, targets, name);
    return output != NULL;
}

static bool build(CkTree *tree, const CkNinjaRequest *model, const char *name, const char *output,
                  GError **error)
{
    /* A target keeps its name when CMake runs again and moves its program. */
    g_autoptr(CkTargets) targets = ck_targets_new(tree);
    g_autoptr(GPtrArray) arguments = ck_strings_new();
    g_ptr_array_add(arguments, g_strdup(ck_targets_contain(targets, name) ? name : output));
    CkNinjaRequest request = *model;
    request.arguments = arguments;
    request.quiet_when_idle = true;
    g_auto(CkNinjaResult) result = {0};
    return ck_ninja_build(tree, &request, &result, error);
}

/* ninja can take many seconds to start, so it runs twice only for a name that the tree lacks. */
static char *make_program(CkTree *tree, const CkBuildRequest *request, const char *name,
                          GError **error)
{
    if (!ck_builder_prepare(tree, &request->configure, error))
        return NULL;
    if (ck_dry_run() && !ck_tree_is_configured(tree))
        return g_strdup(name);
    g_autofree char *output = look_up(tree, name, NULL);
    if (!output && ck_ninja_regenerate(tree, &request->ninja, error))
        output = look_up(tree, name, error);
    const gint64 generated = ck_ninja_mtime(tree->dir, "build.ninja");
    if (!output || !build(tree, &request->ninja, name, output, error))
        return NULL;
    if (ck_ninja_mtime(tree->dir, "build.ninja") != generated) {
        g_free(output);
        output = look_up(tree, name, error);
    }
    return output ? g_canonicalize_filename(output, tree->dir) : NULL;
}

char *ck_builder_make_program(CkTree *tree, const CkBuildRequest *request, const char *name,
                              GError **error)
{
    char *program = make_program(tree, request, name, error);
    ck_tree_unlock(tree);
    return program;
}
