/* What the subcommands of `ck rocprof` print with --json. */
#pragma once

#include "profile/collect/status.h"
#include "profile/comparison.h"

/* `values` are those of ck_analysis_values. */
void ck_json_print_analysis(const char *name, const CkAnalysis *analysis, const double *values);
void ck_json_print_comparison(const GPtrArray *names, const CkComparison *comparison);
/* Of CkSavedProfile. */
void ck_json_print_saved_profiles(const GPtrArray *profiles);
void ck_json_print_profiler_status(const CkProfilerStatus *status, const CkProfilePlaces *places);
void ck_json_print_recorded(const char *name, const char *path, const CkWorkload *recorded);
