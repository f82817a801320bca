/* What `ck build-analysis` shows, in any form. */
#pragma once

#include "compile_time/costs.h"

typedef struct {
    const CkCosts *costs;
    const CkCosts *baseline; /* may be NULL */
    const GPtrArray *files;  /* of CkTimeTraceFile */
    CkPass pass;
    CkRankOrder order;
    guint top; /* rows in each table; 0 for the default */

    const char *target; /* NULL for existing traces, and then the rest is not set */
    int64_t granularity_us;
    double build_seconds;
} CkCostsView;
