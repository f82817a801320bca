#include "cmd/container/spec_options.h"

#include "base/text.h"
#include "cmd/table.h"
#include "container/mounts.h"

static void add_single(const CkContext *context, CkSpec *spec, const char *key, CkSetting setting)
{
    /* Other commands have flags of these names, with meanings of their own. */
    const char *value = context->command == &ck_cmd_start
                            ? ck_context_value(context, key, setting).text
                            : ck_settings_get(context->settings, setting);
    if (value)
        g_ptr_array_add(spec->options, g_strdup_printf("--%s=%s", key, value));
}

/* Makes "-v" "A:B" the one argument "-v=A:B", which can be compared and kept as a whole. The
 * engine would take any other bare word for the image. */
static bool join_engine_value(CkSpec *spec, const char *value, GError **error)
{
    const char *flag = ck_options_value(spec->options, "engine-arg");
    if (!flag || strchr(flag, '='))
        return ck_fail(error, CK_ERROR_FAILED,
                       "the engine argument '%s' is no option, nor the value of one", value);
    g_autofree char *last = g_ptr_array_steal_index(spec->options, spec->options->len - 1);
    g_ptr_array_add(spec->options, g_strconcat(last, "=", value, NULL));
    return true;
}

static bool add_item(CkSpec *spec, const char *key, const char *value, bool must_exist,
                     GError **error)
{
    if (g_str_equal(key, "engine-arg") && *value != '-')
        return join_engine_value(spec, value, error);
    const bool mount = g_str_equal(key, "mount");
    g_autofree char *normal = mount ? ck_mounts_normalise(value, must_exist ? error : NULL) : NULL;
    g_ptr_array_add(spec->options, g_strdup_printf("--%s=%s", key, normal ? normal : value));
    return normal || !mount || !must_exist;
}

/* The setting's words, then the flags'. */
static bool add_list(const CkContext *context, CkSpec *spec, const char *key, CkSetting setting,
                     GError **error)
{
    const char *line = ck_settings_get(context->settings, setting);
    g_auto(GStrv) words = NULL;
    if (line && !g_shell_parse_argv(line, NULL, &words, error)) {
        g_prefix_error(error, "%s: ", ck_settings_origin(context->settings, setting));
        return false;
    }
    /* A mount that has gone since matters only when a container is made. */
    for (size_t i = 0; words && words[i]; i++)
        if (!add_item(spec, key, words[i], false, error))
            return false;
    g_autoptr(GPtrArray) flags =
        context->command == &ck_cmd_start ? ck_args_values(context->args, key) : NULL;
    for (guint i = 0; flags && i < flags->len; i++)
        if (!add_item(spec, key, flags->pdata[i], true, error))
            return false;
    return true;
}

static GPtrArray *command_names(void)
{
    GPtrArray *names = g_ptr_array_new();
    for (const CkCommand *const *command = ck_command_table()->subcommands; *command; command++)
        if (!((*command)->flags & CK_HIDDEN))
            g_ptr_array_add(names, (gpointer)(*command)->name);
    return names;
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
    g_autoptr(CkSpec) spec = g_new(CkSpec, 1);
    *spec = (CkSpec){
        .name = name ? name : ck_context_value(context, "name", CK_SETTING_CONTAINER_NAME).text,
        .options = ck_strings_new(),
        .binary = ck_settings_get(settings, CK_SETTING_CONTAINER_BINARY),
        .commands = command_names(),
        .engine_command = ck_settings_get(settings, CK_SETTING_ENGINE),
    };
    const bool needs_project = !spec->name && !project_optional;
    spec->root = ck_context_root(context, needs_project ? error : NULL);
    if (!spec->root && needs_project)
        return NULL;
    spec->git = spec->root ? ck_git_open(spec->root) : NULL;
    /* Even the default may lie outside, as a link to a larger disk. */
    spec->build_dir = ck_context_build_dir(context, NULL);

    add_single(context, spec, "image", CK_SETTING_IMAGE);
    add_single(context, spec, "network", CK_SETTING_NETWORK);
    add_single(context, spec, "gpus", CK_SETTING_GPUS);
    if (!add_list(context, spec, "mount", CK_SETTING_MOUNTS, error) ||
        !add_list(context, spec, "env", CK_SETTING_CONTAINER_ENV, error) ||
        !add_list(context, spec, "engine-arg", CK_SETTING_ENGINE_ARGS, error))
        return NULL;
    return g_steal_pointer(&spec);
}
