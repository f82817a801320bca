/* What is expected of a job, and what follows from how it ended. */
#include "sched/state.h"

#include "base/message.h"
#include "base/text.h"
#include "sched/build_log.h"
#include "sched/neighbours.h"

#include <signal.h>

enum {
    RANKED = 5,
    /* Of a file that other programs crowd out, unless they are another ck's compilers. */
    MOST_KILLS = 5,
};

/* In seconds. */
#define LEAST_PATIENCE 15.0
#define MOST_PATIENCE 120.0
#define SHARED_CHECK_INTERVAL 0.25

static uint64_t guess_need(const CkSched *sched, const CkJob *job)
{
    const uint64_t budget = ck_sched_room(sched).budget;
    /* A bare job cannot be killed if the guess proves too low. */
    if (job->is_inner_build)
        return MIN(budget, ck_sched_inner_jobs(budget, sched->setup.jobs) * CK_USUAL_JOB);
    if (!job->demand.restartable)
        return MIN(budget, job->is_bare_compiler ? CK_USUAL_JOB : CK_USUAL_COMMAND);
    const uint64_t mean = ck_history_guess(sched->setup.history, job->output);
    return mean ? mean : ck_sched_first_guess(budget, sched->setup.jobs);
}

void ck_sched_estimate(const CkSched *sched, CkJob *job)
{
    const CkHistory *history = sched->setup.history;
    const CkRecord *record = ck_history_find(history, job->output);
    CkDemand *demand = &job->demand;
    demand->need_is_known = record && record->whole && record->bytes >= job->least_need;
    demand->expected_seconds = record && record->whole ? record->seconds : 0;
    if (demand->need_is_known) {
        demand->need = record->bytes;
        return;
    }
    const uint64_t guess = guess_need(sched, job);
    const uint64_t beyond_record = record ? record->bytes + record->bytes / 2 : 0;
    demand->need = MAX(guess, beyond_record);
    demand->need = MAX(demand->need, job->least_need);
}

static CkJobCost cost_of(const CkSched *sched, const CkJob *job)
{
    return (CkJobCost){job->name, job->output, sched->now - job->demand.started, job->peak};
}

static void insert_cost(GArray *costs, guint place, CkJobCost cost)
{
    cost.name = g_strdup(cost.name);
    cost.output = g_strdup(cost.output);
    g_array_insert_val(costs, place, cost);
}

static void rank(GArray *costs, CkJobCost cost, bool by_size)
{
    guint place = 0;
    for (; place < costs->len; place++) {
        const CkJobCost *other = &g_array_index(costs, CkJobCost, place);
        if (by_size ? cost.bytes > other->bytes : cost.seconds > other->seconds)
            break;
    }
    insert_cost(costs, place, cost);
    if (costs->len > RANKED)
        g_array_remove_index(costs, RANKED);
}

/* A cache hit says nothing about the next miss. A busy machine or a remote cache can make it slow,
 * so CPU time tells best, unless the work is done out of the launcher's sight. */
static bool looks_like_cache_hit(const CkSched *sched, const CkJob *job, const CkJobCost *cost)
{
    const CkRecord *before = ck_history_find(sched->setup.history, job->output);
    const bool may_be_cached = job->chained || !job->demand.restartable;
    const bool knows_cpu = job->demand.restartable && !sched->has_sccache;
    const double work = knows_cpu ? MIN(job->cpu_seconds, cost->seconds) : cost->seconds;
    return may_be_cached && before && work < before->seconds / 2 && cost->bytes < before->bytes;
}

void ck_sched_remember(CkSched *sched, const CkJob *job, bool whole)
{
    if (job->demand.state == CK_JOB_WAITING)
        return;
    const CkJobCost cost = cost_of(sched, job);
    CkSchedReport *report = sched->setup.report;
    report->memory_peak = MAX(report->memory_peak, cost.bytes);
    if (whole && !g_str_has_prefix(job->output, CK_HISTORY_COMMAND)) {
        rank(report->slowest, cost, false);
        rank(report->largest, cost, true);
    }
    const CkRecord record = {cost.bytes, cost.seconds,
                             whole && !looks_like_cache_hit(sched, job, &cost)};
    g_autoptr(GError) error = NULL;
    if (!ck_history_record(sched->setup.history, job->output, record, &error))
        ck_build_log_say(*sched->setup.log, ck_warn, "%s", error->message);
}

static void requeue(CkSched *sched, CkJob *job, uint64_t least_need)
{
    ck_sched_end_loan(job);
    job->ran_short = true;
    job->demand = (CkDemand){.state = CK_JOB_WAITING, .restartable = true};
    job->least_need = MAX(job->least_need, least_need);
    job->group = job->delegate = 0;
    job->peak = 0;
    job->had_company = false;
    sched->setup.report->restarts++;
}

static void requeue_victim(CkSched *sched, CkJob *job)
{
    g_autofree char *size = ck_format_bytes(MAX(job->peak, job->size_at_kill));
    g_autofree char *budget = ck_format_bytes(ck_sched_room(sched).budget);
    ck_build_log_say(*sched->setup.log, ck_note,
                     "Stopped %s at %s to stay within %s; it will run again", job->name, size,
                     budget);
    const bool was_as_known = job->demand.need_is_known && job->peak <= job->demand.need;
    requeue(sched, job, was_as_known ? 0 : 2 * job->peak);
}

static bool may_get_room_from_others(const CkSched *sched, const CkJob *job)
{
    const CkBudget *budget = &sched->setup.budget;
    const bool fits_alone = job->demand.need_is_known && job->demand.need < budget->total;
    if (!budget->follows || budget->others < budget->total / 50 || !(job->others || fits_alone))
        return false;
    if (sched->now < job->patient_until && budget->others > job->others / 2)
        return true;
    return ck_neighbours_compile(sched->neighbours);
}

bool ck_sched_waits_for_others(CkSched *sched)
{
    if (sched->waits_for_others && sched->now < sched->next_shared_check)
        return true;
    const CkJob *largest = sched->jobs->pdata[0];
    for (guint i = 1; i < sched->jobs->len; i++)
        if (((const CkJob *)sched->jobs->pdata[i])->demand.need > largest->demand.need)
            largest = sched->jobs->pdata[i];
    const bool waits = may_get_room_from_others(sched, largest);
    if (waits && !sched->waits_for_others) {
        g_autofree char *others = ck_format_bytes(sched->setup.budget.others);
        ck_build_log_say(*sched->setup.log, ck_note,
                         "%s waits for other programs to free memory; they hold %s", largest->name,
                         others);
    }
    sched->next_shared_check = sched->now + SHARED_CHECK_INTERVAL;
    return sched->waits_for_others = waits;
}

/* It ran alone in this build, but other programs held the memory. It is tried again for as long as
 * they look like work that will end. */
static bool requeue_crowded_out(CkSched *sched, CkJob *job, bool by_another_build)
{
    const CkBudget *budget = &sched->setup.budget;
    const uint64_t change = MAX(budget->others, job->others) - MIN(budget->others, job->others);
    const bool others_are_active = change > budget->total / 20 && job->kills < MOST_KILLS;
    const CkJobCost cost = cost_of(sched, job);
    if (job->others && !others_are_active && !by_another_build) {
        CkSchedReport *report = sched->setup.report;
        insert_cost(report->crowded_out, report->crowded_out->len, cost);
        report->others = budget->others;
        return false;
    }
    g_autofree char *size = ck_format_bytes(job->peak);
    g_autofree char *others = ck_format_bytes(budget->others);
    ck_build_log_say(*sched->setup.log, ck_warn,
                     "The compiler of %s was killed at %s, while other programs held %s; "
                     "it will run again",
                     job->name, size, others);
    job->others = budget->others;
    job->patient_until =
        by_another_build ? 0 : sched->now + CLAMP(cost.seconds, LEAST_PATIENCE, MOST_PATIENCE);
    job->kills++;
    requeue(sched, job, 2 * job->peak);
    return true;
}

/* False when more room cannot be had. */
static bool requeue_killed(CkSched *sched, CkJob *job)
{
    CkBudget *limits = &sched->setup.budget;
    const uint64_t own = sched->used.anonymous - MIN(sched->used.anonymous, job->demand.size);
    const bool was_short = ck_budget_notice_kill(limits, own, job->peak);
    if (was_short && !job->had_company) {
        const bool by_another_build =
            limits->others > limits->total / 50 && ck_neighbours_compile(sched->neighbours);
        if (by_another_build || limits->others > limits->total / 10)
            return requeue_crowded_out(sched, job, by_another_build);
    }
    const uint64_t budget = ck_sched_room(sched).budget;
    if (!job->had_company && (job->kills > 0 || job->peak > budget - budget / 5)) {
        GArray *too_large = sched->setup.report->too_large;
        insert_cost(too_large, too_large->len, cost_of(sched, job));
        return false;
    }
    g_autofree char *size = ck_format_bytes(job->peak);
    ck_build_log_say(*sched->setup.log, ck_warn,
                     "The compiler of %s was killed at %s, probably out of memory; "
                     "it will run again with more room",
                     job->name, size);
    /* The budget was too generous, and the next job would be killed too. */
    if (job->had_company)
        sched->ceiling =
            CLAMP(sched->used.resident - sched->used.resident / 10, budget / 2, budget);
    requeue(sched, job, job->kills++ ? CK_NEED_ALL : MAX(2 * job->peak, budget / 2));
    return true;
}

static void warn_if_over_budget(const CkSched *sched, const CkJob *job)
{
    if (job->peak <= sched->setup.budget.bytes)
        return;
    g_autofree char *size = ck_format_bytes(job->peak);
    g_autofree char *budget = ck_format_bytes(sched->setup.budget.bytes);
    ck_build_log_say(*sched->setup.log, ck_warn,
                     "%s needs %s: even alone it does not fit the budget of %s", job->name, size,
                     budget);
}

bool ck_sched_judge(CkSched *sched, CkJob *job, const CkLinkMessage *report)
{
    job->peak = MAX(job->peak, report->peak);
    job->cpu_seconds = report->cpu_seconds;
    /* Whatever its status: a wrapper may answer SIGTERM with 0. */
    const bool was_evicted = job->demand.state == CK_JOB_TERMINATING;
    ck_sched_remember(sched, job, !was_evicted && report->status == 0);
    if (was_evicted || report->out_of_memory) {
        ck_job_signal(job, SIGKILL);
        g_autofree char *output = g_canonicalize_filename(job->output, sched->setup.build_dir);
        ck_sched_remove_output(output);
    }
    if (was_evicted) {
        requeue_victim(sched, job);
        return true;
    }
    if (report->out_of_memory && requeue_killed(sched, job))
        return true;
    if (report->status == 0) {
        warn_if_over_budget(sched, job);
    } else {
        sched->failures++;
        sched->failed_status = report->status;
    }
    return false;
}
