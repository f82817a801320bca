/* What CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER mean to NVIDIA's driver. */
#pragma once

#include "host/gpu_list.h"

/* Appends to `gpus->visible` those of `nvidia` that CUDA would show, or sets `gpus->undecided`. */
void ck_cuda_mask_apply(CkGpus *gpus, const GPtrArray *nvidia);
