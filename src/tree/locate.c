#include "tree/locate.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/path.h"
#include "format/json.h"
#include "tree/choices.h"
#include "tree/initial_cache.h"
#include "tree/presets.h"

#define USUAL_DIR "build"
#define LAST_TREE_FILE USUAL_DIR "/" CK_TREE_LAST_PRESET
enum {
    LAST_TREE_FORMAT = 1
};

static bool asks_for_preset(const CkTreeOptions *options)
{
    return options->preset && !options->preset_is_default;
}

/* When the tree configured last has been removed, its preset is to make it again: `*preset` then
 * gets that name. The caller frees both. */
static char *find_last_dir(const CkTreeOptions *options, char **preset)
{
    g_autofree char *path = g_build_filename(options->root, LAST_TREE_FILE, NULL);
    g_autoptr(CkJson) json = ck_json_load_stored(path, LAST_TREE_FORMAT, NULL);
    const char *named = ck_json_string(json, "build_dir");
    g_autofree char *dir = named ? ck_path_resolve(named, options->root) : NULL;
    if (!dir || options->removes || ck_dir_has(dir, "CMakeCache.txt") ||
        ck_dir_has(dir, CK_TREE_CHOICES))
        return g_steal_pointer(&dir);
    const char *name = ck_json_string(json, "preset");
    g_autoptr(CkPreset) usable = name ? ck_preset_load(options->root, name, NULL) : NULL;
    *preset = usable ? g_strdup(name) : NULL;
    return NULL;
}

/* `preset` may be NULL. */
static char *find_preset_dir(const char *root, const CkPreset *preset)
{
    if (!preset || !preset->binary_dir)
        return ck_path_resolve(USUAL_DIR, root);
    g_autofree char *answer =
        preset->depends_on_release ? ck_initial_cache_ask_folder(root, preset->name) : NULL;
    return ck_path_resolve(answer ? answer : preset->binary_dir, root);
}

static CkTree *open_in(const CkTreeOptions *options, const char *known_dir, GError **error)
{
    g_autofree char *dir = g_strdup(known_dir);
    CkPreset *presets[CK_PRESET_KINDS] = {NULL};
    /* A setting that names no preset matters only once it has to give the folder. */
    const bool needs_preset = !dir || asks_for_preset(options);
    if (options->preset && options->root &&
        !ck_presets_select(options->root, options->preset, options->preset_kind, presets,
                           needs_preset ? error : NULL) &&
        needs_preset)
        return NULL;
    if (!dir)
        dir = find_preset_dir(options->root, presets[CK_PRESET_CONFIGURE]);
    CkTree *tree = ck_tree_new(options->root, dir);
    tree->any_source = options->any_source;
    tree->root_is_named = options->root_is_named;
    tree->preset = presets[CK_PRESET_CONFIGURE];
    tree->build_preset = presets[CK_PRESET_BUILD];
    tree->test_preset = presets[CK_PRESET_TEST];
    /* A setting chooses a tree. It must not narrow what a bare `ck build` or `ck test` does. */
    if (!asks_for_preset(options))
        g_clear_pointer(&tree->build_preset, ck_preset_free);
    if (!asks_for_preset(options) || options->preset_kind == CK_PRESET_BUILD)
        g_clear_pointer(&tree->test_preset, ck_preset_free);
    return tree;
}

CkTree *ck_tree_open(const CkTreeOptions *options, GError **error)
{
    g_autofree char *dir = options->dir ? ck_path_resolve(options->dir, NULL) : NULL;
    g_autofree char *last_preset = NULL;
    if (!dir && !options->ignores_last && !asks_for_preset(options))
        dir = find_last_dir(options, &last_preset);
    CkTreeOptions chosen = *options;
    if (last_preset) {
        chosen.preset = last_preset;
        chosen.preset_kind = CK_PRESET_CONFIGURE;
        chosen.preset_is_default = true;
    }
    return open_in(&chosen, dir, error);
}

/* A preset from a settings file finds its own folder, also after that setting has changed. */
bool ck_tree_remember(const CkTree *tree, const CkTreeOptions *options, GError **error)
{
    if (options->dir || ck_dry_run())
        return true;
    g_autofree char *path = g_build_filename(tree->root, LAST_TREE_FILE, NULL);
    if (!asks_for_preset(options))
        return ck_remove_tree(path, error);
    /* Relative where it can be, so that a copy of the checkout does not build the original. */
    const char *relative = ck_path_below(tree->dir, tree->root);
    g_autoptr(CkJson) json = ck_json_new_stored(LAST_TREE_FORMAT);
    ck_json_add_string(json, "build_dir", relative ? relative : tree->dir);
    ck_json_add_string(json, "preset", tree->preset->name);
    g_autofree char *dir = g_path_get_dirname(path);
    return ck_dir_make(dir, error) && ck_json_save(json, path, error);
}
