#include "container/stop.h"
#include "base/dry_run.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/json/container.h"
#include "cli/prompt.h"
#include "cmd/container/spec_options.h"
#include "cmd/table.h"
#include "container/removal.h"
#include "container/state.h"

#include <stdio.h>

static GPtrArray *choose(const CkArgs *args, CkSpec *spec, CkFd *lock, GError **error)
{
    if (ck_args_has(args, "all"))
        return ck_stop_choose_all(spec->engine, error);
    if (ck_args_has(args, "stale"))
        return ck_stop_choose_stale(spec->engine, ck_args_has(args, "force"), error);
    return ck_stop_choose_named(spec, lock, args->operands, error);
}

/* Gives up the lock while it waits for the answer. */
static bool confirm(const CkSpec *spec, CkFd *lock, GPtrArray *containers, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < containers->len; i++)
        g_ptr_array_add(names, ((const CkContainer *)containers->pdata[i])->name);
    g_autofree char *list = ck_strings_join(names, ", ");
    g_autofree char *question = g_strdup_printf("Stop and remove %s?", list);
    bool yes = false;
    ck_fd_close(lock);
    if (!ck_confirm(question, &yes, error))
        return false;
    if (!yes) {
        ck_note("Nothing was removed");
        g_ptr_array_set_size(containers, 0);
    }
    return ck_state_lock(spec, lock, error);
}

/* One that will not go does not spare the others. */
static bool remove_all(const CkContext *context, const CkEngine *engine,
                       const GPtrArray *containers, GError **error)
{
    g_autoptr(GPtrArray) removed = g_ptr_array_new();
    int status = 0;
    for (guint i = 0; i < containers->len; i++) {
        const CkContainer *container = containers->pdata[i];
        g_autoptr(GError) failure = NULL;
        if (!ck_removal_remove(engine, container, &failure)) {
            ck_print_error(failure);
            status = ck_error_status(failure);
        } else if (ck_context_json(context)) {
            g_ptr_array_add(removed, container->name);
        } else if (!ck_dry_run()) {
            printf("%s is removed\n", container->name);
        }
    }
    if (ck_context_json(context) && !ck_dry_run())
        ck_json_print_removed(removed);
    return ck_pass_status(status, error);
}

static bool run(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    const bool many = ck_args_has(args, "all") || ck_args_has(args, "stale");
    if (!ck_args_exclusive(args, error, "all", "stale", "name", NULL))
        return false;
    if (args->operands->len > 0 && (many || ck_args_has(args, "name")))
        return ck_fail(error, CK_ERROR_USAGE, "unexpected argument '%s'", ck_args_operand(args, 0));
    g_autoptr(CkSpec) spec = ck_cmd_container_spec(context, ck_args_operand(args, 0), many, error);
    if (!spec || !ck_spec_engine(spec, error))
        return false;
    g_auto(CkFd) lock = -1;
    if (!ck_state_lock(spec, &lock, error))
        return false;
    g_autoptr(GPtrArray) containers = choose(args, spec, &lock, error);
    if (!containers)
        return false;
    for (guint i = 0; i < containers->len; i++)
        ck_removal_warn_if_busy(spec->engine, containers->pdata[i]);
    /* As in the scripts, ck-stop asks and `ck-docker stop` does not. Stale ones serve nobody. */
    const bool ask = !ck_args_has(args, "force") && !ck_args_has(args, "stale") &&
                     (many || !context->through_docker);
    if (ask && containers->len > 0 && !confirm(spec, &lock, containers, error))
        return false;
    const bool removed = remove_all(context, spec->engine, containers, error);
    ck_removal_sweep_env_files(spec);
    return removed;
}

static const CkOption options[] = {
    {"force", .help = "Do not ask", .letter = 'f'},
    {"all", .help = "All of your containers"},
    {"stale", .help = "Idle ones whose branch or checkout is gone, without asking"},
    {0},
};

const CkCommand ck_cmd_stop = {
    .name = "stop",
    .operands = "[CONTAINER...]",
    .summary = "Stop and remove this checkout's container",
    .details = "The checkout, its build and your home in the container stay.\n"
               "'ck docker stop' does not ask.\n"
               "\n"
               "Examples:\n"
               "  ck stop\n"
               "  ck stop --stale",
    .options = options,
    .flags = CK_ABOUT_CONTAINERS | CK_TAKES_NAME | CK_TAKES_JSON | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_CONTAINERS,
    .run = run,
};
