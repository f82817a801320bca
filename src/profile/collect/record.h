/* Records a run into the workload folder. */
#pragma once

#include "profile/collect/collect.h"
#include "profile/read/workload.h"

/* An earlier run of the same name is replaced only once this one has succeeded and can be read.
 * `*recorded` then has its dispatches, without counters; --dry-run leaves it NULL. */
bool ck_record_run(const CkProfilePlaces *places, CkProfiler *profiler,
                   const CkCollection *collection, CkWorkload **recorded, GError **error);
