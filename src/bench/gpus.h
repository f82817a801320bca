/* The GPUs that a benchmark has to itself. All of this works on {0}, which is none. */
#pragma once

#include "bench/sides.h"
#include "host/gpu_lease.h"

typedef struct {
    CkGpus *machine;
    GPtrArray *leases; /* of CkGpuLease */
    gint64 next_look;
} CkBenchGpus;

/* One free GPU, which both commands are then held to; or with `all` every one. */
bool ck_bench_gpus_take(const CkSides *sides, bool all, const CkGpuRequest *request,
                        CkBenchGpus *gpus, GError **error);
void ck_bench_gpus_clear(CkBenchGpus *gpus);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkBenchGpus, ck_bench_gpus_clear)

/* NULL for none. The caller frees it. */
char *ck_bench_gpus_describe(const CkBenchGpus *gpus);

/* Looks for other programs, if it is time to. */
void ck_bench_gpus_look(CkBenchGpus *gpus);
bool ck_bench_gpus_are_shared(const CkBenchGpus *gpus);
/* Once the last run has ended. */
CkGpuSharing ck_bench_gpus_finish(const CkBenchGpus *gpus);
