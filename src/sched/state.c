#include "sched/state.h"

double ck_sched_clock(void)
{
    return (double)g_get_monotonic_time() / G_TIME_SPAN_SECOND;
}

CkRoom ck_sched_room(const CkSched *sched)
{
    return (CkRoom){sched->setup.jobs, MIN(sched->setup.budget.bytes, sched->ceiling), sched->now};
}

unsigned ck_sched_count(const CkSched *sched, CkJobState state)
{
    unsigned count = 0;
    for (guint i = 0; i < sched->jobs->len; i++)
        count += ((const CkJob *)sched->jobs->pdata[i])->demand.state == state;
    return count;
}
