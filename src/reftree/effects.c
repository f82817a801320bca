#include "reftree/effects.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "graph/file_kinds.h"
#include "graph/ignored.h"
#include "reftree/cmake_reads.h"
#include "reftree/defaults.h"

/* Only a run of ninja brings those up to date. */
static bool has_globs(const char *build_dir)
{
    return ck_dir_has(build_dir, "CMakeFiles/VerifyGlobs.cmake");
}

const char *ck_effects_show(const CkEffects *effects, const char *path)
{
    const char *inside = *path == '/' ? ck_path_below(path, effects->tree->root) : NULL;
    return inside ? inside : path;
}

void ck_effects_affect_all(CkEffects *effects, const char *path, const char *what)
{
    if (!effects->reason_for_all)
        effects->reason_for_all = g_strconcat(ck_effects_show(effects, path), " ", what, NULL);
}

bool ck_effects_is_compiled(CkEffects *effects, const char *path)
{
    CkManifest *manifest = ck_reach_manifest(effects->reach);
    if (!effects->compiled)
        effects->compiled = ck_manifest_compiled_sources(manifest);
    const char *home = ck_tree_value(effects->tree, "CMAKE_HOME_DIRECTORY");
    const char *inside = home ? ck_path_below(path, effects->tree->root) : NULL;
    g_autofree char *spelled = inside ? g_build_filename(home, inside, NULL) : g_strdup(path);
    return g_hash_table_contains(effects->compiled, ck_manifest_node(manifest, spelled));
}

/* CMake may run a script, read a source or glob for one, and leave no word of it in build.ninja. */
static bool may_reach_cmake_unseen(CkEffects *effects, const GPtrArray *readers, const char *path)
{
    const char *inside = ck_path_below(path, effects->tree->root);
    if (!inside || ck_file_is_bystander(path, effects->tree->root))
        return false;
    if (ck_file_is_source(path) && !ck_effects_is_compiled(effects, path))
        return readers->len > 0 || !ck_is_file(path);
    if (ck_file_is_source(path))
        return ck_cmake_readers_read(readers, inside);
    return ck_file_is_cmake_code(path) || ck_file_is_script(path) ||
           ck_cmake_readers_name(readers, inside);
}

/* NULL when no change can alter what CMake generates. */
static char *find_reason_to_compare(CkEffects *effects, const GPtrArray *readers)
{
    const char *read = ck_reach_reason(effects->reach, "build.ninja");
    if (read)
        return g_strconcat(read, ", which CMake reads", NULL);
    const GPtrArray *paths = effects->changes->paths;
    for (guint i = 0; i < paths->len; i++)
        if (may_reach_cmake_unseen(effects, readers, paths->pdata[i]))
            return g_strconcat(ck_effects_show(effects, paths->pdata[i]),
                               " changed, which CMake may use", NULL);
    return NULL;
}

static void compare(CkEffects *effects, const char *reason)
{
    g_autoptr(GError) cause = NULL;
    effects->difference = ck_difference_new(effects->tree, effects->changes->ref, &cause);
    if (!effects->difference) {
        ck_warn("%s", cause->message);
        effects->reason_for_all = g_strdup(reason);
        return;
    }
    const char *name = ck_defaults_find_changed(effects->difference->ref, effects->changes);
    if (name)
        effects->reason_for_all =
            g_strconcat("the edits may have changed the default of ", name, NULL);
}

static void check_globs(CkEffects *effects)
{
    const GPtrArray *paths = effects->changes->paths;
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (ck_path_below(path, effects->tree->root) && ck_file_is_source(path) &&
            ck_is_file(path) && !ck_effects_is_compiled(effects, path))
            ck_effects_affect_all(effects, path, "changed, and a glob may match it");
    }
}

static bool has_any(const GPtrArray *paths, bool (*is_of_kind)(const char *))
{
    for (guint i = 0; i < paths->len; i++)
        if (is_of_kind(paths->pdata[i]))
            return true;
    return false;
}

/* The commit lacks such a file, so its tree does not show what the edit did. */
static void check_ignored_for_cmake(CkEffects *effects, const GPtrArray *readers)
{
    const GPtrArray *paths = effects->changes->ignored;
    for (guint i = 0; i < paths->len; i++)
        if (ck_reach_has_met(effects->reach, paths->pdata[i]) ||
            ck_cmake_readers_read(readers, paths->pdata[i]))
            ck_effects_affect_all(effects, paths->pdata[i],
                                  CK_IGNORED_CHANGE ", which CMake reads");
}

static char *real_path_of(const CkEffects *effects, const CkNode *node)
{
    const char *home = ck_tree_value(effects->tree, "CMAKE_HOME_DIRECTORY");
    const char *inside = home ? ck_path_below(node->path, home) : NULL;
    return inside ? g_build_filename(effects->tree->root, inside, NULL)
                  : g_canonicalize_filename(node->path, effects->tree->dir);
}

/* Only the tree knows that there was such a file. Those that CMake read have a phony step. */
static bool mark_deleted_ignored(CkEffects *effects)
{
    g_autoptr(GPtrArray) missing = ck_reach_list_missing(effects->reach);
    g_autoptr(GPtrArray) paths = ck_strings_new();
    for (guint i = 0; i < missing->len; i++)
        g_ptr_array_add(paths, real_path_of(effects, missing->pdata[i]));
    g_autoptr(GHashTable) ignored = ck_ignored_among(effects->changes->top, paths);
    for (guint i = 0; i < missing->len; i++) {
        CkNode *node = missing->pdata[i];
        const char *path = paths->pdata[i];
        if (!g_hash_table_contains(ignored, path))
            continue;
        g_autofree char *reason = g_strconcat(ck_effects_show(effects, path), " was deleted", NULL);
        ck_reach_mark(effects->reach, node, reason);
        if (node->step)
            ck_effects_affect_all(effects, path, "was deleted, which CMake read");
    }
    return g_hash_table_size(ignored) > 0;
}

static bool has_changes(const CkChanges *changes)
{
    return changes->paths->len + changes->ignored->len > 0;
}

/* Other ignored files are mostly output. */
static bool has_edits(const CkChanges *changes)
{
    return changes->paths->len > 0 || has_any(changes->ignored, ck_file_is_code) ||
           has_any(changes->ignored, ck_file_is_cmake_code);
}

/* False when there is nothing to follow. */
static bool open_reach(CkEffects *effects)
{
    const CkChanges *changes = effects->changes;
    g_autoptr(GError) cause = NULL;
    const bool doubts = effects->matters || has_any(changes->ignored, ck_file_is_header);
    effects->reach = ck_reach_new(effects->tree, changes, doubts, &cause);
    if (!effects->reach && has_edits(changes))
        effects->reason_for_all = g_strconcat("no dependency data: ", cause->message, NULL);
    if (effects->reach && !mark_deleted_ignored(effects) && !has_changes(changes))
        g_clear_pointer(&effects->reach, ck_reach_free);
    return effects->reach && !effects->reason_for_all;
}

static void read_tree(CkEffects *effects)
{
    g_autoptr(GPtrArray) readers = ck_cmake_readers_find(effects->tree->root);
    g_autofree char *reason = find_reason_to_compare(effects, readers);
    effects->is_stale = ck_reach_is_stale(effects->reach);
    if (effects->is_stale && has_edits(effects->changes))
        effects->reason_for_all =
            reason ? g_strconcat(reason, ", and the tree is not regenerated yet", NULL)
                   : g_strdup("CMake's files are newer than build.ninja");
    check_ignored_for_cmake(effects, readers);
    if (!effects->regenerated && has_globs(effects->tree->dir))
        check_globs(effects);
    if (reason && !effects->reason_for_all)
        compare(effects, reason);
}

static bool may_be_configured(const CkTree *tree, const char *path)
{
    if (!ck_file_is_code(path) && !ck_file_is_cmake_code(path))
        return false;
    g_autofree char *manifest = g_build_filename(tree->dir, "build.ninja", NULL);
    struct stat written;
    struct stat generated;
    return stat(path, &written) == 0 && stat(manifest, &generated) == 0 &&
           written.st_mtime <= generated.st_mtime;
}

/* Such as a version.h that configure_file writes among the sources, and is new in every clone. */
static void drop_configured_files(const CkTree *tree, CkChanges *changes)
{
    bool compares = false;
    for (guint i = 0; !compares && i < changes->ignored->len; i++)
        compares = may_be_configured(tree, changes->ignored->pdata[i]);
    g_autoptr(CkDifference) difference =
        compares ? ck_difference_new(tree, changes->ref, NULL) : NULL;
    for (guint i = changes->ignored->len; difference && i-- > 0;)
        if (ck_difference_has_same_file(difference, changes->ignored->pdata[i]))
            g_ptr_array_remove_index_fast(changes->ignored, i);
}

static CkEffects *effects_new(const CkTree *tree, const CkChanges *changes, bool regenerated)
{
    CkEffects *effects = g_new(CkEffects, 1);
    *effects = (CkEffects){
        .tree = tree,
        .changes = changes,
        .regenerated = regenerated,
        .reason_for_all = g_strdup(changes->unknown),
    };
    for (guint i = 0; i < changes->paths->len; i++) {
        const char *path = changes->paths->pdata[i];
        effects->matters |= !ck_file_is_bystander(path, tree->root);
        if (ck_is_dir(path))
            ck_effects_affect_all(effects, path, "changed, which is a whole folder");
        else if (ck_path_below(path, tree->root) && g_str_has_suffix(path, "/CMakePresets.json"))
            ck_effects_affect_all(effects, path, "changed, which may set any option");
    }
    if (!effects->reason_for_all && open_reach(effects))
        read_tree(effects);
    return effects;
}

CkEffects *ck_effects_read(CkTree *tree, CkChanges *changes, CkNinjaRequest *ninja, GError **error)
{
    drop_configured_files(tree, changes);
    const bool may_regenerate =
        ninja && !ck_dry_run() && has_changes(changes) && ck_dir_has(tree->dir, "CMakeCache.txt");
    if (!may_regenerate || !has_globs(tree->dir)) {
        g_autoptr(CkEffects) effects = effects_new(tree, changes, false);
        if (!may_regenerate || !effects->is_stale)
            return g_steal_pointer(&effects);
    }
    g_autoptr(GPtrArray) manifest = ck_strings_new();
    g_ptr_array_add(manifest, g_strdup("build.ninja"));
    CkNinjaRequest regenerate = *ninja;
    regenerate.arguments = manifest;
    regenerate.quiet_when_idle = true;
    ninja->continues_log = true;
    g_auto(CkNinjaResult) result = {0};
    if (!ck_ninja_build(tree, &regenerate, &result, error))
        return NULL;
    ck_tree_reload(tree);
    return effects_new(tree, changes, true);
}

void ck_effects_free(CkEffects *effects)
{
    g_clear_pointer(&effects->compiled, g_hash_table_unref);
    g_clear_pointer(&effects->difference, ck_difference_free);
    g_clear_pointer(&effects->reach, ck_reach_free);
    g_free(effects->reason_for_all);
    g_free(effects);
}

bool ck_effects_mark_differences(CkEffects *effects)
{
    if (!effects->difference)
        return false;
    CkManifest *manifest = ck_reach_manifest(effects->reach);
    bool found = false;
    for (CkNode *node; (node = ck_reach_next_unreached(effects->reach, &effects->compared));) {
        const char *how = ck_difference_of_node(effects->difference, manifest, node);
        if (!how)
            continue;
        g_autofree char *reason = g_strconcat(ck_effects_show(effects, node->path), " ", how, NULL);
        ck_reach_mark(effects->reach, node, reason);
        found = true;
    }
    return found;
}

void ck_effects_weigh_ignored(CkEffects *effects)
{
    const GPtrArray *paths = effects->changes->ignored;
    for (guint i = 0; i < paths->len; i++)
        effects->matters |= ck_reach_has_met(effects->reach, paths->pdata[i]);
}

void ck_effects_announce(const CkEffects *effects, const char *everything)
{
    const CkChanges *changes = effects->changes;
    if (!changes->unknown)
        ck_note("%u file%s changed since %s", changes->paths->len, ck_plural(changes->paths->len),
                changes->since);
    if (effects->reason_for_all)
        ck_note("%s counts as affected: %s", everything, effects->reason_for_all);
}
