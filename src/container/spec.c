#include "container/spec.h"

#include "base/text.h"
#include "container/mounts.h"

void ck_spec_free(CkSpec *spec)
{
    g_clear_pointer(&spec->git, ck_git_free);
    g_clear_pointer(&spec->engine, ck_engine_free);
    g_ptr_array_unref(spec->options);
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

/* What an option sets: of two with the same subject, only one can hold. */
static char *subject_of(const char *option)
{
    const char *value = option + strcspn(option, "=");
    if (g_str_has_prefix(option, "--mount="))
        return ck_mounts_target(value + 1);
    if (g_str_has_prefix(option, "--engine-arg="))
        return g_strdup(option);
    if (g_str_has_prefix(option, "--env="))
        value += 1 + strcspn(value + 1, "=");
    return g_strndup(option, (size_t)(value - option));
}

static bool sets_the_same(const GPtrArray *options, const char *option)
{
    g_autofree char *subject = subject_of(option);
    for (guint i = 0; i < options->len; i++) {
        g_autofree char *other = subject_of(options->pdata[i]);
        if (g_str_equal(other, subject))
            return true;
    }
    return false;
}

void ck_spec_inherit(CkSpec *spec, const CkContainer *container)
{
    if (container->maker != CK_MADE_BY_CK && !ck_options_value(spec->options, "image"))
        g_ptr_array_add(spec->options, g_strconcat("--image=", container->image, NULL));
    /* Before the new ones, so that the engine lets those win. */
    for (guint i = container->options->len; i-- > 0;)
        if (!sets_the_same(spec->options, container->options->pdata[i]))
            g_ptr_array_insert(spec->options, 0, g_strdup(container->options->pdata[i]));
}

static bool is_same_image(const char *wanted, const char *actual)
{
    /* Podman reports the full name, with the registry and tag that it filled in. */
    g_autofree char *tagged = g_strconcat("/", wanted, ":latest", NULL);
    g_autofree char *whole = g_strconcat("/", wanted, NULL);
    g_autofree char *rooted = g_strconcat("/", actual, NULL);
    return g_str_has_suffix(rooted, whole) || g_str_has_suffix(rooted, tagged);
}

static bool has_option(const CkContainer *container, const char *word)
{
    if (g_str_equal(word, "--gpus=all") && !ck_options_value(container->options, "gpus"))
        return true;
    if (container->maker != CK_MADE_BY_CK && g_str_has_prefix(word, "--image="))
        return is_same_image(word + strlen("--image="), container->image);
    return ck_strings_contain(container->options, word);
}

static GPtrArray *missing_options(const CkSpec *spec, const CkContainer *container)
{
    GPtrArray *missing = ck_strings_new();
    for (guint i = 0; i < spec->options->len; i++)
        if (!has_option(container, spec->options->pdata[i]))
            g_ptr_array_add(missing, g_strdup(spec->options->pdata[i]));
    return missing;
}

char *ck_spec_recreate_command(const CkSpec *spec, const CkContainer *container, const char *extra)
{
    g_autoptr(CkProc) start = ck_proc_new("ck", "start", "--recreate", extra, NULL);
    g_autoptr(GPtrArray) missing = missing_options(spec, container);
    ck_proc_add_all(start, missing);
    if (spec->name || spec->preferred)
        ck_proc_add(start, container->name, NULL);
    return ck_proc_to_shell(start);
}

char *ck_spec_difference(const CkSpec *spec, const CkContainer *container)
{
    g_autoptr(GPtrArray) missing = missing_options(spec, container);
    if (missing->len == 0 || container->maker == CK_MADE_BY_OTHERS)
        return NULL;
    const char *image = ck_options_value(container->options, "image");
    g_autofree char *wanted = ck_shell_join(missing);
    g_autofree char *cure = ck_spec_recreate_command(spec, container, NULL);
    return g_strdup_printf("container %s was made from %s, without %s\nTo make it anew: %s",
                           container->name, image ? image : container->image, wanted, cure);
}
