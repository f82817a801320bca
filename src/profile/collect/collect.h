/* Runs a program under a profiler. */
#pragma once

#include "host/gpu_watch.h"
#include "profile/collect/profiler.h"

typedef struct CkRuntimeDeps CkRuntimeDeps;

/* For a terminal. Each is called a few times a second while the profiler works. */
typedef struct {
    /* Gets what the program writes to the terminal, which would else run into the progress. */
    void (*show_output)(const char *bytes, size_t length);
    /* `step` is as "Collecting counters: pass 3"; NULL once a run of the profiler has ended. */
    void (*show_progress)(const char *step, double seconds);
} CkCollectionView;

typedef struct {
    const char *name;
    GPtrArray *command;     /* the program and its arguments */
    GPtrArray *environment; /* as CkProc's */
    GPtrArray *launcher;    /* arguments in front of the profiler; with any, no GPU is taken */
    GArray *blocks;         /* of CkMetricId; empty for all */
    GPtrArray *kernels;     /* parts of names, with * and ? as wildcards; empty for all */
    guint launches;         /* of each kernel; 0 for all */
    GPtrArray *extra;       /* further arguments for the profiler */
    bool roofline;
    bool all_gpus;
    int64_t gpu_wait_seconds;
    bool output_to_stderr;
    const CkCollectionView *view; /* may be NULL */
    /* Called when the profiler has ended, well or not. It may fail the recording, or set `*again`
     * to have it made anew. */
    bool (*check)(CkRuntimeDeps *deps, bool *again, GError **error);
    CkRuntimeDeps *deps;
} CkCollection;

/* The program to profile: a file of that name comes first, then PATH. */
char *ck_collect_find_program(const char *name, GError **error);

/* Leaves the profiler's files in `dir`, which is empty. Its version must have been read.
 * Holds a GPU meanwhile, and sets `*sharing` to whether another program used it. */
bool ck_collect(const CkProfiler *profiler, const CkCollection *collection, const char *dir,
                CkGpuSharing *sharing, GError **error);
