/* One benchmark: a GPU of its own, a warm-up, then whole runs in turns until the answer is clear.
 */
#pragma once

#include "bench/cases.h"
#include "bench/read.h"
#include "bench/sides.h"
#include "host/gpu_lease.h"

#define CK_BENCH_DEFAULT_MAX_SECONDS 300
/* The name of the one case of programs that print no time. */
#define CK_BENCH_PROCESS_TIME "process time"

typedef enum {
    CK_BENCH_SETTLED,
    CK_BENCH_OUT_OF_RUNS,
    CK_BENCH_OUT_OF_TIME,
    CK_BENCH_INTERRUPTED,
    CK_BENCH_FAILED,
} CkBenchEnd;

typedef struct {
    CkCases *cases; /* NULL until the warm-up is over */
    bool times_process;
    char *suggested_pattern; /* if it does, although the program prints a time */
    bool found_deps; /* it ended with the warm-up: call ck_sides_build_deps, and start again */
    CkBenchEnd end;
    double seconds;
    char *place; /* the GPU, or under a launcher the host; may be NULL */
    CkGpuSharing sharing;
} CkBenchResult;

void ck_bench_result_clear(CkBenchResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkBenchResult, ck_bench_result_clear)

typedef struct {
    CkCriteria criteria;
    guint max_runs;
    double max_seconds;           /* no pair starts later, and no run takes longer */
    const CkTimePattern *pattern; /* may be NULL */
    const GPtrArray *launcher;    /* strings; with any, no GPU is taken */
    bool all_gpus;
    CkGpuRequest gpu;
    void (*progress)(const CkBenchResult *result); /* called often while it waits; may be NULL */
} CkBenchRequest;

/* `result` starts as {0}, and holds what is known after a failure or an interrupt too. A run that
 * fails passes its status on. --dry-run prints the commands. */
bool ck_bench_measure(const CkSides *sides, const CkBenchRequest *request, CkBenchResult *result,
                      GError **error);
