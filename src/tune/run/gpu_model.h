/* Keeps a tuning to one model of GPU: speeds from two cannot be compared. */
#pragma once

#include "host/gpu.h"
#include "tune/run/progress.h"

/* "gfx942 with 304 compute units (device 74a1)". The caller frees it. */
char *ck_gpu_model(const CkGpu *gpu);

/* That of the finished or running tasks; NULL when none says. */
const char *ck_gpu_model_in_use(const CkTuningProgress *progress);

/* When a tuning starts: binds it to the model in use, or to none. */
bool ck_gpu_model_reset(const CkTuningProgress *progress, GError **error);
/* For a task. The first binds the tuning to its model, and those with another then fail. */
bool ck_gpu_model_claim(const CkTuning *tuning, const char *model, GError **error);
