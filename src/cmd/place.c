#include "cmd/place.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "cmd/building/tree_options.h"
#include "cmd/container/inside.h"
#include "cmd/container/spec_options.h"
#include "cmd/table.h"
#include "cmd/testing/junit.h"
#include "compile_time/traced_tree.h"
#include "container/inventory.h"
#include "container/layout.h"
#include "tree/access.h"
#include "tree/toolchain.h"
#include "tree/tree.h"

/* Tells the ck inside which project is meant: it cannot see the link that this one was started by.
 */
#define ROOT_VARIABLE "CK_INSIDE_ROOT"

/* What the build tree, if the command has one, says about its place. */
typedef struct {
    char *dir;
    char *container;   /* that ck configured it in */
    bool at_workspace; /* configured under that name, as the scripts did */
} Tree;

static void clear_tree(Tree *tree)
{
    g_free(tree->dir);
    g_free(tree->container);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tree, clear_tree)

static bool read_tree(CkContext *context, Tree *tree, GError **error)
{
    const CkCommand *command = context->command;
    if (!(command->flags & CK_RUNS_IN_TREE))
        return true;
    g_autoptr(GError) failure = NULL;
    tree->dir = (command->build_dir ? command->build_dir : ck_context_build_dir)(context, &failure);
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (!tree->dir)
        return true;
    g_autoptr(GHashTable) cache = ck_cmd_tree_cache(tree->dir);
    tree->container = g_hash_table_size(cache) ? ck_tree_origin_container(tree->dir) : NULL;
    tree->at_workspace =
        g_strcmp0(g_hash_table_lookup(cache, "CMAKE_HOME_DIRECTORY"), CK_WORKSPACE) == 0 &&
        g_strcmp0(ck_context_root(context, NULL), CK_WORKSPACE) != 0;
    return true;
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
    static const char *const result_options[] = {"output", "html", "junit", NULL};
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
        if (!is_mounted(inside, value) && g_strv_contains(result_options, option->name))
            return ck_fail(error, CK_ERROR_FAILED,
                           "--%s %s is not mounted, so it would stay in container %s\n"
                           "Name a file in the checkout.",
                           option->name, value, inside->connection->name);
        if (!is_mounted(inside, value))
            ck_warn("--%s %s is not mounted, so it means the container's own, not the host's",
                    option->name, value);
    }
    const char *profiles = ck_settings_get(context->settings, CK_SETTING_WORKLOAD_DIR);
    if (profiles && !(context->command->flags & CK_RUNS_IN_TREE) && !is_mounted(inside, profiles))
        ck_warn("%s (%s) is not mounted, so it means the container's own, not the host's", profiles,
                ck_settings_origin(context->settings, CK_SETTING_WORKLOAD_DIR));
    return true;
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

static bool check_mounts(const CkContext *context, const CkInside *inside, const Tree *tree,
                         GError **error)
{
    const CkContainer *container = inside->connection->container;
    if (inside->spec->root && !inside->root)
        return ck_fail(error, CK_ERROR_FAILED,
                       "container %s is for the checkout %s, not %s\nChoose another name.",
                       container->name, container->checkout, inside->spec->root);
    if (!tree->dir)
        return true;
    g_autofree char *traced = g_strconcat(tree->dir, CK_TRACED_TREE_SUFFIX, NULL);
    return check_build_dir(inside, tree->dir, error) &&
           (context->command != &ck_cmd_build_analysis || check_build_dir(inside, traced, error));
}

/* Takes `spec`. */
static bool run_inside(CkContext *context, CkSpec *spec, const Tree *tree, GError **error)
{
    g_autoptr(CkInside) inside = ck_inside_open(context, spec, tree->at_workspace, error);
    if (!inside || !check_mounts(context, inside, tree, error) ||
        !check_paths(context, inside, error))
        return false;
    if (inside->root)
        g_ptr_array_add(inside->request->env, g_strconcat(ROOT_VARIABLE "=", inside->root, NULL));
    ck_inside_add_word(inside, "ck");
    for (guint i = 0; context->words->pdata[i]; i++)
        ck_inside_add_word(inside, context->words->pdata[i]);

    CkClientOptions options = {0};
    if (inside->root && !g_str_equal(inside->root, spec->root))
        options = (CkClientOptions){.from = inside->root, .to = spec->root};
    /* The ck inside takes --dry-run too, and can say more than we. */
    if (ck_dry_run() && inside->connection->socket >= 0)
        return ck_connection_run(inside->connection, inside->request, options, false, error);
    return ck_inside_run(inside, options, false, error);
}

static bool place_and_run(CkContext *context, GError **error)
{
    const CkCommand *command = context->command;
    const bool in_tree = command->flags & CK_RUNS_IN_TREE;
    context->root = g_strdup(ck_getenv(ROOT_VARIABLE));
    g_unsetenv(ROOT_VARIABLE);
    if (ck_getenv(CK_INSIDE_VARIABLE) || (command->flags & CK_ABOUT_CONTAINERS) ||
        (!in_tree && !context->through_docker))
        return command->run(context, error);

    const bool asked = context->through_docker || ck_args_has(context->args, "name");
    if (in_tree && ck_args_has(context->args, "native"))
        return asked ? ck_fail(error, CK_ERROR_USAGE, "--native does not go with %s",
                               context->through_docker ? "'ck docker'" : "--name")
                     : command->run(context, error);

    g_auto(Tree) tree = {0};
    if (!read_tree(context, &tree, error))
        return false;
    g_autofree char *closed = tree.at_workspace ? ck_cmd_tree_access_problem(tree.dir) : NULL;
    if (closed)
        ck_warn("%s", closed);
    const bool belongs_there = tree.container || tree.at_workspace;
    const bool host_cannot = tree.dir && !asked && !belongs_there &&
                             !ck_tree_is_configured(tree.dir) && !ck_toolchain_has_gpu_compiler();
    if (!asked && !belongs_there && !host_cannot)
        return command->run(context, error);

    g_autoptr(CkSpec) spec = ck_cmd_container_spec(context, NULL, false, error);
    if (!spec)
        return false;
    if (tree.dir) {
        g_free(spec->build_dir);
        spec->build_dir = g_strdup(tree.dir);
    }
    spec->preferred = asked ? NULL : tree.container;
    /* Cleaning is not worth starting a container for. */
    const bool cleaning = command == &ck_cmd_clean && !context->through_docker;
    if ((host_cannot || cleaning) && !has_container(spec, cleaning))
        return command->run(context, error);
    if (host_cannot)
        ck_note("No GPU compiler on this machine, so this runs in the container");
    return run_inside(context, g_steal_pointer(&spec), &tree, error);
}

/* The report is seen to here, since the command may never run: a container can fail to start. */
bool ck_place_and_run(CkContext *context, GError **error)
{
    if (!ck_test_junit_discard(context, error))
        return false;
    if (place_and_run(context, error))
        return true;
    ck_test_junit_ensure(context, *error);
    return false;
}
