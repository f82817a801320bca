/* The table of `ck kernels`. */
#pragma once

#include "cli/report.h"
#include "kernel/pairing.h"

typedef struct {
    bool compared;     /* show only what differs from the baseline */
    bool full_names;   /* in place of the short ones */
    bool with_details; /* keep the full names behind the short ones, which costs time */
    bool with_loops;
    bool with_assembly;
    bool with_diffs;
    unsigned width; /* of the terminal; 0 for no limit */
} CkKernelsView;

/* `rows` is a listing, of CkKernelRow. */
CkReport *ck_kernels_report(const GArray *rows, CkKernelsView view);

/* A few lines on which kernels changed, for another command's report. */
void ck_kernels_add_summary(CkReport *report, const GArray *rows, bool has_gaps);
