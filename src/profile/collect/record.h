/* Records a profile into the workload folder. */
#pragma once

#include "profile/collect/collect.h"
#include "profile/read/workload.h"

/* An earlier profile of the same name becomes NAME.1, NAME.2 and so on, once this one has succeeded
 * and can be read. Counters that do not become a profile are kept as NAME.unfinished-1 and so on.
 * `*recorded` then has its dispatches, without counters; --dry-run leaves it NULL. */
bool ck_profile_record(const CkProfilePlaces *places, CkProfiler *profiler,
                       const CkCollection *collection, CkWorkload **recorded, GError **error);
