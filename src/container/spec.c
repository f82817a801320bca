#include "container/spec.h"

#include "base/text.h"
#include "container/bind.h"
#include "container/trust.h"

static bool add_setting(CkSpec *spec, const char *key, CkSetting setting, GError **error)
{
    const char *value = ck_settings_get(spec->settings, setting);
    return !value || ck_options_add(spec->options, key, value, false, error);
}

/* A mount that has gone since matters only when a container is made. */
static bool add_mount_setting(CkSpec *spec, const char *value, GError **error)
{
    const bool relative = spec->root && !strchr("/~", *value) && !ck_bind_is_engine_form(value);
    g_autofree char *mount = relative ? g_build_filename(spec->root, value, NULL) : g_strdup(value);
    return !ck_trust_mount(spec->root, mount) ||
           ck_options_add(spec->options, "mount", mount, false, error);
}

static bool add_list_setting(CkSpec *spec, const char *key, CkSetting setting, GError **error)
{
    const char *line = ck_settings_get(spec->settings, setting);
    g_auto(GStrv) values = NULL;
    /* GLib's message would quote the line, with the values of its variables. */
    if (line && !g_shell_parse_argv(line, NULL, &values, NULL))
        return ck_fail(
            error, CK_ERROR_FORMAT,
            "%s cannot be split into arguments\nClose each quote, and end it with no backslash.",
            ck_settings_origin(spec->settings, setting));
    for (size_t i = 0; values && values[i]; i++)
        if (!(setting == CK_SETTING_MOUNTS
                  ? add_mount_setting(spec, values[i], error)
                  : ck_options_add(spec->options, key, values[i], false, error)))
            return false;
    return true;
}

CkSpec *ck_spec_new(const CkSettings *settings, const char *root, const char *name, GError **error)
{
    g_autoptr(CkSpec) spec = g_new(CkSpec, 1);
    *spec = (CkSpec){
        .settings = settings,
        .name = name,
        .root = root,
        .git = root ? ck_git_open(root) : NULL,
        .options = ck_strings_new(),
        .configured = ck_strings_new(),
        .inherited_values = ck_strings_new(),
        .binary = ck_settings_get(settings, CK_SETTING_CONTAINER_BINARY),
        .commands = g_ptr_array_new(),
        .engine_command = ck_settings_get(settings, CK_SETTING_ENGINE),
    };
    if (!add_setting(spec, "image", CK_SETTING_IMAGE, error) ||
        !add_setting(spec, "network", CK_SETTING_NETWORK, error) ||
        !add_setting(spec, "gpus", CK_SETTING_GPUS, error))
        return NULL;
    if (!add_list_setting(spec, "mount", CK_SETTING_MOUNTS, error) ||
        !add_list_setting(spec, "env", CK_SETTING_CONTAINER_ENV, error) ||
        !add_list_setting(spec, "engine-arg", CK_SETTING_ENGINE_ARGS, error))
        return NULL;
    for (guint i = 0; i < spec->options->len; i++)
        g_ptr_array_add(spec->configured, g_strdup(spec->options->pdata[i]));
    return g_steal_pointer(&spec);
}

void ck_spec_free(CkSpec *spec)
{
    g_clear_pointer(&spec->git, ck_git_free);
    g_clear_pointer(&spec->engine, ck_engine_free);
    g_ptr_array_unref(spec->options);
    g_ptr_array_unref(spec->configured);
    g_ptr_array_unref(spec->inherited_values);
    g_ptr_array_unref(spec->commands);
    g_free(spec->build_dir);
    g_free(spec);
}

CkEngine *ck_spec_engine(CkSpec *spec, GError **error)
{
    if (!spec->engine)
        spec->engine = ck_engine_find(spec->engine_command, error);
    return spec->engine;
}

/* The settings give theirs again, if they still have them. */
static bool is_inherited(const CkSpec *spec, const CkContainer *container, const char *option)
{
    g_autofree char *shown = ck_option_for_display(option);
    return !ck_options_set_same(spec->options, option) &&
           !(ck_option_is_repeatable(option) && ck_strings_contain(container->configured, shown));
}

/* Whether neither the spec nor the caller's environment can stand in for this lost option. */
static bool must_be_given_again(const CkSpec *spec, const CkContainer *container,
                                const char *option)
{
    const char *variable = ck_option_variable(option);
    return variable && is_inherited(spec, container, option) &&
           (strchr(variable, '=') || !g_getenv(variable));
}

bool ck_spec_check_variables(const CkSpec *spec, const CkContainer *container, GError **error)
{
    if (!container->lost_variables)
        return true;
    g_autoptr(GString) cure = g_string_new("ck start --recreate");
    for (guint i = 0; i < container->options->len; i++) {
        const char *variable = ck_option_variable(container->options->pdata[i]);
        if (must_be_given_again(spec, container, container->options->pdata[i]))
            g_string_append_printf(cure, " --env %.*s=VALUE", (int)strcspn(variable, "="),
                                   variable);
    }
    return ck_fail(error, CK_ERROR_FAILED,
                   "the values of the variables of container %s are lost, with %s\n"
                   "To give them again: %s %s",
                   container->name, container->env_file, cure->str, container->name);
}

bool ck_spec_inherit(CkSpec *spec, const CkContainer *container, GError **error)
{
    for (guint i = 0; container->lost_variables && i < container->options->len; i++)
        if (must_be_given_again(spec, container, container->options->pdata[i]))
            return ck_spec_check_variables(spec, container, error);
    if (container->maker != CK_MADE_BY_CK && !ck_options_value(spec->options, "image"))
        g_ptr_array_add(spec->options, g_strconcat("--image=", container->image, NULL));
    /* Before the new ones, so that those win. */
    for (guint i = container->options->len; i-- > 0;) {
        const char *option = container->options->pdata[i];
        if (is_inherited(spec, container, option))
            g_ptr_array_insert(spec->options, 0, g_strdup(option));
    }
    for (guint i = 0; i < container->variables->len; i++)
        g_ptr_array_add(spec->inherited_values, g_strdup(container->variables->pdata[i]));
    return true;
}

static char *with_value(const CkSpec *spec, const char *name)
{
    g_autofree char *prefix = g_strconcat(name, "=", NULL);
    if (g_getenv(name))
        return g_strconcat(prefix, g_getenv(name), NULL);
    for (guint i = spec->inherited_values->len; i-- > 0;)
        if (g_str_has_prefix(spec->inherited_values->pdata[i], prefix))
            return g_strdup(spec->inherited_values->pdata[i]);
    return g_strdup(name);
}

GPtrArray *ck_spec_variables(const CkSpec *spec)
{
    g_autoptr(GPtrArray) given = ck_options_values(spec->options, "env");
    GPtrArray *entries = ck_strings_new();
    for (guint i = 0; i < given->len; i++) {
        const char *variable = given->pdata[i];
        g_ptr_array_add(entries,
                        strchr(variable, '=') ? g_strdup(variable) : with_value(spec, variable));
    }
    return entries;
}

static bool is_same_image(const char *wanted, const char *actual)
{
    /* Podman reports the full name, with the registry and tag that it filled in. */
    g_autofree char *tagged = g_strconcat("/", wanted, ":latest", NULL);
    g_autofree char *whole = g_strconcat("/", wanted, NULL);
    g_autofree char *rooted = g_strconcat("/", actual, NULL);
    return g_str_has_suffix(rooted, whole) || g_str_has_suffix(rooted, tagged);
}

static bool has_option(const CkContainer *container, const char *option)
{
    if (g_str_equal(option, "--gpus=all") && !ck_options_value(container->options, "gpus"))
        return true;
    if (container->maker != CK_MADE_BY_CK && g_str_has_prefix(option, "--image="))
        return is_same_image(option + strlen("--image="), container->image);
    return ck_strings_contain(container->options, option);
}

/* Whether a flag of `ck start` won over this very setting when the container was made. */
static bool was_overridden(const CkSpec *spec, const CkContainer *container, const char *option)
{
    return spec->on_demand && !g_str_has_prefix(option, "--image=") &&
           !ck_option_is_repeatable(option) && ck_strings_contain(container->configured, option);
}

static GPtrArray *missing_options(const CkSpec *spec, const CkContainer *container)
{
    GPtrArray *missing = ck_strings_new();
    for (guint i = 0; i < spec->options->len; i++)
        if (!has_option(container, spec->options->pdata[i]) &&
            !was_overridden(spec, container, spec->options->pdata[i]))
            g_ptr_array_add(missing, g_strdup(spec->options->pdata[i]));
    return missing;
}

/* The mounts, variables and engine arguments that it has from settings which are gone. */
static GPtrArray *dropped_options(const CkSpec *spec, const CkContainer *container)
{
    g_autoptr(GPtrArray) wanted = ck_options_for_display(spec->options);
    GPtrArray *dropped = ck_strings_new();
    for (guint i = 0; i < container->configured->len; i++) {
        const char *option = container->configured->pdata[i];
        if (ck_option_is_repeatable(option) && !ck_strings_contain(wanted, option))
            g_ptr_array_add(dropped, g_strdup(option));
    }
    return dropped;
}

/* Whether it differs in more than the name of its image. */
static bool has_other_options(const CkSpec *spec, const CkContainer *container)
{
    g_autoptr(GPtrArray) missing = missing_options(spec, container);
    g_autoptr(GPtrArray) dropped = dropped_options(spec, container);
    return dropped->len > 0 || missing->len > (ck_options_value(missing, "image") ? 1 : 0);
}

char *ck_spec_recreate_command(const CkSpec *spec, const CkContainer *container, const char *extra)
{
    g_autoptr(CkProc) start = ck_proc_new("ck", "start", "--recreate", extra, NULL);
    g_autoptr(GPtrArray) missing = missing_options(spec, container);
    g_autoptr(GPtrArray) shown = ck_options_for_display(missing);
    /* No variable's value is printed. One from the settings is found there again. */
    for (guint i = 0; i < missing->len; i++)
        if (g_str_equal(shown->pdata[i], missing->pdata[i]))
            ck_proc_add(start, missing->pdata[i], NULL);
    if (spec->name || spec->preferred)
        ck_proc_add(start, container->name, NULL);
    return ck_proc_to_shell(start);
}

char *ck_spec_difference(const CkSpec *spec, const CkContainer *container)
{
    g_autoptr(GPtrArray) missing = missing_options(spec, container);
    g_autoptr(GPtrArray) dropped = dropped_options(spec, container);
    if (missing->len + dropped->len == 0 || container->maker == CK_MADE_BY_OTHERS)
        return NULL;
    const char *image = ck_options_value(container->options, "image");
    g_autoptr(GPtrArray) shown = ck_options_for_display(missing);
    g_autofree char *wanted = ck_shell_join(shown);
    g_autofree char *unwanted = ck_shell_join(dropped);
    bool has_typed_value = false;
    for (guint i = 0; i < missing->len; i++)
        has_typed_value |= !g_str_equal(shown->pdata[i], missing->pdata[i]) &&
                           !ck_strings_contain(spec->configured, missing->pdata[i]);
    g_autofree char *cure = has_typed_value ? g_strdup("add --recreate to your 'ck start'")
                                            : ck_spec_recreate_command(spec, container, NULL);
    return g_strdup_printf("container %s was made from %s%s%s%s%s\nTo recreate it: %s",
                           container->name, image ? image : container->image,
                           *wanted ? ", without " : "", wanted,
                           *unwanted ? ", with the former settings " : "", unwanted, cure);
}

static bool has_image(const CkEngine *engine, const CkContainer *container, const char *image,
                      bool *same, GError **error)
{
    g_autoptr(CkJson) found = NULL;
    if (!ck_engine_inspect_image(engine, image, &found, error))
        return false;
    const char *made_from = ck_options_value(container->options, "image");
    /* With the name gone from the engine, only the names can be compared. */
    *same = found ? g_strcmp0(ck_json_string(found, "Id"), container->image_id) == 0
                  : g_str_equal(image, container->image) || g_strcmp0(image, made_from) == 0;
    return true;
}

bool ck_spec_check_current(const CkSpec *spec, const CkContainer *container, GError **error)
{
    if (container->maker == CK_MADE_BY_OTHERS)
        return true;
    const char *configured = ck_options_value(spec->configured, "image");
    const char *image = configured ? configured : container->image;
    bool same = false;
    if (!has_image(spec->engine, container, image, &same, error))
        return false;
    if (!same) {
        g_autofree char *cure = ck_spec_recreate_command(spec, container, NULL);
        return ck_fail(error, CK_ERROR_FAILED,
                       "container %s was made from another image than today's %s\n"
                       "To recreate it: %s",
                       container->name, image, cure);
    }
    if (!has_other_options(spec, container))
        return true;
    g_autofree char *difference = ck_spec_difference(spec, container);
    return ck_fail(error, CK_ERROR_FAILED, "%s", difference);
}

bool ck_spec_check_checkout(const CkSpec *spec, const CkContainer *container, GError **error)
{
    if (!spec->root || !container->checkout || g_str_equal(container->checkout, spec->root))
        return true;
    ck_error_set(error, CK_ERROR_FAILED, "container %s is for the checkout %s, not %s",
                 container->name, container->checkout, spec->root);
    if (spec->name_from_settings)
        ck_error_hint(error, "Its name comes from %s.",
                      ck_settings_origin(spec->settings, CK_SETTING_CONTAINER_NAME));
    ck_error_hint(error, "Choose another name.");
    return false;
}
