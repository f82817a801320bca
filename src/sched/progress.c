/* How far a build has come. */
#include "sched/state.h"

static int ran_longer(gconstpointer a, gconstpointer b)
{
    const double first = ((const CkJobCost *)a)->seconds;
    const double second = ((const CkJobCost *)b)->seconds;
    return (first < second) - (first > second);
}

void ck_sched_progress(const CkSched *sched, CkSchedProgress *progress, GArray *running)
{
    unsigned lent = 0;
    for (guint i = 0; i < sched->jobs->len; i++) {
        const CkJob *job = sched->jobs->pdata[i];
        const CkJobCost cost = {job->name, job->output, sched->now - job->demand.started,
                                job->demand.size};
        if (job->demand.state == CK_JOB_RUNNING)
            g_array_append_val(running, cost);
        lent += job->demand.extra_cores;
    }
    g_array_sort(running, ran_longer);
    *progress = (CkSchedProgress){
        .done = sched->counts.done,
        .total = sched->counts.total,
        .waiting_for_memory =
            running->len + lent < sched->setup.jobs ? ck_sched_count(sched, CK_JOB_WAITING) : 0,
        .memory_used = sched->used.resident,
        .memory_budget = sched->setup.budget.bytes,
        .running = running,
    };
}
