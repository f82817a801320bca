/* The counter files of a rocprof-compute workload folder: wide or long, merged or one for each
 * pass, plain or gzipped. */
#pragma once

#include "profile/read/dispatches.h"

bool ck_rocprof_has_counters(const char *dir);

/* Reads the dispatches, with those of the counters in the set `wanted` that were recorded.
 * If the profiler `multiplexed` them, each launch gets those that its neighbours have. */
CkDispatches *ck_rocprof_read(const char *dir, GHashTable *wanted, bool multiplexed,
                              GPtrArray *warnings, GError **error);
