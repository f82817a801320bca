/* What each visible GPU is doing, and who has taken it. */
#pragma once

#include "host/gpu_lock.h"
#include "host/gpu_use.h"

typedef struct {
    const CkGpu *gpu;
    CkGpuUse use;
    bool busy;
    CkGpuHolder *holder; /* NULL while no ck has it */
} CkGpuStatus;

/* Of CkGpuStatus, borrowing from `gpus`. */
GArray *ck_gpu_statuses(const CkGpus *gpus);
