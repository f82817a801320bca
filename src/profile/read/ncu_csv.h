/* The CSV that Nsight Compute writes: the raw page, with a row for each dispatch, or the details
 * page, with a row for each metric. The program's own output may stand above it. */
#pragma once

#include "profile/read/dispatches.h"

#define CK_NCU_DURATION "gpu__time_duration.sum"

/* Reads the dispatches, with those of the metrics in the set `wanted` that were recorded, in
 * nanoseconds and bytes. `system` gets gpu_model and gpu_arch, where the file has them. */
CkDispatches *ck_ncu_read(const char *path, GHashTable *wanted, GHashTable *system,
                          GPtrArray *warnings, GError **error);
