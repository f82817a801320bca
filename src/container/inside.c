#include "container/inside.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "container/devices.h"
#include "container/inventory.h"
#include "container/layout.h"
#include "container/variables.h"

#include <unistd.h>

char *ck_inside_path(const CkInside *inside, const char *host_path)
{
    const CkContainer *container = inside->connection->container;
    const char *below = inside->root ? ck_path_below(host_path, inside->spec->root) : NULL;
    if (below)
        return g_build_filename(inside->root, below, NULL);
    return container ? ck_container_inside_path(container, host_path) : g_strdup(host_path);
}

/* Another name for a path that would not work inside as it is, or NULL. Unless it is known to be
 * the host's, one that is mounted under another name may be the container's own. */
static char *rename_path(const CkInside *inside, const char *path, bool is_hosts)
{
    if (inside->root && ck_path_below(path, inside->spec->root))
        return g_str_equal(inside->root, inside->spec->root) ? NULL : ck_inside_path(inside, path);
    g_autofree char *mounted = ck_inside_path(inside, path);
    if (mounted)
        return is_hosts ? g_steal_pointer(&mounted) : NULL;
    if (ck_path_below(path, "/dev") || ck_path_below(path, "/proc"))
        return NULL;
    /* It may lead to a mount through a link that the container lacks, as "$PWD" often does. */
    g_autofree char *real = ck_path_resolve(path, NULL);
    return ck_inside_path(inside, real);
}

const char *ck_inside_find_path(const char *argument)
{
    const char *equals = *argument == '/' ? NULL : strchr(argument, '=');
    const char *path = equals ? equals + 1 : argument;
    /* GoogleTest puts the format first. */
    if (equals && (g_str_has_prefix(path, "xml:") || g_str_has_prefix(path, "json:")))
        return strchr(path, ':') + 1;
    return path;
}

static char *translate(const CkInside *inside, const char *argument, bool is_hosts)
{
    const char *path = ck_inside_find_path(argument);
    g_autofree char *renamed = *path == '/' ? rename_path(inside, path, is_hosts) : NULL;
    return g_strdup_printf("%.*s%s", (int)(path - argument), argument, renamed ? renamed : path);
}

/* Of each --env NAME, where the caller's value is no longer the one that the container has. */
static void pass_changed_variables(const CkContainer *container, GPtrArray *env)
{
    /* The container has its own of these, and masks are translated. */
    static const char *const kept[] = {"PATH", "HOME", "USER", "LOGNAME", NULL};
    g_autoptr(GPtrArray) given = ck_options_values(container->options, "env");
    g_autoptr(GPtrArray) seen = ck_strings_new();
    for (guint i = given->len; i-- > 0;) {
        const char *variable = given->pdata[i];
        char *name = g_strndup(variable, strcspn(variable, "="));
        const bool passes = !strchr(variable, '=') && !ck_strings_contain(seen, name) &&
                            !g_strv_contains(kept, name) &&
                            !g_str_has_suffix(name, "_VISIBLE_DEVICES");
        const char *value = passes ? g_getenv(name) : NULL;
        if (value && g_strcmp0(value, ck_container_variable(container, name)) != 0)
            ck_strings_addf(env, "%s=%s", name, value);
        g_ptr_array_add(seen, name);
    }
}

static void fill_environment(const CkInside *inside)
{
    if (inside->connection->container)
        pass_changed_variables(inside->connection->container, inside->request->env);
    g_autoptr(GPtrArray) variables = ck_strings_new();
    ck_settings_export(inside->spec->settings, variables);
    const guint settings = variables->len;
    for (char **variable = environ; *variable; variable++) {
        const size_t name_length = strcspn(*variable, "=") + 1;
        bool exported = false;
        for (guint i = 0; i < settings; i++)
            exported = exported || strncmp(variables->pdata[i], *variable, name_length) == 0;
        if (!exported)
            g_ptr_array_add(variables, g_strdup(*variable));
    }
    GPtrArray *env = inside->request->env;
    for (guint i = 0; i < variables->len; i++)
        if (ck_variables_is_forwarded(variables->pdata[i]))
            g_ptr_array_add(env, translate(inside, variables->pdata[i], true));
    g_ptr_array_add(env, g_strconcat(CK_INSIDE_VARIABLE "=", inside->connection->name, NULL));
    const CkContainer *container = inside->connection->container;
    if (!container)
        return;
    const char *image = ck_options_value(container->options, "image");
    if (image)
        g_ptr_array_add(env, g_strconcat(CK_IMAGE_VARIABLE "=", image, NULL));
    if (image && container->image_id)
        g_ptr_array_add(env, g_strconcat(CK_IMAGE_ID_VARIABLE "=", container->image_id, NULL));
    ck_devices_translate_masks(container->gpus, env);
}

/* The caller's directory where it is mounted, else the container's checkout. */
static char *choose_directory(const CkInside *inside)
{
    const CkContainer *container = inside->connection->container;
    g_autofree char *here = ck_path_resolve(".", NULL);
    char *dir = ck_inside_path(inside, here);
    if (dir || inside->root)
        return dir ? dir : g_strdup(inside->root);
    const char *checkout = container ? container->checkout : NULL;
    return checkout ? ck_container_inside_path(container, checkout) : NULL;
}

CkInside *ck_inside_open(CkSpec *spec, bool at_workspace, GError **error)
{
    g_autoptr(CkInside) inside = g_new(CkInside, 1);
    *inside = (CkInside){.spec = spec, .request = ck_request_new()};
    inside->connection = ck_connection_open(spec, error);
    if (!inside->connection)
        return NULL;
    const CkContainer *container = inside->connection->container;
    if (spec->root)
        inside->root =
            container ? ck_container_inside_path(container, spec->root) : g_strdup(spec->root);
    if (at_workspace && (!container || g_strcmp0(container->checkout, spec->root) == 0)) {
        g_free(inside->root);
        inside->root = g_strdup(CK_WORKSPACE);
    }
    inside->request->dir = choose_directory(inside);
    fill_environment(inside);
    return g_steal_pointer(&inside);
}

void ck_inside_free(CkInside *inside)
{
    g_clear_pointer(&inside->connection, ck_connection_free);
    ck_request_free(inside->request);
    g_free(inside->root);
    g_free(inside);
}

void ck_inside_add_argument(const CkInside *inside, const char *argument)
{
    g_ptr_array_add(inside->request->argv, translate(inside, argument, inside->host_paths));
}

bool ck_inside_check_checkout(const CkInside *inside, GError **error)
{
    const CkContainer *container = inside->connection->container;
    if (!container)
        return true;
    if (inside->spec->root && (!inside->root || inside->spec->name_from_project))
        return ck_spec_check_checkout(inside->spec, container, error);
    return true;
}

bool ck_inside_check_directory(const CkInside *inside, GError **error)
{
    const CkContainer *container = inside->connection->container;
    g_autofree char *here = ck_path_resolve(".", NULL);
    g_autofree char *mounted = ck_inside_path(inside, here);
    if (mounted || !container->checkout)
        return true;
    g_autofree char *top = ck_path_find_upward(here, ".git");
    g_autofree char *home = ck_path_resolve(g_get_home_dir(), NULL);
    if (!top || ck_path_below(home, top) || ck_path_below(container->checkout, top))
        return true;
    return ck_fail(error, CK_ERROR_FAILED,
                   "container %s is for the checkout %s, not %s\n"
                   "Run this there, or give the container's directory with -w.",
                   container->name, container->checkout, top);
}

bool ck_inside_check_options(const CkInside *inside, GError **error)
{
    const CkContainer *known = inside->connection->container;
    if (!known || known->maker == CK_MADE_BY_OTHERS)
        return true;
    const CkEngine *engine = ck_spec_engine(inside->spec, error);
    g_autoptr(CkContainer) container = NULL;
    if (!engine || !ck_inventory_find_id(engine, known->id, &container, error))
        return false;
    if (!container)
        return ck_fail(error, CK_ERROR_FAILED, "container %s has just been removed", known->name);
    return ck_spec_check_current(inside->spec, container, error);
}

void ck_inside_warn_of_options(const CkInside *inside)
{
    const CkContainer *container = inside->connection->container;
    g_autofree char *difference = container ? ck_spec_difference(inside->spec, container) : NULL;
    if (difference)
        ck_warn("%s", difference);
}

bool ck_inside_run(const CkInside *inside, CkClientOptions options, bool as_root, GError **error)
{
    /* Root must leave no files of its own in the caller's home. */
    if (as_root)
        g_ptr_array_add(inside->request->env, g_strdup("HOME=/root"));
    return ck_dry_run()
               ? ck_connection_print(inside->connection, inside->request, as_root, error)
               : ck_connection_run(inside->connection, inside->request, options, as_root, error);
}

void ck_inside_add_variable(const CkInside *inside, const char *variable)
{
    GPtrArray *env = inside->request->env;
    const char *equals = strchr(variable, '=');
    if (equals && ck_dry_run()) /* It would be printed, and may be a secret. */
        g_ptr_array_add(env, g_strdup_printf("%.*s=...", (int)(equals - variable), variable));
    else if (equals)
        g_ptr_array_add(env, g_strdup(variable));
    else if (g_getenv(variable))
        g_ptr_array_add(env, g_strconcat(variable, "=", g_getenv(variable), NULL));
}

void ck_inside_change_directory(const CkInside *inside, const char *dir)
{
    g_autofree char *current = inside->request->dir;
    g_autofree char *real = g_path_is_absolute(dir) ? ck_path_resolve(dir, NULL) : NULL;
    char *mounted = real ? ck_inside_path(inside, real) : NULL;
    inside->request->dir =
        mounted ? mounted : g_canonicalize_filename(dir, current ? current : "/");
}

CkJson *ck_inside_ask(CkSpec *spec, const char *name, const char *command, GError **error)
{
    if (!ck_spec_engine(spec, error))
        return NULL;
    CkSpec named = *spec;
    named.name = name;
    named.name_from_project = false;
    g_autoptr(CkInside) inside = ck_inside_open(&named, false, error);
    if (!inside)
        return NULL;
    ck_inside_add_argument(inside, "ck");
    ck_inside_add_argument(inside, command);
    ck_inside_add_argument(inside, "--json");
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    if (!ck_inside_run(inside, (CkClientOptions){.captured = output}, false, &failure) &&
        *failure->message) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    return ck_json_parse(output->str, "its answer", error);
}

GPtrArray *ck_inside_gpus(CkSpec *spec, const char *name)
{
    g_autoptr(CkJson) json = ck_inside_ask(spec, name, "gpus", NULL);
    const CkJson *list = ck_json_get(json, "gpus");
    if (!list)
        return NULL;
    GPtrArray *gpus = ck_strings_new();
    for (size_t i = 0; i < ck_json_length(list); i++) {
        const char *target = ck_json_string(ck_json_at(list, i), "target");
        const char *model = ck_json_string(ck_json_at(list, i), "name");
        g_ptr_array_add(gpus, g_strjoin(" ", target ? target : "", model ? model : "", NULL));
    }
    return gpus;
}
