/* Tests and their results, for people. */
#pragma once

#include "testing/plan.h"
#include "testing/results.h"

void ck_test_report_list(const CkTestPlan *plan);
/* Of CkTestResult. */
void ck_test_report_results(const GPtrArray *results);
