/* What `analyze` and `compare` print with --csv. */
#pragma once

#include "profile/comparison.h"

void ck_rocprof_print_analysis_csv(const CkAnalysis *analysis, const double *values);
void ck_rocprof_print_comparison_csv(const CkComparison *comparison);
