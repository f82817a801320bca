/* The report of `ck build-analysis`. */
#pragma once

#include "cli/costs_view.h"
#include "cli/report.h"

/* Every report's title holds this, in upper or lower case, which marks it as ours to replace. */
#define CK_COSTS_TITLE "Build time analysis"

typedef enum {
    CK_COSTS_SUMMARY,
    CK_COSTS_DOCUMENT, /* longer tables, in several orders */
    CK_COSTS_PAGE,     /* those, and a map */
} CkCostsForm;

CkReport *ck_costs_report(const CkCostsView *view, CkCostsForm form);
