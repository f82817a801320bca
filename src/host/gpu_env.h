/* What the GPU runtimes' environment variables do to a list of GPUs. */
#pragma once

#include "host/gpu_list.h"

/* Applies HSA_OVERRIDE_GFX_VERSION, and its forms for one node, to AMD GPUs. */
void ck_gpu_env_override_targets(GPtrArray *amd, GPtrArray *problems);

/* Appends to `gpus->visible` those that HIP would show. */
void ck_gpu_env_show_amd(CkGpus *gpus, const GPtrArray *amd);
