/* What a GPU is doing at this moment, by AMD's files in /sys or by nvidia-smi. */
#pragma once

#include "host/gpu.h"

#include <stdint.h>

/* Below this, a GPU may only be drawing a desktop. */
#define CK_GPU_BUSY_PERCENT 10

typedef struct {
    pid_t pid;      /* the driver's number for it, which in a container may be the host's */
    int sm_percent; /* NVIDIA's, over the last seconds */
    int mib;        /* NVIDIA's: its memory, less what is managed; else -1 */
} CkGpuProcess;

typedef struct {
    int busy_percent;     /* -1 when unknown */
    int64_t memory_bytes; /* in use; -1 when unknown */
    GArray *processes;    /* of CkGpuProcess: those that can launch kernels on it */
} CkGpuUse;

CkGpuUse ck_gpu_use(const CkGpu *gpu);
void ck_gpu_use_clear(CkGpuUse *use);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkGpuUse, ck_gpu_use_clear)

/* Whether the process is seen to run kernels. */
bool ck_gpu_process_is_active(const CkGpu *gpu, const CkGpuProcess *process);
/* Whether the driver would show that. */
bool ck_gpu_process_shows_activity(const CkGpu *gpu, const CkGpuProcess *process);
/* By its percentage, or because one of its processes is active. */
bool ck_gpu_is_busy(const CkGpu *gpu, const CkGpuUse *use);

/* Adds the compute processes in the output of `nvidia-smi pmon -s um`. */
void ck_nvidia_pmon_parse(const char *output, GArray *processes);
