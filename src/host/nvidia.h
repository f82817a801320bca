/* NVIDIA GPUs, from the driver's files and from nvidia-smi. */
#pragma once

#include "host/gpu_list.h"

/* In the order of the PCI bus, which is nvidia-smi's. */
GPtrArray *ck_nvidia_gpus(CkGpuSearch search, GPtrArray *problems);

/* Its output, as with ck_gpu_ask; NULL too when it is not installed. `arguments` end with NULL. */
char *ck_nvidia_smi(const char *const *arguments, GPtrArray *problems);

/* Reads nvidia-smi's lines of "UUID, COMPUTE_CAPABILITY, NAME". */
GPtrArray *ck_nvidia_smi_parse(const char *output, GPtrArray *problems);
