/* How far a build has come, and how long it will take yet. */
#include "sched/state.h"

static int ran_longer(gconstpointer a, gconstpointer b)
{
    const double first = ((const CkJobCost *)a)->seconds;
    const double second = ((const CkJobCost *)b)->seconds;
    return (first < second) - (first > second);
}

/* Which jobs ninja has yet to start is unknown, so they count as typical ones. */
static double estimate_seconds_left(const CkSched *sched, const CkSchedProgress *progress)
{
    const double typical = ck_history_typical_seconds(sched->setup.history);
    if (typical <= 0 || progress->total == 0)
        return -1;
    const unsigned seen = progress->done + sched->jobs->len;
    double work = typical * (progress->total - MIN(progress->total, seen));
    double longest = 0;
    for (guint i = 0; i < sched->jobs->len; i++) {
        const CkDemand *job = sched->jobs->pdata[i];
        const double spent = job->state == CK_JOB_RUNNING ? sched->now - job->started : 0;
        const double left = (job->expected_seconds > 0 ? job->expected_seconds : typical) - spent;
        work += MAX(left, 0);
        longest = MAX(longest, left);
    }
    const unsigned width =
        progress->waiting_for_memory ? MAX(progress->running->len, 1) : sched->setup.jobs;
    return MAX(work / width, longest);
}

void ck_sched_progress(const CkSched *sched, CkSchedProgress *progress, GArray *running)
{
    for (guint i = 0; i < sched->jobs->len; i++) {
        const CkJob *job = sched->jobs->pdata[i];
        const CkJobCost cost = {job->name, job->output, sched->now - job->demand.started,
                                job->demand.size};
        if (job->demand.state == CK_JOB_RUNNING)
            g_array_append_val(running, cost);
    }
    g_array_sort(running, ran_longer);
    *progress = (CkSchedProgress){
        .done = sched->counts.done,
        .total = sched->counts.total,
        .waiting_for_memory =
            running->len < sched->setup.jobs ? ck_sched_count(sched, CK_JOB_WAITING) : 0,
        .memory_used = sched->used.resident,
        .memory_budget = sched->setup.budget.bytes,
        .running = running,
    };
    progress->seconds_left = estimate_seconds_left(sched, progress);
}
