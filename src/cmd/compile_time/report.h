/* The report of `ck build-analysis`. */
#pragma once

#include "cli/report.h"
#include "compile_time/costs.h"

/* Every report's title has these words, in some case, as the script's had. */
#define CK_ANALYSIS_TITLE "Build time analysis"

typedef struct {
    const CkCosts *costs;
    const CkCosts *baseline; /* may be NULL */
    const GPtrArray *files;  /* of CkTraceFile */
    CkPass pass;
    CkRankOrder order;
    guint top; /* rows in each table; 0 for the default */

    const char *target; /* NULL for existing traces, and then the rest is not set */
    int64_t granularity_us;
    double build_seconds;
} CkAnalysisView;

typedef enum {
    CK_ANALYSIS_SUMMARY,
    CK_ANALYSIS_DOCUMENT, /* longer tables, in several orders, and advice */
    CK_ANALYSIS_PAGE,     /* longer tables, advice and a map */
} CkAnalysisForm;

CkReport *ck_analysis_report(const CkAnalysisView *view, CkAnalysisForm form);
