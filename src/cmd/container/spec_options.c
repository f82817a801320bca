#include "cmd/container/spec_options.h"

#include "base/path.h"
#include "base/text.h"
#include "cmd/table.h"
#include "tree/presets.h"

#define USER_PRESETS "CMakeUserPresets.json"

static CkDirChoice choice_of_build_dir(const CkContext *context)
{
    const CkValue dir = ck_context_value(context, "build-dir", CK_SETTING_BUILD_DIR);
    if (dir.from_option)
        return (CkDirChoice){.by_user = true, .typed = dir.text};
    if (ck_settings_is_from_project(context->settings, CK_SETTING_BUILD_DIR))
        return (CkDirChoice){.file = ".ck.ini"};
    return (CkDirChoice){.by_user = dir.text != NULL, .typed = ck_getenv("CK_BUILD_DIR")};
}

/* Whether the preset takes its binaryDir from `presets`, and surely not from a parent elsewhere. */
static bool has_own_binary_dir(const CkJson *presets, const char *name, int depth)
{
    for (size_t i = 0; name && depth < CK_PRESETS_MAX_DEPTH && i < ck_json_length(presets); i++) {
        const CkJson *preset = ck_json_at(presets, i);
        if (g_strcmp0(ck_json_string(preset, "name"), name) != 0)
            continue;
        const CkJson *parents = ck_json_get(preset, "inherits");
        const CkJson *first = ck_json_is(parents, CK_JSON_ARRAY) ? ck_json_at(parents, 0) : parents;
        return ck_json_string(preset, "binaryDir") ||
               has_own_binary_dir(presets, ck_json_string(first, NULL), depth + 1);
    }
    return false;
}

static bool is_from_user_presets(const CkTree *tree)
{
    g_autofree char *path = g_build_filename(tree->root, USER_PRESETS, NULL);
    g_autoptr(CkJson) file = ck_json_load(path, NULL);
    const CkJson *presets = ck_json_get(file, "configurePresets");
    for (size_t i = 0; i < ck_json_length(presets); i++) {
        const char *name = ck_json_string(ck_json_at(presets, i), "name");
        g_autoptr(CkPreset) preset =
            has_own_binary_dir(presets, name, 0) ? ck_preset_load(tree->root, name, NULL) : NULL;
        if (preset && g_strcmp0(preset->binary_dir, tree->dir) == 0)
            return true;
    }
    return false;
}

void ck_cmd_container_use_tree(CkSpec *spec, const CkTree *tree)
{
    if (g_strcmp0(spec->build_dir, tree->dir) == 0)
        return;
    g_free(spec->build_dir);
    spec->build_dir = g_strdup(tree->dir);
    const bool outside = tree->root && !ck_path_below(tree->dir, tree->root);
    spec->build_dir_choice =
        (CkDirChoice){.file = outside && is_from_user_presets(tree) ? USER_PRESETS : NULL};
}

CkSpec *ck_cmd_container_spec(CkContext *context, const char *name, bool project_optional,
                              GError **error)
{
    if (ck_getenv(CK_INSIDE_VARIABLE)) {
        ck_error_set(error, CK_ERROR_FAILED,
                     "this is the inside of container %s\nRun this on the host.",
                     ck_getenv(CK_INSIDE_VARIABLE));
        return NULL;
    }
    const CkSettings *settings = ck_context_settings(context, error);
    if (!settings)
        return NULL;
    const CkValue named = ck_context_value(context, "name", CK_SETTING_CONTAINER_NAME);
    const bool name_from_settings = !name && named.text && !named.from_option;
    if (!name)
        name = named.text;
    const bool needs_project = !name && !project_optional;
    const char *root = ck_context_root(context, needs_project ? error : NULL);
    if (!root && needs_project)
        return NULL;
    CkSpec *spec = ck_spec_new(settings, root, name, error);
    if (!spec)
        return NULL;
    spec->name_from_settings = name_from_settings;
    spec->name_from_project =
        name_from_settings && ck_settings_is_from_project(settings, CK_SETTING_CONTAINER_NAME);
    spec->build_dir_choice = choice_of_build_dir(context);
    /* Even the default may lie outside, as a link to a larger disk. */
    spec->build_dir = ck_context_build_dir(context, NULL);
    for (const CkCommand *const *command = ck_command_table()->subcommands; *command; command++)
        if (!((*command)->flags & CK_HIDDEN))
            g_ptr_array_add(spec->commands, (gpointer)(*command)->name);
    return spec;
}
