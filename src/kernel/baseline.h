/* The kernels of an earlier build. */
#pragma once

#include "kernel/kernel.h"

/* Of the JSON that `ck kernels` prints. Keys that an earlier ck did not write may be missing. */
#define CK_KERNELS_FORMAT 1
extern const char *const ck_kernel_figure_keys[CK_KERNEL_FIGURE_COUNT];
extern const char *const ck_instruction_kind_keys[CK_INSTRUCTION_OTHER];

/* From a built file or that JSON; without short names. NULL on error. */
CkKernelSet *ck_kernels_read_baseline(const char *path, GError **error);
