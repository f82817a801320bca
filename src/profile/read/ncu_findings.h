/* What Nsight Compute's own rules say about each launch, from its details page. */
#pragma once

#include "profile/read/workload.h"

/* From a dispatch's id (int64_t) to its findings (a GPtrArray of strings): the bottleneck, and what
 * ncu would optimise. Empty when the recording has none, or they cannot be read. */
GHashTable *ck_ncu_findings_read(const CkWorkload *workload);
/* Those of the last of `rows` (of guint), which is past any warm-up. NULL for none. */
const GPtrArray *ck_ncu_findings_of(GHashTable *findings, const CkWorkload *workload,
                                    const GArray *rows);
