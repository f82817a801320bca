/* A GPU for one measurement: locked against the user's other measurements, idle if that can be had,
 * and watched for other programs. Not for --dry-run. */
#pragma once

#include "base/fd.h"
#include "host/gpu_watch.h"

#define CK_GPU_DEFAULT_WAIT_SECONDS 600

typedef struct {
    const CkGpu *gpu;
    CkFd lock; /* -1 where locks do not work, which has been warned of */
    CkGpuWatch *watch;
} CkGpuLease;

typedef struct {
    const char *purpose;  /* what others are told, as in "rocprof run before" */
    int64_t wait_seconds; /* for a GPU that is neither held nor busy */
} CkGpuRequest;

/* The first of `gpus` (CkGpu, borrowed) that is free, waiting for one and saying why. When the time
 * is over it takes one that another program keeps busy, and fails if other ck processes hold all.
 */
CkGpuLease *ck_gpu_lease_take(const GPtrArray *gpus, const CkGpuRequest *request, GError **error);
/* Every one of them, by the same rules. Of CkGpuLease. */
GPtrArray *ck_gpu_lease_take_all(const GPtrArray *gpus, const CkGpuRequest *request,
                                 GError **error);

/* For loops that have other work: does not wait. NULL while the GPU is held or, unless
 * `even_if_busy`, busy. `*obstacle` then says so, as in "GPU 1 is held by ...", for the caller to
 * free. `obstacle` may be NULL. */
CkGpuLease *ck_gpu_lease_try(const CkGpu *gpu, const char *purpose, bool even_if_busy,
                             char **obstacle);

/* Releases the GPU. First ask ck_gpu_watch_finish whether it was shared. */
void ck_gpu_lease_free(CkGpuLease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkGpuLease, ck_gpu_lease_free)
