#include "sched/limits.h"

#include "host/resources.h"

#include <sys/resource.h>

#define GIB ((uint64_t)1 << 30)

enum {
    LEAST_LOOKAHEAD = 32,
    MOST_LOOKAHEAD = 256,
    OWN_DESCRIPTORS = 32,
};

static uint64_t less_reserve(uint64_t available)
{
    return available - MIN(available / 20, GIB);
}

CkBudget ck_budget_new(uint64_t wanted)
{
    const CkMemory memory = ck_host_memory();
    if (!wanted && memory.total == 0)
        wanted = ck_host_cpus() * CK_USUAL_JOB;
    return (CkBudget){
        .bytes = wanted ? wanted : less_reserve(memory.available),
        .wanted = wanted,
        .follows = !wanted,
        .initial = memory.available,
        .total = memory.total,
    };
}

void ck_budget_refresh(CkBudget *budget, uint64_t own)
{
    const uint64_t available = ck_host_memory().available;
    /* An exiting process shows no size a while before the kernel has its pages back. */
    budget->own = MAX(own, budget->own - budget->own / 4);
    const uint64_t others = budget->total - MIN(budget->total, available + budget->own);
    budget->others = MAX(others, budget->others - budget->others / 4);
    budget->initial = MAX(budget->initial, available);
    if (!budget->follows)
        return;
    budget->bytes = less_reserve(MIN(available + budget->own, budget->initial));
    if (budget->wanted)
        budget->bytes = MIN(budget->bytes, budget->wanted);
}

bool ck_budget_notice_kill(CkBudget *budget, uint64_t own, uint64_t peak)
{
    budget->own = own;
    ck_budget_refresh(budget, own);
    const uint64_t slack = peak + budget->total / 50;
    if (budget->total == 0 || budget->others + own + peak + slack < budget->total)
        return false;
    budget->follows = true;
    ck_budget_refresh(budget, own);
    return true;
}

unsigned ck_sched_inner_jobs(uint64_t budget, unsigned jobs)
{
    return (unsigned)CLAMP(budget / CK_USUAL_JOB, 1, jobs);
}

uint64_t ck_sched_first_guess(uint64_t budget, unsigned jobs)
{
    return MIN(budget / (jobs + 1), CK_USUAL_JOB);
}

/* How many of the largest known jobs fit together, each taken as at least `floor`. */
static unsigned count_fitting(const CkHistory *history, uint64_t budget, unsigned jobs,
                              uint64_t floor)
{
    g_autoptr(GArray) sizes = ck_history_sizes(history);
    uint64_t sum = 0;
    for (unsigned i = 0; i < jobs; i++) {
        sum += MAX(i < sizes->len ? g_array_index(sizes, uint64_t, i) : 0, floor);
        if (sum > budget)
            return i;
    }
    return jobs;
}

unsigned ck_sched_safe_jobs(const CkHistory *history, uint64_t budget, unsigned jobs)
{
    const unsigned fitting = count_fitting(history, budget, jobs, CK_USUAL_JOB);
    return MAX(fitting, 1);
}

unsigned ck_sched_ninja_slots(const CkHistory *history, uint64_t budget, unsigned jobs)
{
    if (jobs == 1 || count_fitting(history, budget, jobs, 0) == jobs)
        return jobs;
    return ck_sched_connectable(jobs + CLAMP(2 * jobs, LEAST_LOOKAHEAD, MOST_LOOKAHEAD));
}

unsigned ck_sched_connectable(unsigned jobs)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= jobs + OWN_DESCRIPTORS)
        return jobs;
    return limit.rlim_cur > OWN_DESCRIPTORS ? (unsigned)(limit.rlim_cur - OWN_DESCRIPTORS) : 1;
}
