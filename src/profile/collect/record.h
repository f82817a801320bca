/* Records a profile into the workload folder. */
#pragma once

#include "profile/collect/collect.h"
#include "profile/read/workload.h"

/* An earlier profile of the same name is replaced only once this one has succeeded and can be read.
 * `*recorded` then has its dispatches, without counters; --dry-run leaves it NULL. */
bool ck_profile_record(const CkProfilePlaces *places, CkProfiler *profiler,
                       const CkCollection *collection, CkWorkload **recorded, GError **error);
