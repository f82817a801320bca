#include "tree/locate.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/path.h"
#include "format/json.h"
#include "tree/presets.h"

#define USUAL_DIR "build"
#define LAST_TREE_FILE USUAL_DIR "/" CK_TREE_STATE_DIR "/current.json"
enum {
    LAST_TREE_FORMAT = 1
};

static bool asks_for_preset(const CkTreeOptions *options)
{
    return options->preset && !options->preset_is_default;
}

static char *find_last_dir(const char *root)
{
    g_autofree char *path = g_build_filename(root, LAST_TREE_FILE, NULL);
    g_autoptr(CkJson) json = ck_json_load_stored(path, LAST_TREE_FORMAT, NULL);
    const char *named = ck_json_string(json, "build_dir");
    g_autofree char *dir = named ? ck_path_resolve(named, root) : NULL;
    return dir && ck_dir_has(dir, "CMakeCache.txt") ? g_steal_pointer(&dir) : NULL;
}

CkTree *ck_tree_open(const CkTreeOptions *options, GError **error)
{
    g_autofree char *dir = options->dir ? ck_path_resolve(options->dir, NULL) : NULL;
    if (!dir && !options->ignores_last && !asks_for_preset(options))
        dir = find_last_dir(options->root);
    CkPreset *presets[CK_PRESET_KINDS] = {NULL};
    /* A setting that names no preset matters only once it has to give the folder. */
    const bool needs_preset = !dir || asks_for_preset(options);
    if (options->preset && options->root &&
        !ck_presets_select(options->root, options->preset, options->preset_kind, presets,
                           needs_preset ? error : NULL) &&
        needs_preset)
        return NULL;
    const CkPreset *preset = presets[CK_PRESET_CONFIGURE];
    if (!dir)
        dir = ck_path_resolve(preset && preset->binary_dir ? preset->binary_dir : USUAL_DIR,
                              options->root);
    CkTree *tree = ck_tree_new(options->root, dir);
    tree->any_source = options->any_source;
    tree->preset = presets[CK_PRESET_CONFIGURE];
    tree->build_preset = presets[CK_PRESET_BUILD];
    tree->test_preset = presets[CK_PRESET_TEST];
    /* A setting chooses a tree. It must not narrow what a bare `ck build` or `ck test` does. */
    if (!asks_for_preset(options)) {
        g_clear_pointer(&tree->build_preset, ck_preset_free);
        g_clear_pointer(&tree->test_preset, ck_preset_free);
    }
    return tree;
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
    g_autofree char *dir = g_path_get_dirname(path);
    return ck_dir_make(dir, error) && ck_json_save(json, path, error);
}
