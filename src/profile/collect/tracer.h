/* Finding rocprofv3 and Nsight Systems, which record kernel times without counters. */
#pragma once

#include "profile/collect/profiler.h"

/* "rocprofv3" and "nsys", by CkVendor; ends with NULL. */
extern const char *const ck_tracer_names[];

/* Starts no program. The error lists where it looked. */
CkProfiler *ck_tracer_find(CkVendor vendor, GError **error);
/* The one for this machine's GPU; with no GPU, any. */
CkProfiler *ck_tracer_choose(const CkSettings *settings, GError **error);
