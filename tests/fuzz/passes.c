#include "sched/passes/depfile.h"
#include "sched/passes/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(CkPassPlan) plan = ck_pass_plan_parse(text, "/t");
    if (plan) {
        g_assert_nonnull(ck_pass_step_value(ck_pass_plan_host(plan), "-o"));
        ck_pass_plan_take_unit_id(plan, " \"/b/clang\" \"-cc1\" \"-cuid=bb\" \"-o\"");
    }
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_autofree char *depfile = ck_depfile_add_headers(text, text, arguments);
    g_assert_true(!depfile || strlen(depfile) > strlen(text));
    return 0;
}
