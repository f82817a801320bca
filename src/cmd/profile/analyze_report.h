/* The report of `ck rocprof analyze`, for people. */
#pragma once

#include "cmd/profile/view.h"

/* `values` are those of ck_analysis_values. */
CkReport *ck_rocprof_analyze_report(const CkRocprofView *view, const CkAnalysis *analysis,
                                    const double *values);
