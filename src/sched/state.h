/* What the scheduler's files share among themselves. */
#pragma once

#include "sched/guard.h"
#include "sched/job.h"
#include "sched/link.h"
#include "sched/scheduler.h"

struct CkSched {
    CkSchedSetup setup;
    GPtrArray *jobs;   /* of CkJob, in order of arrival */
    GArray *new_links; /* of int: accepted, and yet to say hello */
    CkJobCounts counts;
    double now;
    uint64_t ceiling; /* lowered when the kernel kills within the budget */
    CkFootprint used;
    unsigned failures;
    int failed_status;
    bool was_called;
    bool has_sccache;
    bool knows_ninja; /* setup.ninja is ninja itself, not a script around it */

    unsigned cpus;
    double last_look;
    double look_cost; /* CPU seconds */
    double next_refresh;
    double last_change; /* of any job's size */
    double next_shared_check;
    bool waits_for_others;
    CkFd neighbours; /* see sched/neighbours.h */
    bool compiles;   /* as they were last told */
    CkGuard guard;
    CkDelegates delegates;
};

/* state.c */
CkRoom ck_sched_room(const CkSched *sched);
unsigned ck_sched_count(const CkSched *sched, CkJobState state);

/* watch.c */
double ck_sched_look_interval(const CkSched *sched);
/* Forgets the bare jobs that have exited. */
void ck_sched_reap_bare_jobs(CkSched *sched);
/* Finds bare jobs, measures all, and kills some if the budget is about to be passed. */
void ck_sched_look(CkSched *sched);
/* Pauses the bare jobs that have no room, and wakes those that have. */
void ck_sched_hold_bare_jobs(CkSched *sched);

/* lending.c */
/* Answers the first request on `link`, and takes the link if it lends anything. */
void ck_sched_open_loan(CkSched *sched, CkFd *link, const CkLinkMessage *request);
/* Reads from the job's loan. */
void ck_sched_serve_loan(CkSched *sched, CkJob *job);
/* Lends what has become idle to the jobs that want more. */
void ck_sched_lend(const CkSched *sched);
void ck_sched_end_loan(CkJob *job);

/* outcome.c */
/* Sets what the job is expected to take. */
void ck_sched_estimate(const CkSched *sched, CkJob *job);
/* Remembers the job's attempt, which is `whole` if it succeeded. */
void ck_sched_remember(CkSched *sched, const CkJob *job, bool whole);
/* Whether the largest waiting job, which does not fit, should wait for other programs' memory. */
bool ck_sched_waits_for_others(CkSched *sched);
/* Decides on a compiler that has exited. True: it is queued to run again. */
bool ck_sched_judge(CkSched *sched, CkJob *job, const CkLinkMessage *report);
