/* The keys that only traces have, in the JSON of `rocprof analyze` and `compare`. */
#pragma once

#include "profile/difference.h"

/* Each adds nothing for what is no trace. */
void ck_json_add_trace(CkJson *profile, const CkWorkload *workload);
void ck_json_add_traced_resources(CkJson *object, const CkHotKernel *kernel,
                                  const CkWorkload *workload);
void ck_json_add_difference(CkJson *json, const CkComparison *comparison);
