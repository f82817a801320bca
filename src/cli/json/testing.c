#include "cli/json/testing.h"

#include "format/json.h"
#include "testing/results.h"

void ck_json_print_test_list(const CkTestPlan *plan)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *list = ck_json_add_array(json, "tests");
    for (guint i = 0; i < plan->selected->len; i++) {
        const CkTest *test = plan->selected->pdata[i];
        g_autofree char *program = ck_test_find_program(test);
        g_auto(GStrv) labels = ck_test_property_list(test, "LABELS");
        CkJson *item = ck_json_add_object(list, NULL);
        ck_json_add_string(item, "name", test->name);
        CkJson *label_list = ck_json_add_array(item, "labels");
        for (size_t j = 0; labels[j]; j++)
            ck_json_add_string(label_list, NULL, labels[j]);
        ck_json_add_bool(item, "built", program != NULL);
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
