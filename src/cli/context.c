#include "cli/context.h"

#include "base/path.h"
#include "project/root.h"

void ck_context_clear(CkContext *context)
{
    g_clear_pointer(&context->args, ck_args_free);
    g_clear_pointer(&context->arguments, g_ptr_array_unref);
    g_clear_pointer(&context->root, g_free);
    g_clear_pointer(&context->settings, ck_settings_free);
    g_clear_pointer(&context->tree, ck_tree_free);
}

const char *ck_context_root(CkContext *context, GError **error)
{
    if (!context->root && ck_context_has(context, "source-dir"))
        context->root = ck_project_named_root(ck_args_value(context->args, "source-dir"), error);
    else if (!context->root)
        context->root = ck_project_find_root(context->invoked_as, error);
    return context->root;
}

const CkSettings *ck_context_settings(CkContext *context, GError **error)
{
    if (!context->settings)
        context->settings = ck_settings_load(ck_context_root(context, NULL), error);
    return context->settings;
}

bool ck_context_has(const CkContext *context, const char *option)
{
    return context->args && ck_args_accepts(context->args, option) &&
           ck_args_has(context->args, option);
}

CkValue ck_context_value(const CkContext *context, const char *option, CkSetting setting)
{
    const CkSettings *settings = context->settings;
    const char *text =
        ck_context_has(context, option) ? ck_args_value(context->args, option) : NULL;
    if (!text)
        return (CkValue){ck_settings_get(settings, setting), ck_settings_origin(settings, setting),
                         .from_file = ck_settings_is_from_file(settings, setting)};
    g_autofree char *origin = ck_option_spell(option);
    return (CkValue){text, g_intern_string(origin), .from_option = true};
}

static CkPresetKind preferred_preset_kind(const CkCommand *command)
{
    if (command->flags & CK_PREFERS_BUILD_PRESET)
        return CK_PRESET_BUILD;
    return command->flags & CK_PREFERS_TEST_PRESET ? CK_PRESET_TEST : CK_PRESET_CONFIGURE;
}

CkTreeOptions ck_context_tree_options(const CkContext *context)
{
    const CkValue dir = ck_context_value(context, "build-dir", CK_SETTING_BUILD_DIR);
    const CkValue preset = ck_context_value(context, "preset", CK_SETTING_PRESET);
    return (CkTreeOptions){
        .root = context->root,
        .root_is_named = ck_context_has(context, "source-dir"),
        .dir = dir.text,
        .removes = context->command->flags & CK_CLEANS_TREE,
        .any_source = dir.from_option && !ck_context_has(context, "source-dir"),
        .preset = preset.text,
        .preset_kind = preferred_preset_kind(context->command),
        .preset_is_default = preset.from_file,
        .ignores_last = context->command->flags & CK_CHOOSES_TREE,
    };
}

CkTree *ck_context_tree(CkContext *context, GError **error)
{
    if (context->tree)
        return context->tree;
    if (!ck_context_settings(context, error))
        return NULL;
    const CkTreeOptions options = ck_context_tree_options(context);
    if ((!options.dir || options.root_is_named) && !ck_context_root(context, error))
        return NULL;
    return context->tree = ck_tree_open(&options, error);
}

char *ck_context_build_dir(CkContext *context, GError **error)
{
    if (!ck_context_settings(context, error))
        return NULL;
    const char *named = ck_context_value(context, "build-dir", CK_SETTING_BUILD_DIR).text;
    if (named)
        return ck_path_resolve(named, NULL);
    const char *root = ck_context_root(context, error);
    return root ? ck_path_resolve("build", root) : NULL;
}

bool ck_context_json(const CkContext *context)
{
    return ck_context_has(context, "json");
}
