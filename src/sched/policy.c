#include "sched/policy.h"

#include <math.h>

/* The memory promised to the first job that had to wait. */
typedef struct {
    double time;    /* when enough running jobs will have ended */
    uint64_t spare; /* what will be left over then */
} Promise;

static uint64_t whole_need(const CkDemand *job)
{
    return job->need * (1 + job->extra_passes);
}

/* Peaks vary a little from run to run. */
static bool is_as_known(const CkDemand *job)
{
    return job->need_is_known && job->size <= whole_need(job) + whole_need(job) / 16;
}

/* What is set aside for a job: one that is not known may be far from its peak. */
static uint64_t claim(const CkDemand *job)
{
    return MAX(whole_need(job), is_as_known(job) ? job->size : job->size + job->size / 4);
}

static uint64_t forecast(const CkDemand *job)
{
    const uint64_t grown = job->size + job->growth;
    return is_as_known(job) ? MIN(grown, claim(job)) : grown;
}

static double expected_end(const CkDemand *job)
{
    return job->expected_seconds > 0 ? job->started + job->expected_seconds : INFINITY;
}

static int ends_sooner(gconstpointer a, gconstpointer b)
{
    const CkDemand *first = *(CkDemand *const *)a;
    const CkDemand *second = *(CkDemand *const *)b;
    if (expected_end(first) != expected_end(second))
        return expected_end(first) < expected_end(second) ? -1 : 1;
    return (first->started > second->started) - (first->started < second->started);
}

static int needs_more(gconstpointer a, gconstpointer b)
{
    const CkDemand *first = *(CkDemand *const *)a;
    const CkDemand *second = *(CkDemand *const *)b;
    return (first->need < second->need) - (first->need > second->need);
}

static Promise promise_room(const CkDemand *job, GPtrArray *running, uint64_t claimed,
                            const CkRoom *room)
{
    g_ptr_array_sort(running, ends_sooner);
    Promise promise = {.time = room->now};
    for (guint i = 0; i < running->len && claimed + claim(job) > room->budget; i++) {
        claimed -= claim(running->pdata[i]);
        const double end = expected_end(running->pdata[i]);
        if (isfinite(end))
            promise.time = MAX(promise.time, end);
    }
    promise.spare = room->budget - MIN(room->budget, claimed + claim(job));
    return promise;
}

static bool may_pass(Promise *promise, const CkDemand *job, double now)
{
    if (job->expected_seconds > 0 && now + job->expected_seconds <= promise->time)
        return true;
    if (claim(job) > promise->spare)
        return false;
    promise->spare -= claim(job);
    return true;
}

GPtrArray *ck_sched_policy_admit(const GPtrArray *demands, const CkRoom *room)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    uint64_t claimed = 0;
    unsigned lent = 0;
    for (guint i = 0; i < demands->len; i++) {
        CkDemand *job = demands->pdata[i];
        lent += job->extra_cores;
        g_ptr_array_add(job->state == CK_JOB_WAITING ? waiting : running, job);
        claimed += job->state == CK_JOB_WAITING ? 0 : claim(job);
    }
    g_ptr_array_sort(waiting, needs_more);

    GPtrArray *admitted = g_ptr_array_new();
    Promise promise = {0};
    bool promised = false;
    for (guint i = 0; i < waiting->len && running->len + lent < room->jobs; i++) {
        CkDemand *job = waiting->pdata[i];
        const bool fits =
            (running->len == 0 && !room->is_shared) || claimed + claim(job) <= room->budget;
        if (!fits && !promised) {
            promise = promise_room(job, running, claimed, room);
            promised = true;
        }
        if (!fits || (promised && !may_pass(&promise, job, room->now)))
            continue;
        job->state = CK_JOB_RUNNING;
        job->started = room->now;
        claimed += claim(job);
        g_ptr_array_add(running, job);
        g_ptr_array_add(admitted, job);
    }
    return admitted;
}

unsigned ck_sched_policy_lend(const GPtrArray *demands, CkDemand *job, unsigned wanted,
                              const CkRoom *room)
{
    unsigned cores = 0;
    uint64_t claimed = 0;
    for (guint i = 0; i < demands->len; i++) {
        const CkDemand *other = demands->pdata[i];
        if (other->state != CK_JOB_RUNNING)
            return 0;
        cores += 1 + other->extra_cores;
        claimed += claim(other);
    }
    const uint64_t each = MAX(claim(job) / (1 + job->extra_passes), 1);
    const uint64_t fitting = (room->budget - MIN(room->budget, claimed)) / each;
    const unsigned idle = room->jobs - MIN(room->jobs, cores);
    const unsigned lent = (unsigned)MIN(MIN(wanted, idle), fitting);
    job->extra_cores += lent;
    job->extra_passes += lent;
    return lent;
}

/* Killing a job that has barely begun frees nothing, and still has its price. What a job frees
 * beyond the `wanted` bytes is no gain. */
static double loss_per_byte(const CkDemand *job, uint64_t wanted, double now)
{
    return (now - job->started + 0.1) / (double)(MIN(forecast(job), wanted) + 1);
}

CkDemand *ck_sched_policy_victim(const GPtrArray *demands, const CkRoom *room)
{
    uint64_t total = 0;
    const CkDemand *oldest = NULL;
    for (guint i = 0; i < demands->len; i++) {
        const CkDemand *job = demands->pdata[i];
        if (job->state != CK_JOB_TERMINATING)
            total += forecast(job);
        if (job->state == CK_JOB_RUNNING && (!oldest || job->started < oldest->started))
            oldest = job;
    }
    if (total <= room->budget)
        return NULL;
    const uint64_t wanted = total - room->budget + room->budget / 64;
    CkDemand *victim = NULL;
    for (guint i = 0; i < demands->len; i++) {
        CkDemand *job = demands->pdata[i];
        const bool is_spared = job == oldest && job->extra_passes == 0;
        if (job->state == CK_JOB_RUNNING && job->restartable && !is_spared &&
            (!victim ||
             loss_per_byte(job, wanted, room->now) < loss_per_byte(victim, wanted, room->now)))
            victim = job;
    }
    return victim;
}

GPtrArray *ck_sched_policy_outgrown(const GPtrArray *demands, const CkRoom *room)
{
    uint64_t claimed = 0;
    const CkDemand *oldest = NULL;
    for (guint i = 0; i < demands->len; i++) {
        const CkDemand *job = demands->pdata[i];
        if (job->state != CK_JOB_RUNNING)
            continue;
        claimed += MAX(claim(job), forecast(job));
        if (!oldest || job->started < oldest->started)
            oldest = job;
    }
    GPtrArray *outgrown = g_ptr_array_new();
    for (guint i = 0; claimed > room->budget && i < demands->len; i++) {
        CkDemand *job = demands->pdata[i];
        const bool can_pause = job->state == CK_JOB_RUNNING && !job->restartable && job != oldest;
        if (can_pause && job->size > job->need + job->need / 16)
            g_ptr_array_add(outgrown, job);
    }
    return outgrown;
}
