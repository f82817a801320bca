/* Two profiles side by side. In each array of two, the profile before comes first. */
#pragma once

#include "profile/analysis.h"
#include "profile/shape_pairs.h"

typedef struct {
    CkHotKernel *kernels[2]; /* one is NULL for a kernel that was added or removed */
    guint position;          /* among all pairs, before any were filtered out */
    CkJudgement judgement;
    guint untimed;  /* dispatches of both sides, which rule out "same" and "faster" */
    GArray *shapes; /* of CkShapePair; empty unless both kernels are there */
} CkKernelPair;

/* A value that both profiles define. Ids shift between versions and GPUs, so names decide. */
typedef struct {
    const CkMetricTable *table; /* of the profile before, as is the metric */
    const CkMetric *metric;
    guint column;    /* among the table's value titles */
    guint values[2]; /* where it stands among each profile's values */
} CkValuePair;

typedef struct {
    CkAnalysis *sides[2];
    GArray *pairs;    /* of CkKernelPair: in the order of the profile before, then those added;
                       * with a trace, by the difference in total time */
    GArray *values;   /* of CkValuePair, in the order of the tables */
    char *difference; /* in how they were collected, or NULL. Every verdict is then "unsure" */
    char *gap;        /* launches that one of them lacks, or NULL. Likewise */
    bool is_filtered;
} CkComparison;

/* The request's kernel filters pick pairs. `threshold` is as for ck_judge. */
CkComparison *ck_comparison_new(const CkProfilePlaces *places, const char *before,
                                const char *after, const CkAnalysisRequest *request,
                                double threshold, GError **error);
void ck_comparison_free(CkComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkComparison, ck_comparison_free)

/* The time of all pairs on one side, in ns; NAN when none has any. */
double ck_comparison_time(const CkComparison *comparison, int side);

/* One profile's values for a pair's main shape, or with NULL for all pairs together. The caller
 * frees them. */
double *ck_comparison_values(const CkComparison *comparison, const CkKernelPair *pair, int side);

/* Whether either side was recorded beside another program. Every verdict is then "unsure". */
bool ck_comparison_shared_gpu(const CkComparison *comparison);
/* Fails the check then, and unless each kernel is shown to be at most `limit` percent slower. */
bool ck_comparison_check_slowdown(const CkComparison *comparison, double limit, GError **error);

bool ck_kernel_pair_has_both(const CkKernelPair *pair);
/* One side's launches of the shape that took most time before; NULL when it has no kernel. */
const CkHotKernel *ck_kernel_pair_launches(const CkKernelPair *pair, int side);
/* How many shapes, of both sides together, have no partner. 0 unless it has both kernels. */
guint ck_kernel_pair_unmatched_shapes(const CkKernelPair *pair);
/* Whether they take over half of either side's time. The others then vouch for nothing. */
bool ck_kernel_pair_is_mostly_unmatched(const CkKernelPair *pair);
/* The name of its verdict, or "added" or "removed". */
const char *ck_kernel_pair_outcome(const CkKernelPair *pair);
/* The name in the profile before, if it has one. */
const char *ck_kernel_pair_name(const CkKernelPair *pair);

/* In percent; NAN when either is unknown, or when it rose from 0. */
double ck_change_percent(double before, double after);
