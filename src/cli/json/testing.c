#include "cli/json/testing.h"

#include "format/json.h"
#include "testing/results.h"

void ck_json_print_test_list(const CkTestPlan *plan)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *list = ck_json_add_array(json, "tests");
    for (guint i = 0; i < plan->selection->tests->len; i++) {
        const CkTest *test = plan->selection->tests->pdata[i];
        CkJson *item = ck_json_add_object(list, NULL);
        ck_json_add_string(item, "name", test->name);
        ck_json_add_strings(item, "labels", test->labels);
        ck_json_add_bool(item, "built", ck_test_plan_is_built(plan, test));
        if (plan->query.impact)
            ck_json_add_string(item, "reason", ck_test_plan_reason(plan, test));
    }
    ck_json_print(json);
}

void ck_json_print_test_results(const GPtrArray *results)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *list = ck_json_add_array(json, "tests");
    for (guint i = 0; i < results->len; i++) {
        const CkTestResult *result = results->pdata[i];
        CkJson *item = ck_json_add_object(list, NULL);
        ck_json_add_string(item, "name", result->name);
        ck_json_add_string(item, "status", ck_test_status_name(result->status));
        ck_json_add_double(item, "seconds", result->seconds);
        if (result->detail)
            ck_json_add_string(item, "detail", result->detail);
    }
    ck_json_print(json);
}
