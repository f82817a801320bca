/* The counter files of a rocprof-compute workload folder: wide or long, merged or one for each
 * pass, plain or gzipped. */
#pragma once

#include "profile/read/dispatches.h"

bool ck_rocprof_has_counters(const char *dir);

/* Reads the dispatches, with those of the counters in the set `wanted` that were recorded. */
CkDispatches *ck_rocprof_read(const char *dir, GHashTable *wanted, GPtrArray *warnings,
                              GError **error);
