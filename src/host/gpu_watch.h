/* Whether another program uses a GPU while a measurement runs on it. */
#pragma once

#include "host/gpu_use.h"

/* Of several GPUs, the highest value stands for all. */
typedef enum {
    CK_GPU_ALONE,
    CK_GPU_SHARING_UNKNOWN, /* the driver gives no figures, or none for a program that is there */
    CK_GPU_SHARED,
} CkGpuSharing;

typedef struct CkGpuWatch CkGpuWatch;

/* `before` is the GPU's use before the measurement starts. Borrows `gpu`. */
CkGpuWatch *ck_gpu_watch_new(const CkGpu *gpu, const CkGpuUse *before);
void ck_gpu_watch_free(CkGpuWatch *watch);

/* What is measured runs in an engine's container, and so does not descend from this process. One
 * process at a time on the GPU is then taken for it. */
void ck_gpu_watch_expect_container(CkGpuWatch *watch);

/* To be called about twice a second. */
void ck_gpu_watch_look(CkGpuWatch *watch);

/* By the looks until now. */
CkGpuSharing ck_gpu_watch_so_far(const CkGpuWatch *watch);

/* Once the measurement has ended. Takes up to three seconds when the GPU is not idle. */
CkGpuSharing ck_gpu_watch_finish(CkGpuWatch *watch);
