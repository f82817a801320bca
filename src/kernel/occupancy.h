/* How many waves of a kernel fit on one of AMD's SIMDs, or warps on one of NVIDIA's SMs. */
#pragma once

#include "kernel/kernel.h"

/* `resources` is the kernel descriptor's COMPUTE_PGM_RSRC1, or NULL when there is none. */
CkOccupancy ck_occupancy(const CkKernel *kernel, const uint32_t *resources);

#define CK_NVIDIA_MAX_BLOCK 1024u
/* From sm_80, the driver keeps this much shared memory for each block. */
#define CK_NVIDIA_RESERVED_SHARED 1024u

/* The most threads in a block for which there are registers. */
uint32_t ck_nvidia_largest_block(uint32_t registers);
/* `sm_number` is 90 for sm_90a. `barriers` counts those that a block uses. */
CkOccupancy ck_nvidia_occupancy(const CkKernel *kernel, unsigned sm_number, unsigned barriers);

/* "vgprs", "lds" and so on; NULL for CK_LIMIT_NONE. */
const char *ck_occupancy_limit_name(CkOccupancyLimit limit);
