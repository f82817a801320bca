/* Which job starts, and which is killed to make room. Pure arithmetic: no processes or clock. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A need that no budget meets, so that the job runs alone. */
#define CK_NEED_ALL ((uint64_t)1 << 50)

typedef enum {
    CK_JOB_WAITING,
    CK_JOB_RUNNING,
    CK_JOB_TERMINATING, /* sent SIGTERM, and still holding its memory */
} CkJobState;

typedef struct {
    CkJobState state;
    bool restartable;
    uint64_t need;           /* the peak that it is expected to reach */
    bool need_is_known;      /* from a whole run, rather than guessed */
    double expected_seconds; /* 0 when unknown */
    double started;
    uint64_t size;         /* at the last look */
    uint64_t growth;       /* what it may add before it could be killed */
    unsigned extra_cores;  /* lent to it, for passes side by side */
    unsigned extra_passes; /* in memory beside the first; `need` is that of each */
} CkDemand;

typedef struct {
    unsigned jobs;
    uint64_t budget;
    double now;
    bool is_shared; /* others will free memory, so a job above the budget waits even when alone */
} CkRoom;

/* `demands` holds CkDemand, in order of arrival. Marks those that may start as running, and returns
 * them. The largest go first; others pass one that must wait only if that does not delay it. */
GPtrArray *ck_sched_policy_admit(const GPtrArray *demands, const CkRoom *room);

/* Gives the running `job` up to `wanted` more cores, of those that no job uses or waits for, and as
 * far as a further pass on each fits the budget. Returns how many. */
unsigned ck_sched_policy_lend(const GPtrArray *demands, CkDemand *job, unsigned wanted,
                              const CkRoom *room);

/* The job to kill because the budget is about to be passed, or NULL: the one that loses least work
 * for the memory that it frees. The oldest is spared, so that the build gets on, unless it would
 * take less with its passes in turn. */
CkDemand *ck_sched_policy_victim(const GPtrArray *demands, const CkRoom *room);

/* The running jobs that must be paused: those that cannot be run again and have outgrown what was
 * set aside for them, while there is no room for that. The oldest always goes on. */
GPtrArray *ck_sched_policy_outgrown(const GPtrArray *demands, const CkRoom *room);
