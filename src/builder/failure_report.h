/* ninja's reports of failed jobs: read for their errors, and shown short if that was asked for. */
#pragma once

#include "builder/ninja.h"

enum {
    CK_REPORTS_MAX_FAILURES = 1000, /* those of further jobs are shown whole, and are not read */
};
/* A compile that has said this much without an error is shown whole. */
#define CK_REPORTS_MAX_HELD_BYTES ((size_t)64 * 1024 * 1024)

typedef struct CkFailureReports CkFailureReports;

/* All is borrowed. What is to be seen is appended to `shown`. */
CkFailureReports *ck_failure_reports_new(const CkTree *tree, const CkNinjaRequest *request,
                                         GString *shown);
void ck_failure_reports_free(CkFailureReports *reports);

/* `line` is as it would be shown, and `plain` the same without colours. */
/* At a "FAILED: " line. `heading` is the job's status line if that is still to be shown. */
void ck_failure_reports_begin(CkFailureReports *reports, const char *heading, const char *line,
                              const char *plain);
/* False when no report is under way. */
bool ck_failure_reports_take(CkFailureReports *reports, const char *line, const char *plain);
/* Nothing marks the end of a report while other jobs run, so call this when ninja falls silent. */
void ck_failure_reports_show(CkFailureReports *reports);
void ck_failure_reports_end(CkFailureReports *reports);

/* Sets the result's `failures`, `shortened` and `repeats`. */
void ck_failure_reports_hand_over(const CkFailureReports *reports, CkNinjaResult *result);
