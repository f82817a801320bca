#include "tune/run/progress.h"

#include "base/message.h"

#include <math.h>

CkTuningProgress *ck_tuning_progress_new(const CkTuning *tuning)
{
    CkTuningProgress *progress = g_new0(CkTuningProgress, 1);
    progress->tuning = tuning;
    progress->missing_sizes = g_array_new(FALSE, FALSE, sizeof(CkMissingSize));
    progress->tasks = g_new0(CkTaskRecord, tuning->tasks->len);
    return progress;
}

bool ck_tuning_progress_read(CkTuningProgress *progress, GError **error)
{
    for (guint i = 0; i < progress->tuning->tasks->len; i++)
        if (progress->tasks[i].state != CK_TASK_DONE &&
            !ck_task_record_read(progress->tuning, i, &progress->tasks[i], error))
            return false;
    return true;
}

void ck_tuning_progress_free(CkTuningProgress *progress)
{
    for (guint i = 0; i < progress->tuning->tasks->len; i++)
        ck_task_record_clear(&progress->tasks[i]);
    g_free(progress->tasks);
    g_free(progress->queue_reason);
    g_free(progress->hold_reason);
    g_array_unref(progress->missing_sizes);
    g_free(progress);
}

guint ck_tuning_progress_count(const CkTuningProgress *progress, CkTaskState state)
{
    guint count = 0;
    for (guint i = 0; i < progress->tuning->tasks->len; i++)
        count += progress->tasks[i].state == state;
    return count;
}

double ck_tuning_progress_task_seconds(const CkTuningProgress *progress, guint task)
{
    const CkTaskRecord *record = &progress->tasks[task];
    if (record->state != CK_TASK_RUNNING)
        return record->seconds;
    const int64_t elapsed = record->started ? g_get_real_time() - record->started : 0;
    return (double)MAX(elapsed, 0) / G_TIME_SPAN_SECOND;
}

static double seconds_per_cost(const CkTuningProgress *progress)
{
    double seconds = 0;
    double cost = 0;
    for (guint i = 0; i < progress->tuning->tasks->len; i++) {
        if (progress->tasks[i].state == CK_TASK_DONE && progress->tasks[i].seconds > 0) {
            seconds += progress->tasks[i].seconds;
            cost += ck_tuning_task(progress->tuning, i)->cost;
        }
    }
    return cost > 0 ? seconds / cost : NAN;
}

double ck_tuning_progress_seconds_left(const CkTuningProgress *progress)
{
    const guint running = ck_tuning_progress_count(progress, CK_TASK_RUNNING);
    const double rate = seconds_per_cost(progress);
    if (running == 0 || isnan(rate))
        return NAN;
    double total = 0;
    double longest = 0;
    for (guint i = 0; i < progress->tuning->tasks->len; i++) {
        const CkTaskState state = progress->tasks[i].state;
        if (state == CK_TASK_DONE || state == CK_TASK_FAILED)
            continue;
        double left = rate * ck_tuning_task(progress->tuning, i)->cost;
        if (state == CK_TASK_RUNNING)
            left -= ck_tuning_progress_task_seconds(progress, i);
        total += MAX(left, 0);
        longest = MAX(longest, left);
    }
    return MAX(total / running, longest);
}

void ck_tuning_progress_warn(const CkTuningProgress *progress, guint task, unsigned tries,
                             int64_t limit)
{
    const CkTaskRecord *record = &progress->tasks[task];
    const char *name = ck_tuning_task(progress->tuning, task)->name;
    const char *reason = record->reason ?: "no reason was recorded";
    if (record->never_started)
        return;
    if (record->repeats)
        ck_warn("%s failed, and would again: %s", name, reason);
    else
        ck_warn("%s failed on try %u of %" G_GINT64_FORMAT ": %s", name, tries, limit, reason);
}
