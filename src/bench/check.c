#include "bench/check.h"

#include "base/dry_run.h"
#include "base/signals.h"
#include "base/text.h"
#include "testing/session.h"

static bool judge(const char *name, const GPtrArray *results, GError **error)
{
    for (guint i = 0; i < results->len; i++) {
        const CkTestResult *result = results->pdata[i];
        if (result->status != CK_TEST_PASSED)
            return ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                                  "--check %s did not pass (%s: %s), so nothing was timed", name,
                                  result->name, ck_test_status_name(result->status));
    }
    return results->len > 0 || ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                                              "--check %s ran no test, so nothing was timed", name);
}

bool ck_bench_check(CkTree *tree, const char *name, const CkBuildRequest *build,
                    const CkTestRun *options, GError **error)
{
    g_autoptr(GPtrArray) names = ck_strings_new();
    g_ptr_array_add(names, g_strdup(name));
    g_auto(CkTestPlan) plan = {tree, build->ninja, .builds = true, .query.operands = names};
    const CkTestRequest request = {build->configure, .may_configure = true};
    if (!ck_testing_select(&plan, &request, error))
        return false;
    if (!plan.selection)
        return true;
    if (!ck_testing_check_selection(&plan, error))
        return false;
    g_autoptr(GPtrArray) results = ck_test_results_new();
    g_autoptr(GError) cause = NULL;
    ck_testing_run(&plan, options, results, &cause);
    if (!ck_signals_check(error) || (results->len > 0 && !judge(name, results, error)))
        return false;
    if (!cause)
        return ck_dry_run() || judge(name, results, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}
