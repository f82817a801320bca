/* What the scheduler tells of a build, while it runs and afterwards. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* What one job took, or has taken so far. */
typedef struct {
    char *name;     /* its source file where known, else its output */
    char *output;   /* relative to the build directory */
    double seconds; /* without any wait for memory */
    uint64_t bytes; /* its peak; of a running job, its present size */
} CkJobCost;

typedef struct {
    unsigned done;
    unsigned total; /* 0 until ninja has said */
    unsigned waiting_for_memory;
    double seconds;
    double seconds_left; /* negative when unknown */
    uint64_t memory_used;
    uint64_t memory_budget;
    const GArray *running; /* of CkJobCost, the longest-running first */
} CkSchedProgress;

typedef struct {
    unsigned restarts;     /* of compilers, for want of memory */
    unsigned side_by_side; /* files whose passes ran so */
    uint64_t memory_peak;
    GArray *slowest;     /* of CkJobCost: a few, the slowest first */
    GArray *largest;     /* likewise */
    GArray *too_large;   /* of CkJobCost: killed although they had the memory to themselves */
    GArray *crowded_out; /* of CkJobCost: killed for good while other programs held `others` */
    uint64_t others;
} CkSchedReport;

CkSchedReport ck_sched_report_new(void);
void ck_sched_report_clear(CkSchedReport *report);
