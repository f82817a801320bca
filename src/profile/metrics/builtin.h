/* ck's own metrics: the LDS block for AMD GPUs, for when the vendor's definitions are not at hand,
 * and all that it shows of NVIDIA GPUs. Blocks have the same numbers for both. */
#pragma once

#include "host/gpu.h"
#include "profile/metrics/metrics.h"

/* Adds the tables that `metrics` asks for. `arch` may be NULL. */
void ck_builtin_load(CkVendor vendor, const char *arch, CkMetrics *metrics);

/* Fails when `metrics` asks for a block that ck lacks for NVIDIA GPUs. */
bool ck_builtin_check_nvidia(const CkMetrics *metrics, GError **error);

/* A formula for the cycles lost to bank conflicts, for each cycle that an access needs. */
const char *ck_builtin_conflicts(CkVendor vendor);
