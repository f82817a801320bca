/* What a run starts for itself: one task, or the job that carries on a detached run. Jobs in the
 * queue call this with the options of the ck that submitted them. */
#include "base/message.h"
#include "base/text.h"
#include "cmd/table.h"
#include "cmd/tune/tune.h"
#include "tune/run/attempt.h"
#include "tune/run/batches.h"
#include "tune/run/cluster.h"
#include "tune/run/tuner.h"

/* The ck that submitted the follower may not have exited yet. */
enum {
    FOLLOWER_WAIT_SECONDS = 60
};

static bool follow(const CkTuneRun *run, GError **error)
{
    g_auto(CkFd) lock = -1;
    if (!ck_tune_run_lock(run, FOLLOWER_WAIT_SECONDS, &lock, error) ||
        !ck_tune_run_check_going(run, error))
        return false;
    g_autoptr(CkRunOptions) options = ck_run_options_load(run, error);
    if (!options || !options->slurm || ck_tune_run_marked(run, CK_MARK_MERGED))
        return options != NULL;
    g_autoptr(CkRunProgress) progress = ck_run_progress_new(run);
    bool detach = true;
    return ck_cluster_drive(progress, options, &detach, ck_tune_status_show, error) &&
           (detach || ck_tune_run_conclude(progress, options, false, error));
}

static bool find_task(const CkArgs *args, const CkTuneRun *run, guint *task, unsigned *batch,
                      GError **error)
{
    int64_t index = -1;
    int64_t number = 0;
    int64_t element = 0;
    if (!ck_args_int(args, "task", 0, run->tasks->len - 1, &index, error) ||
        !ck_args_int(args, "batch", 1, G_MAXINT, &number, error))
        return false;
    *task = (guint)index;
    *batch = (unsigned)number;
    if (!*batch)
        return index >= 0 || ck_fail(error, CK_ERROR_USAGE, "give --task, --batch or --follow");
    const char *variable = "SLURM_ARRAY_TASK_ID";
    return ck_parse_int(ck_getenv(variable) ?: "0", variable, 0, G_MAXINT, &element, error) &&
           ck_batch_find_task(run, *batch, (unsigned)element, task, error);
}

static bool run_task(CkContext *context, GError **error)
{
    g_autoptr(CkTuneRun) run = ck_tune_run_open(ck_args_operand(context->args, 0), error);
    if (!run)
        return false;
    const char *id = ck_args_value(context->args, "run");
    if (id && !ck_strings_contain(run->ids, id))
        return ck_fail(error, CK_ERROR_FAILED,
                       "this job belongs to an earlier run in %s, which was moved or removed",
                       run->dir);
    if (ck_args_has(context->args, "follow"))
        return follow(run, error);
    g_autoptr(CkRunOptions) options = ck_run_options_load(run, error);
    g_auto(CkTaskRecord) record = {0};
    guint task = 0;
    unsigned batch = 0;
    if (!options || !find_task(context->args, run, &task, &batch, error))
        return false;
    ck_tuner_look_again(options);
    if (!ck_attempt_run(run, options, task, batch, &record, error))
        return false;
    /* On this machine the driver does the talking; in a job this goes to Logs/SLURM. */
    if (batch)
        ck_note("%s: %s", ck_tune_run_task(run, task)->name,
                record.reason
                    ?: record.state == CK_TASK_DONE ? "done"
                                                    : "stopped");
    return !batch || ck_pass_status(record.state != CK_TASK_DONE, error);
}

static const CkOption options[] = {
    {.name = "run", .value = "ID", .help = "Do nothing if DIR now holds another run"},
    {.name = "task", .value = "INDEX", .help = "Run this task"},
    {.name = "batch", .value = "N", .help = "Run this array element's task"},
    {.name = "follow", .help = "Retry, submit and merge for a detached run"},
    {0},
};

const CkCommand ck_internal_tune_task = {
    .name = "tune-task",
    .operands = "DIR",
    .summary = "Do one job of a tuning run",
    .options = options,
    .flags = CK_HIDDEN,
    .run = run_task,
};
