#include "base/dry_run.h"
#include "base/message.h"
#include "cmd/tune/tune.h"
#include "tune/run/place.h"

static bool run_cancel(CkContext *context, GError **error)
{
    g_autoptr(CkTuning) tuning = ck_tuning_open_here(ck_args_operand(context->args, 0), error);
    if (!tuning)
        return false;
    g_autoptr(CkTuningOptions) options = ck_tuning_options_load(tuning, error);
    g_autoptr(CkTuningProgress) progress = ck_tuning_progress_new(tuning);
    if (!options || !ck_control_cancel(tuning, options, error) ||
        !ck_tuning_progress_read(progress, error))
        return false;
    const guint done = ck_tuning_progress_count(progress, CK_TASK_DONE);
    if (!ck_dry_run())
        ck_note("Nothing is running now. %u of %u tasks are done%s.", done, tuning->tasks->len,
                done < tuning->tasks->len ? "; 'ck tune run' resumes from there" : "");
    return true;
}

const CkCommand ck_tune_cancel = {
    .name = "cancel",
    .operands = "DIR",
    .summary = "Stop a run's jobs and containers, keeping what is finished",
    .details = "Examples:\n"
               "  ck tune cancel runs/sgemm",
    .flags = CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_FOLDERS,
    .run = run_cancel,
};
