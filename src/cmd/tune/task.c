/* What a tuning starts for itself: one task, or the job that carries on a detached tuning. Jobs in
 * the queue call this with the options of the ck that submitted them. */
#include "base/message.h"
#include "base/text.h"
#include "cmd/table.h"
#include "cmd/tune/tune.h"
#include "tune/run/attempt.h"
#include "tune/run/batches.h"
#include "tune/run/cluster.h"
#include "tune/run/drive.h"

static bool continue_tuning(const CkTuning *tuning, GError **error)
{
    g_auto(CkFd) lock = -1;
    g_autoptr(CkTuningOptions) options = NULL;
    if (!ck_tuning_take_up(tuning, &lock, &options, error))
        return false;
    if (!options)
        return true;
    g_autoptr(CkTuningProgress) progress = ck_tuning_progress_new(tuning);
    bool detach = true;
    if (!ck_cluster_drive(progress, options, &detach, ck_tune_status_show, error))
        return false;
    return detach || ck_tune_conclude(progress, options, false, error);
}

static bool find_task(const CkArgs *args, const CkTuning *tuning, guint *task, unsigned *batch,
                      GError **error)
{
    int64_t index = -1;
    int64_t number = 0;
    int64_t element = 0;
    if (!ck_args_int(args, "task", 0, tuning->tasks->len - 1, &index, error) ||
        !ck_args_int(args, "batch", 1, G_MAXINT, &number, error))
        return false;
    *task = (guint)index;
    *batch = (unsigned)number;
    if (!*batch)
        return index >= 0 || ck_fail(error, CK_ERROR_USAGE, "give --task, --batch or --follow");
    const char *variable = "SLURM_ARRAY_TASK_ID";
    return ck_parse_int(ck_getenv(variable) ?: "0", variable, 0, G_MAXINT, &element, error) &&
           ck_batch_find_task(tuning, *batch, (unsigned)element, task, error);
}

static bool run_task(CkContext *context, GError **error)
{
    const char *dir = ck_args_operand(context->args, 0);
    const bool continues = ck_args_has(context->args, "follow");
    g_autoptr(CkTuning) tuning =
        continues ? ck_tuning_open(dir, error) : ck_tuning_open_briefly(dir, error);
    if (!tuning)
        return false;
    const char *id = ck_args_value(context->args, "run");
    if (id && !ck_strings_contain(tuning->ids, id))
        return ck_fail(error, CK_ERROR_FAILED,
                       "this job belongs to an earlier run in %s, which was moved or removed",
                       tuning->dir);
    if (continues)
        return continue_tuning(tuning, error);
    g_autoptr(CkTuningOptions) options = ck_tuning_options_load(tuning, error);
    g_auto(CkTaskRecord) record = {0};
    guint task = 0;
    unsigned batch = 0;
    if (!options || !find_task(context->args, tuning, &task, &batch, error))
        return false;
    ck_tuning_name_task(tuning, task);
    if (!ck_attempt_run(tuning, options, task, batch, &record, error))
        return false;
    /* On this machine the driver does the talking; in a job this goes to Logs/SLURM. */
    if (batch)
        ck_note("%s: %s", ck_tuning_task(tuning, task)->name,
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
