/* The scheduler of one run of ninja: answers the launchers, watches every job's memory, and keeps
 * the history. Its owner polls for it. */
#pragma once

#include "sched/history.h"
#include "sched/limits.h"
#include "sched/report.h"

#include <sys/types.h>

/* All pointers are borrowed, and outlive the scheduler. */
typedef struct {
    const char *build_dir;
    const char *source_dir; /* may be NULL */
    pid_t ninja;
    int listener;      /* for launchers */
    const char *mark;  /* "NAME=value" in ninja's environment, and in no other build's */
    int tree_lock;     /* or -1 */
    bool watches_only; /* jobs start when ninja says */
    bool lends_cores;  /* to run a file's passes side by side */
    unsigned jobs;
    unsigned slots;            /* ninja's -j */
    unsigned failures_allowed; /* ninja's -k; 0 for any number */
    CkBudget budget;
    CkHistory *history;
    const int *log;        /* the build log's descriptor, which may become -1 */
    CkSchedReport *report; /* is filled in */
} CkSchedSetup;

/* Jobs, as far as ninja's output tells. */
typedef struct {
    unsigned done;
    unsigned total;
    unsigned failed;
} CkJobCounts;

typedef struct CkSched CkSched;

CkSched *ck_sched_new(const CkSchedSetup *setup);
/* Terminates the jobs that ninja has left behind, waits for them, and frees the scheduler. */
void ck_sched_finish(CkSched *sched, int ninja_status);

/* Appends its descriptors (struct pollfd). Returns the milliseconds that poll may take. */
int ck_sched_prepare(const CkSched *sched, GArray *fds);
/* Acts on what poll said of those descriptors, which start at `first`. */
void ck_sched_step(CkSched *sched, CkJobCounts counts, const GArray *fds, guint first);

/* Stops every job, calls `sleep_until_continued`, and lets them go on. */
void ck_sched_suspend(CkSched *sched, void (*sleep_until_continued)(void));

/* Fills all but the times. `running` gets CkJobCost with borrowed names. */
void ck_sched_progress(const CkSched *sched, CkSchedProgress *progress, GArray *running);

/* Whether so many jobs have failed that waiting launchers are cancelled. */
bool ck_sched_is_stopping(const CkSched *sched);
bool ck_sched_has_jobs(const CkSched *sched);

/* Seconds on a clock that never goes back. */
double ck_sched_clock(void);
