/* What `ck test` shows. */
#pragma once

#include "format/json.h"
#include "testing/results.h"
#include "testing/select.h"

/* Each prints to stdout or, when `json` is not NULL, adds "tests" to that object. */

/* Each test with its labels, whether it is built and, given an `impact`, why it is affected. */
void ck_test_report_list(const GPtrArray *tests, CkImpact *impact, CkJson *json);
/* The counts, then the skipped tests, then the failures. */
void ck_test_report_results(const GPtrArray *results, CkJson *json);
