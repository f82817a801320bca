/* What `ck test` prints with --json. */
#pragma once

#include "testing/plan.h"

void ck_json_print_test_list(const CkTestPlan *plan);
/* Of CkTestResult. */
void ck_json_print_test_results(const GPtrArray *results);
