/* The kernels of an earlier build. */
#pragma once

#include "kernel/kernel.h"

/* Of the JSON that `ck kernels` prints. */
#define CK_KERNELS_FORMAT 1
extern const char *const ck_kernel_figure_keys[CK_KERNEL_FIGURE_COUNT];

/* From a built file or that JSON; without short names. NULL on error. */
GPtrArray *ck_kernels_read_baseline(const char *path, GError **error);
