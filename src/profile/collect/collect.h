/* Runs a program under a profiler. */
#pragma once

#include "host/gpu_watch.h"
#include "profile/collect/profiler.h"

typedef struct {
    const char *name;
    GPtrArray *command; /* the program and its arguments */
    GArray *blocks;     /* of CkMetricId; empty for all */
    GPtrArray *extra;   /* further arguments for the profiler */
    bool roofline;
    bool all_gpus;
    int64_t gpu_wait_seconds;
    bool output_to_stderr;
} CkCollection;

/* The program to profile: a file of that name comes first, then PATH. */
char *ck_collect_find_program(const char *name, GError **error);

/* Leaves the profiler's files in `dir`, which is empty. Its version must have been read.
 * Holds a GPU meanwhile, and sets `*sharing` to whether another program used it. */
bool ck_collect(const CkProfiler *profiler, const CkCollection *collection, const char *dir,
                CkGpuSharing *sharing, GError **error);
