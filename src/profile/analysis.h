/* A recording, read and ready to be reported on. */
#pragma once

#include "profile/collect/places.h"
#include "profile/hot_kernels.h"
#include "profile/metrics/figures.h"
#include "profile/metrics/metrics.h"
#include "profile/read/workload.h"

typedef struct {
    GArray *blocks;         /* of CkMetricId; empty for the default */
    GPtrArray *block_names; /* as they were given */
    GPtrArray *kernels;     /* filters, as for ck_kernel_filter_matches; empty for all */
    GPtrArray *dispatches;  /* ids, as for ck_hot_kernels_find */
    CkNormalization normalization;
    const char *definitions; /* a folder; NULL for the profile's, the profiler's or ck's own */
    GPtrArray *metrics;      /* names of metrics or counters, in place of blocks; may be NULL */
    GPtrArray *pairs;        /* for a comparison: "BEFORE=AFTER", two filters; may be NULL */
} CkAnalysisRequest;

typedef struct {
    CkWorkload *workload;
    char *definitions; /* the folder that was used; NULL for ck's own formulas */
    CkMetrics *metrics;
    CkFigureFormulas *formulas;
    GPtrArray *kernels;          /* of CkHotKernel */
    GPtrArray *missing_counters; /* what the metrics read and the profile lacks, sorted */
} CkAnalysis;

/* `profile` is a name or a path. Every kernel is selected. */
CkAnalysis *ck_analysis_load(const CkProfilePlaces *places, const char *profile,
                             const CkAnalysisRequest *request, GError **error);
void ck_analysis_free(CkAnalysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkAnalysis, ck_analysis_free)

/* Selects the kernels that any of `filters` matches. "2.1" is the second shape of kernel 2. */
bool ck_analysis_select(CkAnalysis *analysis, const GPtrArray *filters, GError **error);

/* The metrics' values over one kernel, or with NULL over those selected. The caller frees them. */
double *ck_analysis_values(const CkAnalysis *analysis, const CkHotKernel *kernel);
