#include "reftree/changed_targets.h"

#include "base/message.h"
#include "base/signals.h"
#include "base/text.h"
#include "builder/prepare.h"
#include "graph/file_kinds.h"
#include "graph/ignored.h"
#include "graph/targets.h"
#include "reftree/effects.h"

#define EVERYTHING "all"

/* CMake's `all` gathers the `all` of each folder, and those gather targets. */
static void add_members(CkManifest *manifest, const CkNode *group, GHashTable *seen,
                        GPtrArray *members)
{
    g_auto(CkStepInputs) step = {0};
    if (group->step)
        ck_manifest_read_step(manifest, group->step, &step);
    for (guint i = 0; step.inputs && i < step.inputs->len; i++) {
        CkNode *node = step.inputs->pdata[i];
        if (!g_hash_table_add(seen, node))
            continue;
        if (ck_file_name_matches(node->path, EVERYTHING " " EVERYTHING ":*"))
            add_members(manifest, node, seen, members);
        else
            g_ptr_array_add(members, g_strdup(node->path));
    }
}

static bool is_object_library(CkManifest *manifest, const CkNode *node)
{
    g_auto(CkStepInputs) step = {0};
    g_auto(CkStepInputs) first = {0};
    if (node->step)
        ck_manifest_read_step(manifest, node->step, &step);
    const CkNode *input = step.is_phony && step.inputs->len > 0 ? step.inputs->pdata[0] : NULL;
    /* In a multi-config tree NAME stands for NAME:CONFIGURATION. */
    if (input && g_str_has_prefix(input->path, node->path) &&
        input->path[strlen(node->path)] == ':')
        return is_object_library(manifest, input);
    if (input && input->step)
        ck_manifest_read_step(manifest, input->step, &first);
    return first.compiles;
}

/* A custom target outside `all` may run or install things, and is left alone. */
static GPtrArray *list_candidates(const CkTree *tree, CkManifest *manifest)
{
    GPtrArray *candidates = ck_strings_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    add_members(manifest, ck_manifest_node(manifest, EVERYTHING), seen, candidates);
    g_autoptr(CkTargets) targets = ck_targets_new(tree);
    g_autoptr(GPtrArray) names = ck_graph_targets(tree, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *output = ck_targets_output(targets, names->pdata[i]);
        if (!output && is_object_library(manifest, ck_manifest_node(manifest, names->pdata[i])))
            output = g_strdup(names->pdata[i]);
        if (output && g_hash_table_add(seen, ck_manifest_node(manifest, output)))
            g_ptr_array_add(candidates, g_steal_pointer(&output));
    }
    return candidates;
}

/* A name that the build lacks stays, for ninja to refuse. */
static GPtrArray *keep_affected(CkEffects *effects, const GPtrArray *candidates)
{
    GPtrArray *affected = ck_strings_new();
    do {
        g_ptr_array_set_size(affected, 0);
        for (guint i = 0; i < candidates->len; i++)
            if (ck_reach_reason(effects->reach, candidates->pdata[i]) ||
                !ck_reach_is_built(effects->reach, candidates->pdata[i]))
                g_ptr_array_add(affected, g_strdup(candidates->pdata[i]));
    } while (ck_effects_mark_differences(effects));
    return affected;
}

static GPtrArray *choose_targets(CkEffects *effects, const GPtrArray *named)
{
    g_autoptr(GPtrArray) candidates =
        named->len || !effects->reach
            ? g_ptr_array_ref((GPtrArray *)named)
            : list_candidates(effects->tree, ck_reach_manifest(effects->reach));
    GPtrArray *chosen = effects->reach ? keep_affected(effects, candidates) : ck_strings_new();
    if (effects->reason_for_all && named->len == 0)
        g_ptr_array_add(chosen, g_strdup(EVERYTHING));
    for (guint i = 0; effects->reason_for_all && i < named->len; i++)
        ck_strings_add_once(chosen, named->pdata[i]);
    return chosen;
}

bool ck_build_changed(CkTree *tree, const char *ref, const CkBuildRequest *request,
                      CkNinjaResult *result, GError **error)
{
    g_autoptr(CkChanges) changes = ck_changes_find(tree->root, tree->dir, ref, error);
    if (!changes || !ck_ignored_find(changes, tree, false, error) ||
        !ck_builder_prepare(tree, &request->configure, error))
        return false;
    if (!ck_tree_is_configured(tree))
        return true;
    CkNinjaRequest ninja = request->ninja;
    g_autoptr(CkEffects) effects = ck_effects_read(tree, changes, &ninja, error);
    if (!effects || !ck_signals_check(error))
        return false;
    ck_effects_announce(effects, "Every target");
    g_autoptr(GPtrArray) named = ck_ninja_targets_among(ninja.arguments);
    g_autoptr(GPtrArray) arguments = choose_targets(effects, named);
    g_clear_pointer(&effects, ck_effects_free);
    if (arguments->len == 0) {
        ck_note("No target can be affected.");
        return true;
    }
    for (guint i = 0; ninja.arguments && i < ninja.arguments->len; i++)
        if (!g_ptr_array_find(named, ninja.arguments->pdata[i], NULL))
            g_ptr_array_add(arguments, g_strdup(ninja.arguments->pdata[i]));
    ninja.arguments = arguments;
    if (ck_ninja_build(tree, &ninja, result, error))
        return true;
    if (result->unknown_target)
        ck_graph_suggest_targets(tree, result->unknown_target, error);
    return false;
}
