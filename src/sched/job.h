/* One command that ninja has started: a compiler behind a launcher, or a bare job such as a link,
 * which can be watched and paused but not started again. */
#pragma once

#include "base/fd.h"
#include "base/process.h"
#include "sched/policy.h"

typedef struct {
    CkDemand demand; /* first, so that the policy's answers are jobs; restartable with a launcher */
    CkFd link;       /* to its launcher, or -1 */
    pid_t ninja_child;
    pid_t group;    /* of the running command, or 0 */
    pid_t delegate; /* the compiler that sccache's server runs for it, or 0 */
    char *name;
    char *output; /* NULL for a bare job that does not show it */
    bool chained;
    bool is_bare_compiler;
    bool paused;
    bool had_company;     /* in this attempt */
    uint64_t peak;        /* of this attempt */
    double cpu_seconds;   /* of the last attempt, as its launcher reported */
    uint64_t least_need;  /* learnt from attempts that did not finish */
    double kill_deadline; /* while it is terminating */
    unsigned kills;       /* by the kernel */
} CkJob;

CkJob *ck_job_new(pid_t ninja_child, const char *source, const char *output,
                  const char *source_dir);
/* The job of a child of ninja that has no launcher; NULL if it has one, or it is too early to say.
 */
CkJob *ck_job_new_bare(pid_t ninja, pid_t ninja_child, const char *source_dir);
void ck_job_free(CkJob *job);

/* Takes its size. It grew for `elapsed` seconds, and may grow on unchecked for `horizon`. */
CkFootprint ck_job_measure(CkJob *job, double elapsed, double horizon);

/* To every process of its command. */
void ck_job_signal(const CkJob *job, int number);

/* Under sccache a compiler is the child of a server, not of its job. */
typedef struct {
    GArray *servers; /* of pid_t; may be NULL */
    double next_search;
} CkDelegates;

/* Sets `delegate` in each of the running `jobs` that has one. */
void ck_job_find_delegates(const GPtrArray *jobs, const char *build_dir, double now,
                           CkDelegates *delegates);
