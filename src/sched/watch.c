/* The scheduler's look at the processes, many times a second when memory is short. */
#include "sched/state.h"

#include "base/signals.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

/* In seconds. */
#define SHORTEST_INTERVAL 0.01
#define LONGEST_INTERVAL 0.1
#define LOOKAHEAD_INTERVAL 0.025
#define TIME_TO_KILL 0.015
#define GRACE 0.1
#define REFRESH_INTERVAL 0.25
#define STALL 15.0
/* Bytes a second: about what one CPU can fault in. */
#define FASTEST_GROWTH 4e9

double ck_sched_look_interval(const CkSched *sched)
{
    const unsigned running = MIN(ck_sched_count(sched, CK_JOB_RUNNING), sched->cpus);
    const uint64_t budget = ck_sched_room(sched).budget;
    const double headroom = (double)(budget - MIN(budget, sched->used.resident));
    const double longest =
        sched->setup.slots > sched->setup.jobs ? LOOKAHEAD_INTERVAL : LONGEST_INTERVAL;
    const double safe = running ? headroom / (FASTEST_GROWTH * running) : longest;
    const double interval = CLAMP(safe, SHORTEST_INTERVAL, longest);
    return MAX(interval, 8 * sched->look_cost);
}

void ck_sched_reap_bare_jobs(CkSched *sched)
{
    for (guint i = sched->jobs->len; i-- > 0;) {
        const CkJob *job = sched->jobs->pdata[i];
        if (job->link >= 0 || kill(job->ninja_child, 0) == 0)
            continue;
        ck_sched_remember(sched, job, !sched->counts.failed && !ck_signals_caught());
        g_ptr_array_remove_index(sched->jobs, i);
    }
}

static void find_bare_jobs(CkSched *sched)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < sched->jobs->len; i++)
        g_hash_table_add(known, GINT_TO_POINTER(((CkJob *)sched->jobs->pdata[i])->ninja_child));
    g_autoptr(GArray) children = ck_process_children(sched->setup.ninja);
    for (guint i = 0; i < children->len; i++) {
        const pid_t child = g_array_index(children, pid_t, i);
        if (!g_hash_table_contains(known, GINT_TO_POINTER(child)) &&
            ck_job_lacks_launcher(sched->setup.ninja, child))
            g_ptr_array_add(sched->jobs, ck_job_new_bare(child, sched->setup.source_dir));
    }
}

static void measure_all(CkSched *sched)
{
    if (sched->has_sccache)
        ck_job_find_delegates(sched->jobs, sched->setup.build_dir, sched->now, &sched->delegates);
    const double horizon = ck_sched_look_interval(sched) + TIME_TO_KILL;
    CkFootprint total = {0};
    for (guint i = 0; i < sched->jobs->len; i++) {
        const CkFootprint own =
            ck_job_measure(sched->jobs->pdata[i], sched->now - sched->last_look, horizon);
        total.resident += own.resident;
        total.anonymous += own.anonymous;
    }
    if (total.resident != sched->used.resident)
        sched->last_change = sched->now;
    sched->used = total;
    CkSchedReport *report = sched->setup.report;
    report->memory_peak = MAX(report->memory_peak, total.resident);
    if (sched->now >= sched->next_refresh) {
        ck_budget_refresh(&sched->setup.budget, total.anonymous);
        sched->next_refresh = sched->now + REFRESH_INTERVAL;
    }
}

static void make_room(CkSched *sched)
{
    const CkRoom room = ck_sched_room(sched);
    for (CkJob *victim; (victim = (CkJob *)ck_sched_policy_victim(sched->jobs, &room));) {
        victim->demand.state = CK_JOB_TERMINATING;
        victim->size_at_kill = victim->demand.size;
        victim->kill_deadline = sched->now + GRACE;
        ck_job_signal(victim, SIGTERM);
    }
    for (guint i = 0; i < sched->jobs->len; i++) {
        const CkJob *job = sched->jobs->pdata[i];
        if (job->demand.state == CK_JOB_TERMINATING && sched->now > job->kill_deadline)
            ck_job_signal(job, SIGKILL);
    }
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

void ck_sched_look(CkSched *sched)
{
    const double before = cpu_seconds();
    find_bare_jobs(sched);
    measure_all(sched);
    make_room(sched);
    sched->last_look = sched->now;
    sched->look_cost = (3 * sched->look_cost + cpu_seconds() - before) / 4;
}

/* A job in ninja's console pool is never paused: it shares our process group, so we would stop too.
 */
static bool try_to_pause(CkSched *sched, const CkJob *job)
{
    const bool is_bare = !job->demand.restartable;
    if (is_bare && getpgid(job->group) != job->group)
        return false;
    if (is_bare && !ck_guard_ensure(&sched->guard, sched->setup.mark, sched->setup.tree_lock))
        return false;
    ck_job_signal(job, SIGSTOP);
    return true;
}

/* A paused job might hold a lock that the running ones wait for. */
static bool must_wake(CkSched *sched)
{
    if (sched->now < sched->last_change + STALL)
        return ck_signals_caught();
    sched->last_change = sched->now;
    return true;
}

static void hold(CkSched *sched, CkJob *job, bool has_outgrown)
{
    const bool must_wait = job->demand.state == CK_JOB_WAITING && !sched->setup.watches_only;
    if ((must_wait || has_outgrown) && !job->must_run) {
        job->paused = job->paused || try_to_pause(sched, job);
        job->must_run = !job->paused || must_wake(sched);
        if (!job->must_run)
            return;
    }
    if (job->demand.state == CK_JOB_WAITING) {
        job->demand.state = CK_JOB_RUNNING;
        job->demand.started = sched->now;
    }
    if (job->paused)
        ck_job_signal(job, SIGCONT);
    job->paused = false;
}

void ck_sched_hold_bare_jobs(CkSched *sched)
{
    const CkRoom room = ck_sched_room(sched);
    g_autoptr(GPtrArray) outgrown = ck_sched_policy_outgrown(sched->jobs, &room);
    for (guint i = 0; i < sched->jobs->len; i++) {
        CkJob *job = sched->jobs->pdata[i];
        if (job->link < 0)
            hold(sched, job, g_ptr_array_find(outgrown, job, NULL));
    }
}

/* Ninja gives each job a process group, so the terminal's own signal reaches none of them. */
void ck_sched_suspend(CkSched *sched, void (*sleep_until_continued)(void))
{
    ck_guard_ensure(&sched->guard, sched->setup.mark, sched->setup.tree_lock);
    for (guint i = 0; i < sched->jobs->len; i++)
        try_to_pause(sched, sched->jobs->pdata[i]);
    const double before = ck_sched_clock();
    sleep_until_continued();
    const double lost = ck_sched_clock() - before;
    sched->last_change += lost;
    for (guint i = 0; i < sched->jobs->len; i++) {
        CkJob *job = sched->jobs->pdata[i];
        job->demand.started += lost;
        if (!job->paused)
            ck_job_signal(job, SIGCONT);
    }
}
