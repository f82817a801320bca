#include "container/options.h"

#include "base/text.h"
#include "container/bind.h"

GPtrArray *ck_options_values(const GPtrArray *options, const char *key)
{
    g_autofree char *prefix = g_strconcat("--", key, "=", NULL);
    GPtrArray *values = g_ptr_array_new();
    for (guint i = 0; i < options->len; i++)
        if (g_str_has_prefix(options->pdata[i], prefix))
            g_ptr_array_add(values, (char *)options->pdata[i] + strlen(prefix));
    return values;
}

const char *ck_options_value(const GPtrArray *options, const char *key)
{
    g_autoptr(GPtrArray) values = ck_options_values(options, key);
    return values->len ? values->pdata[values->len - 1] : NULL;
}

const char *ck_options_image(const GPtrArray *options)
{
    const char *image = ck_options_value(options, "image");
    return image ? image : CK_DEFAULT_IMAGE;
}

const char *ck_option_variable(const char *option)
{
    return g_str_has_prefix(option, "--env=") ? option + strlen("--env=") : NULL;
}

bool ck_option_is_repeatable(const char *option)
{
    return ck_option_variable(option) || g_str_has_prefix(option, "--mount=") ||
           g_str_has_prefix(option, "--engine-arg=");
}

/* What an option sets: of two with the same subject, only one can hold. */
static char *subject_of(const char *option)
{
    const char *value = option + strcspn(option, "=");
    if (g_str_has_prefix(option, "--mount="))
        return ck_bind_target(value + 1);
    if (g_str_has_prefix(option, "--engine-arg="))
        return g_strdup(option);
    if (g_str_has_prefix(option, "--env="))
        value += 1 + strcspn(value + 1, "=");
    return g_strndup(option, (size_t)(value - option));
}

bool ck_options_set_same(const GPtrArray *options, const char *option)
{
    g_autofree char *subject = subject_of(option);
    for (guint i = 0; i < options->len; i++) {
        g_autofree char *other = subject_of(options->pdata[i]);
        if (g_str_equal(other, subject))
            return true;
    }
    return false;
}

/* Makes "-v" "A:B" the one argument "-v=A:B", which can be compared and kept as a whole. The
 * engine would take any other bare argument for the image. */
static bool join_engine_value(GPtrArray *options, const char *value, GError **error)
{
    const char *last = options->len ? options->pdata[options->len - 1] : "";
    if (!g_str_has_prefix(last, "--engine-arg=") || strchr(last + strlen("--engine-arg="), '='))
        return ck_fail(error, CK_ERROR_FAILED,
                       "the engine argument '%s' is no option, nor the value of one", value);
    g_autofree char *flag = g_ptr_array_steal_index(options, options->len - 1);
    g_ptr_array_add(options, g_strconcat(flag, "=", value, NULL));
    return true;
}

bool ck_options_add(GPtrArray *options, const char *key, const char *value, bool must_exist,
                    GError **error)
{
    const bool engine_arg = g_str_equal(key, "engine-arg");
    const bool mount = g_str_equal(key, "mount");
    if (g_str_equal(key, "env") && (!*value || *value == '='))
        return ck_fail(error, CK_ERROR_FAILED, "a variable for the container has no name");
    if (engine_arg && *value != '-')
        return join_engine_value(options, value, error);
    g_autofree char *normal = mount ? ck_bind_normalise(value, must_exist, error) : NULL;
    if (mount && !normal)
        return false;

    g_autofree char *prefix = g_strconcat("--", key, "=", NULL);
    for (guint i = options->len; !ck_option_is_repeatable(prefix) && i-- > 0;)
        if (g_str_has_prefix(options->pdata[i], prefix))
            g_ptr_array_remove_index(options, i);
    g_ptr_array_add(options, g_strconcat(prefix, normal ? normal : value, NULL));
    g_autofree char *at_link = mount ? ck_bind_at_link(value) : NULL;
    if (at_link)
        g_ptr_array_add(options, g_strconcat(prefix, at_link, NULL));
    return true;
}

const char *ck_options_engine_value(const GPtrArray *options, const char *flag)
{
    g_autoptr(GPtrArray) arguments = ck_options_values(options, "engine-arg");
    for (guint i = arguments->len; i-- > 0;) {
        if (!g_str_has_prefix(arguments->pdata[i], flag))
            continue;
        const char *rest = (const char *)arguments->pdata[i] + strlen(flag);
        if (*rest == '=')
            return rest + 1;
        if (!*rest || flag[1] != '-')
            return rest;
    }
    return NULL;
}

char *ck_option_for_display(const char *option)
{
    static const char *const setters[] = {
        "--env=", "--engine-arg=--env=", "--engine-arg=-e=", "--engine-arg=-e"};
    for (size_t i = 0; i < G_N_ELEMENTS(setters); i++) {
        if (!g_str_has_prefix(option, setters[i]))
            continue;
        const char *equals = strchr(option + strlen(setters[i]), '=');
        return equals ? g_strdup_printf("%.*s=...", (int)(equals - option), option)
                      : g_strdup(option);
    }
    return g_strdup(option);
}

GPtrArray *ck_options_for_display(const GPtrArray *options)
{
    GPtrArray *shown = ck_strings_new();
    for (guint i = 0; i < options->len; i++)
        g_ptr_array_add(shown, ck_option_for_display(options->pdata[i]));
    return shown;
}

GPtrArray *ck_options_for_label(const GPtrArray *options)
{
    GPtrArray *labelled = ck_strings_new();
    for (guint i = 0; i < options->len; i++) {
        const char *option = options->pdata[i];
        g_ptr_array_add(labelled, ck_option_variable(option) ? ck_option_for_display(option)
                                                             : g_strdup(option));
    }
    return labelled;
}
