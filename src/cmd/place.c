#include "cmd/place.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "cmd/container/spec_options.h"
#include "container/entrypoint.h"
#include "container/inside.h"
#include "container/inventory.h"
#include "container/layout.h"
#include "container/naming.h"
#include "container/results.h"
#include "container/root_only.h"
#include "tree/access.h"
#include "tree/origin.h"
#include "tree/toolchain.h"

/* Tells the ck inside which project is meant: it cannot see the link that this one was started by.
 */
#define ROOT_VARIABLE "CK_INSIDE_ROOT"

/* The scripts' containers know the checkout only as /workspace. */
static bool needs_workspace(const CkTree *tree)
{
    return tree && ck_tree_is_at_workspace(tree) && g_strcmp0(tree->root, CK_WORKSPACE) != 0;
}

static bool has_container(CkSpec *spec, bool running)
{
    if (ck_connection_is_quick(spec))
        return true;
    g_autoptr(CkContainer) container = NULL;
    return ck_inventory_look_up(spec, &container, NULL, NULL) && container &&
           (container->running || !running) && g_strcmp0(container->checkout, spec->root) == 0;
}

static bool is_mounted(const CkInside *inside, const char *path)
{
    g_autofree char *real = ck_path_resolve(path, NULL);
    g_autofree char *mounted = ck_inside_path(inside, real);
    return mounted != NULL;
}

/* Results that a command wrote to an unmounted path would stay behind in the container. */
static bool check_paths(const CkContext *context, const CkInside *inside, GError **error)
{
    for (guint i = 0; i < context->args->options->len; i++) {
        const CkOption *option = context->args->options->pdata[i];
        const char *value = ck_args_value(context->args, option->name);
        if (!value ||
            (option->completes != CK_COMPLETE_FILES && option->completes != CK_COMPLETE_FOLDERS))
            continue;
        if (!g_path_is_absolute(value) && !is_mounted(inside, "."))
            return ck_fail(error, CK_ERROR_FAILED,
                           "--%s %s starts from a directory that is not mounted in container %s\n"
                           "Run this in the checkout, or give the whole path.",
                           option->name, value, inside->connection->name);
        if (!is_mounted(inside, value) && option->is_result)
            return ck_fail(error, CK_ERROR_FAILED,
                           "--%s %s is not mounted, so it would stay in container %s\n"
                           "Name a file in the checkout.",
                           option->name, value, inside->connection->name);
        if (!is_mounted(inside, value))
            ck_warn("--%s %s is not mounted, so it means the container's own, not the host's",
                    option->name, value);
    }
    return true;
}

static bool check_profiles(const CkContext *context, const CkInside *inside, GError **error)
{
    const char *named = ck_settings_get(context->settings, CK_SETTING_WORKLOAD_DIR);
    const char *dir = named ? named : inside->spec->build_dir;
    if (!(context->command->flags & CK_USES_SAVED_PROFILES) || !dir || is_mounted(inside, dir))
        return true;
    const char *origin = named ? ck_settings_origin(context->settings, CK_SETTING_WORKLOAD_DIR)
                               : "the build directory";
    if (!(context->command->flags & CK_RUNS_PROGRAMS)) {
        ck_warn("%s (%s) is not mounted, so it means the container's own, not the host's", dir,
                origin);
        return true;
    }
    g_autofree char *mount = g_strconcat("--mount=", dir, NULL);
    g_autofree char *cure =
        ck_spec_recreate_command(inside->spec, inside->connection->container, mount);
    return ck_fail(error, CK_ERROR_FAILED,
                   "%s (%s) is not mounted, so the profile would stay in container %s\n"
                   "To add it: %s",
                   dir, origin, inside->connection->name, cure);
}

static bool check_build_dir(const CkInside *inside, const char *dir, GError **error)
{
    if (is_mounted(inside, dir))
        return true;
    const CkContainer *container = inside->connection->container;
    g_autofree char *mount = g_strconcat("--mount=", dir, NULL);
    g_autofree char *cure = ck_spec_recreate_command(inside->spec, container, mount);
    g_autofree char *quoted = ck_shell_quote(dir);
    return ck_fail(error, CK_ERROR_FAILED,
                   "the build directory %s is not mounted in container %s\n"
                   "To add it: mkdir -p %s && %s",
                   dir, container->name, quoted, cure);
}

static bool check_mounts(const CkContext *context, const CkInside *inside, const CkTree *tree,
                         GError **error)
{
    if (!ck_inside_check_checkout(inside, error))
        return false;
    if (!tree)
        return true;
    g_autofree char *second = g_strconcat(tree->dir, context->command->second_tree_suffix, NULL);
    return check_build_dir(inside, tree->dir, error) && check_build_dir(inside, second, error);
}

/* Whether it tests or measures, which in another environment than the user's would mislead. */
static bool gives_verdict(const CkContext *context)
{
    for (const CkOption *option = context->command->options; option && option->name; option++)
        if (g_str_equal(option->name, "baseline"))
            return true;
    return context->command->flags & CK_RUNS_PROGRAMS;
}

static bool check_entrypoint(const CkContext *context, GError **error)
{
    g_autofree char *found = ck_entrypoint_problem();
    g_autofree char *problem = ck_naming_aim_advice(found, ck_getenv(CK_INSIDE_VARIABLE));
    if (problem && gives_verdict(context))
        return ck_fail(error, CK_ERROR_FAILED, "%s", problem);
    if (problem)
        ck_warn("%s", problem);
    return true;
}

static bool run_inside(CkContext *context, CkSpec *spec, const CkTree *tree, GError **error)
{
    g_autoptr(CkInside) inside = ck_inside_open(spec, needs_workspace(tree), error);
    if (!inside || !check_mounts(context, inside, tree, error) ||
        !check_paths(context, inside, error) || !check_profiles(context, inside, error))
        return false;
    inside->host_paths = true;
    if (inside->root)
        g_ptr_array_add(inside->request->env, g_strconcat(ROOT_VARIABLE "=", inside->root, NULL));
    ck_inside_add_argument(inside, "ck");
    for (guint i = 0; context->arguments->pdata[i]; i++)
        ck_inside_add_argument(inside, context->arguments->pdata[i]);
    const bool runs_programs = context->command->flags & CK_RUNS_PROGRAMS;
    if (runs_programs && !ck_results_check(inside, error))
        return false;
    if (!gives_verdict(context))
        ck_inside_warn_of_options(inside);
    else if (!ck_inside_check_options(inside, error))
        return false;

    CkClientOptions options = {0};
    if (inside->root && !g_str_equal(inside->root, spec->root))
        options = (CkClientOptions){.from = inside->root, .to = spec->root};
    /* The ck inside takes --dry-run too, and can say more than we. */
    if (ck_dry_run() && inside->connection->socket >= 0)
        return ck_connection_run(inside->connection, inside->request, options, false, error);
    return ck_inside_run(inside, options, false, error);
}

/* `tree` may be NULL. */
static bool run_where_tree_lives(CkContext *context, const CkTree *tree, bool asked, GError **error)
{
    const CkCommand *command = context->command;
    const bool has_cache = tree && g_hash_table_size(tree->cache) > 0;
    g_autofree char *container = has_cache ? ck_tree_origin_container(tree) : NULL;
    const bool belongs_inside = asked || container || needs_workspace(tree);
    const bool host_cannot =
        tree && !belongs_inside && !ck_tree_is_configured(tree) && !ck_toolchain_has_gpu_compiler();
    if (!belongs_inside && !host_cannot)
        return command->run(context, error);

    g_autoptr(CkSpec) spec = ck_cmd_container_spec(context, NULL, false, error);
    if (!spec)
        return false;
    if (tree)
        ck_cmd_container_use_tree(spec, tree);
    spec->preferred = asked ? NULL : container;
    g_autofree char *image = has_cache ? ck_tree_origin_image(tree) : NULL;
    spec->tree_image = image;
    const bool only_running = (command->flags & CK_STARTS_NO_CONTAINER) && !context->through_docker;
    if ((host_cannot || only_running) && !has_container(spec, only_running))
        return command->run(context, error);
    if (host_cannot)
        ck_note("No GPU compiler on this machine, so this runs in the container");
    return run_inside(context, spec, tree, error);
}

static bool place_and_run(CkContext *context, GError **error)
{
    const CkCommand *command = context->command;
    const bool in_tree = command->flags & CK_RUNS_IN_TREE;
    context->root = g_strdup(ck_getenv(ROOT_VARIABLE));
    g_unsetenv(ROOT_VARIABLE);
    if (ck_getenv(CK_INSIDE_VARIABLE) && in_tree && !check_entrypoint(context, error))
        return false;
    if (ck_getenv(CK_INSIDE_VARIABLE) || (command->flags & CK_ABOUT_CONTAINERS) ||
        (!in_tree && !context->through_docker))
        return command->run(context, error);

    const bool asked = context->through_docker || ck_args_has(context->args, "name");
    if (in_tree && ck_args_has(context->args, "native"))
        return asked ? ck_fail(error, CK_ERROR_USAGE, "--native does not go with %s",
                               context->through_docker ? "'ck docker'" : "--name")
                     : command->run(context, error);

    const CkTree *tree = NULL;
    const bool needs_tree = in_tree && (!command->needs_tree || command->needs_tree(context));
    if (needs_tree && !(tree = ck_context_tree(context, error)))
        return false;
    if (run_where_tree_lives(context, tree, asked, error))
        return true;
    /* The scripts built as root, so their trees are often closed to the user. */
    g_autofree char *closed = needs_workspace(tree) ? ck_tree_access_problem(tree->dir) : NULL;
    if (closed)
        ck_warn("%s", closed);
    return false;
}

static void explain_root_only_tools(GError **error)
{
    static const char *const tools[] = {"cmake", "ninja", "ctest", "hipcc", "nvcc"};
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        g_autofree char *cause =
            strstr((*error)->message, tools[i]) ? ck_root_only_explain(tools[i]) : NULL;
        if (cause) {
            ck_error_hint(error, "%s", cause);
            return;
        }
    }
}

bool ck_place_and_run(CkContext *context, GError **error)
{
    const CkCommand *command = context->command;
    if (command->before_placing && !command->before_placing(context, error))
        return false;
    if (place_and_run(context, error))
        return true;
    if (ck_getenv(CK_INSIDE_VARIABLE))
        explain_root_only_tools(error);
    if (command->after_failure)
        command->after_failure(context, *error);
    return false;
}
