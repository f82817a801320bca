#include "bench/runner.h"
#include "cli/context.h"

static bool run(CkContext *context G_GNUC_UNUSED, GError **error)
{
    return ck_runner_serve(error);
}

const CkCommand ck_internal_bench_runner = {
    .name = CK_RUNNER_COMMAND,
    .summary = "Start and time the runs that ck bench asks for",
    .flags = CK_HIDDEN,
    .run = run,
};
