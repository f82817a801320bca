/* One command that ninja has started: a compiler or linker that its launcher can run again, or a
 * bare job such as a custom command, which can only be held back, watched and paused. */
#pragma once

#include "base/fd.h"
#include "base/process.h"
#include "sched/policy.h"

typedef struct {
    CkDemand demand;       /* first, so that the policy's answers are jobs; */
    CkFd link;             /* to its launcher; of a bare job, only while it waits there; else -1 */
    CkFd loan;             /* to what runs its passes side by side, or -1 */
    unsigned wanted_cores; /* as last said there */
    pid_t launcher;
    pid_t ninja_child;
    pid_t group;    /* of the running command, or 0 */
    pid_t delegate; /* the compiler that sccache's server runs for it, or 0 */
    char *name;
    char *output; /* for a bare job that does not show it, CK_HISTORY_COMMAND and a hash */
    bool chained;
    bool is_bare_compiler;
    bool is_inner_build; /* such as an ExternalProject's */
    bool paused;
    bool must_run;         /* it was woken in case it holds a lock, and is not paused again */
    bool ran_short;        /* of memory, in an earlier attempt: it is lent no cores */
    bool had_company;      /* in this attempt */
    uint64_t peak;         /* of this attempt, as if its passes ran in turn */
    double cpu_seconds;    /* of the last attempt, as its launcher reported */
    uint64_t least_need;   /* learnt from attempts that did not finish */
    uint64_t size_at_kill; /* while it is terminating */
    double kill_deadline;  /* while it is terminating */
    unsigned kills;        /* by the kernel */
    uint64_t others;       /* what other programs held if they caused its last kill, else 0 */
    double patient_until;  /* it waits for them at least so long */
} CkJob;

CkJob *ck_job_new(pid_t ninja_child, const char *source, const char *output,
                  const char *source_dir);
CkJob *ck_job_new_bare(pid_t ninja_child, const char *source_dir);
/* False also while it is too early to say. */
bool ck_job_lacks_launcher(pid_t ninja, pid_t ninja_child);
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
