#include "cmd/table.h"
#include "sched/launcher.h"

static bool run_launch(CkContext *context, GError **error)
{
    const GPtrArray *operands = context->args->operands;
    g_autofree const char **arguments = g_new0(const char *, operands->len + 1);
    for (guint i = 0; i < operands->len; i++)
        arguments[i] = operands->pdata[i];
    return ck_sched_run_launcher(arguments, error);
}

const CkCommand ck_internal_launch = {
    .name = "launch",
    .operands = "[COMMAND [ARG...]]",
    .summary = "Run a command once the build has memory for it",
    .flags = CK_HIDDEN,
    .options_end_after = 1,
    .run = run_launch,
};
