/* The parts of the reports of `analyze` and `compare` that only traces have. */
#pragma once

#include "cmd/profile/view.h"
#include "profile/difference.h"

/* Each adds nothing for what is no trace. */

/* The format, and which files were read. */
void ck_rocprof_add_trace_source(CkReport *report, const CkWorkload *workload);
/* Each kernel's main shape and its resources. `kernels` are of CkHotKernel, and `names` their short
 * ones. */
void ck_rocprof_add_launches(CkReport *report, const CkWorkload *workload, const GPtrArray *kernels,
                             const GPtrArray *names);
void ck_rocprof_add_busy_time(CkReport *report, const CkWorkload *workload);
/* The totals, and the `top` kernels that account for their difference. */
void ck_rocprof_add_difference(CkReport *report, const CkComparison *comparison, guint top);
