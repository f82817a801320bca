/* What `ck bench` tells people. */
#pragma once

#include "bench/measure.h"
#include "cli/report.h"

#define CK_BENCH_REPORT_TITLE "ck bench"

typedef enum {
    CK_BENCH_FOR_TERMINAL,
    CK_BENCH_FOR_MARKDOWN,
    CK_BENCH_FOR_PAGE,
} CkBenchMedium;

/* The result has cases. */
CkReport *ck_bench_report(const CkSides *sides, const CkBenchResult *result, CkBenchMedium medium);

/* At the foot of the terminal: the runs so far, and the cases that are least settled. */
void ck_bench_show_progress(const CkBenchResult *result);
