#include "testing/session.h"

#include "base/message.h"
#include "base/text.h"
#include "builder/prepare.h"

static bool narrow_to_failed(CkTestPlan *plan, GError **error)
{
    g_autoptr(GPtrArray) earlier = ck_test_results_load(plan->tree->dir, error);
    if (!earlier)
        return false;
    if (earlier->len == 0)
        return ck_fail(error, CK_ERROR_NOT_FOUND, "ck has run no test in %s yet", plan->tree->dir);
    plan->query.among = ck_strings_new();
    for (guint i = 0; i < earlier->len; i++) {
        const CkTestResult *result = earlier->pdata[i];
        if (ck_test_status_is_failure(result->status))
            g_ptr_array_add(plan->query.among, g_strdup(result->name));
    }
    return true;
}

static bool select_and_build(CkTestPlan *plan, const CkTestSelection *selection, GError **error)
{
    CkTree *tree = plan->tree;
    const bool needs_graph = selection->only_changed && !ck_tree_is_configured(tree);
    const bool prepares = plan->builds || (needs_graph && selection->may_configure);
    if (!(prepares ? ck_builder_prepare(tree, &selection->configure, error)
                   : ck_builder_check(tree, &selection->configure, error)))
        return false;
    if (!ck_tree_is_configured(tree))
        return true;
    if (selection->only_changed && !ck_test_plan_narrow_to_changed(plan, selection->changed_since,
                                                                   selection->may_configure, error))
        return false;
    if (selection->only_failed && !narrow_to_failed(plan, error))
        return false;
    return ck_test_plan_prepare(plan, error);
}

bool ck_testing_select(CkTestPlan *plan, const CkTestSelection *selection, GError **error)
{
    const bool selected = select_and_build(plan, selection, error);
    ck_tree_unlock(plan->tree);
    return selected;
}

/* --changed and --failed may rightly leave nothing, unless there was nothing to choose from. */
static bool may_be_empty(const CkTestPlan *plan)
{
    const CkTestQuery *query = &plan->query;
    if (query->among && !query->label && !query->name)
        return true;
    const CkTestQuery wider = {.label = query->label, .name = query->name};
    g_autoptr(GPtrArray) candidates = ck_tests_select(plan->tests, &wider, true);
    return (query->impact || query->among) && candidates->len > 0;
}

bool ck_testing_check_selection(const CkTestPlan *plan, GError **error)
{
    if (plan->selected->len == 0)
        return may_be_empty(plan) || ck_test_plan_fail_on_nothing(plan, error);
    const CkTest *first = plan->selected->pdata[0];
    g_autofree char *program = ck_test_find_program(first);
    if (plan->by_name && !plan->builds && !program)
        return ck_fail(error, CK_ERROR_NOT_FOUND, "%s is not built\nLeave out --no-build.",
                       first->name);
    return true;
}

bool ck_testing_run(const CkTestPlan *plan, const CkTestRun *options, GPtrArray *results,
                    GError **error)
{
    if (plan->selected->len == 0) {
        ck_note(plan->query.impact ? "No test can be affected." : "No failed test is left to run.");
        return true;
    }
    CkTestRun run = *options;
    run.tree = plan->tree;
    run.tests = plan->selected;
    run.by_name = plan->by_name;
    const bool passed = ck_tests_run(&run, results, error);

    /* That some of a program's cases pass does not clear an earlier failure. */
    const bool partial =
        plan->query.gtest_filter || ck_strings_contain(run.arguments, "--gtest_list_tests");
    g_autoptr(GError) cause = NULL;
    if (results->len > 0 && !ck_test_results_remember(results, partial, plan->tree->dir, &cause))
        ck_warn("%s", cause->message);
    return passed;
}
