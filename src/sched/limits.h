/* How much a build may take: jobs, and memory. */
#pragma once

#include "sched/history.h"

/* What one compiler of a template-heavy GPU project commonly takes. */
#define CK_USUAL_JOB ((uint64_t)2 << 30)

/* The same for a custom command. It cannot be run again, so this errs on the large side. */
#define CK_USUAL_COMMAND ((uint64_t)1 << 30)

typedef struct {
    uint64_t bytes;
    uint64_t wanted;  /* by the user, or for want of anything to measure; else 0 */
    bool follows;     /* what is available */
    uint64_t initial; /* what was available at the start */
    uint64_t total;   /* the machine's memory or the cgroup's limit; 0 if unknown */
    uint64_t own;     /* what the build's jobs held lately */
    uint64_t others;  /* what other programs held lately */
} CkBudget;

/* `wanted` is 0 for what is available, less a reserve. */
CkBudget ck_budget_new(uint64_t wanted);
/* Follows what other programs take and give back. The build's jobs hold `own` bytes. */
void ck_budget_refresh(CkBudget *budget, uint64_t own);
/* Call when a job was killed at `peak`, and the build's other jobs hold `own` bytes. Returns
 * whether memory really was short. If so, the budget follows what is available from now on. */
bool ck_budget_notice_kill(CkBudget *budget, uint64_t own, uint64_t peak);

/* How many compilers a build within a job may run at once. */
unsigned ck_sched_inner_jobs(uint64_t budget, unsigned jobs);

/* The size assumed for a job when nothing at all is known, with `jobs` at once. */
uint64_t ck_sched_first_guess(uint64_t budget, unsigned jobs);

/* How many jobs surely fit when none can be held back: at least 1, at most `jobs`. */
unsigned ck_sched_safe_jobs(const CkHistory *history, uint64_t budget, unsigned jobs);

/* Ninja's -j for `jobs` at once. A waiting launcher takes one of ninja's slots, so when history
 * says that some will wait, there are more slots than jobs. */
unsigned ck_sched_ninja_slots(const CkHistory *history, uint64_t budget, unsigned jobs);

/* `jobs`, or fewer if there are not enough file descriptors for so many launchers. */
unsigned ck_sched_connectable(unsigned jobs);
