#include "testing/session.h"

#include "base/message.h"
#include "base/text.h"
#include "builder/prepare.h"
#include "builder/runtime_deps.h"
#include "graph/absent.h"
#include "graph/ignored.h"
#include "testing/name_pattern.h"
#include "testing/needs.h"
#include "tree/defines.h"

/* A timeout that no session reaches. */
#define DEBUGGING_SECONDS 1e6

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

/* ninja builds just one of a multi-config tree's configurations. */
static bool check_configuration(const CkTestPlan *plan, GError **error)
{
    const char *built = plan->tree->configuration;
    const char *asked = ck_ctest_configuration(plan->tree, &plan->query.ctest);
    if (!built || g_ascii_strcasecmp(asked, built) == 0)
        return true;
    return ck_fail(error, CK_ERROR_FAILED,
                   "this tree builds and tests %s, not %s\n"
                   "To change that: ck configure --build-type %s",
                   built, asked, asked);
}

static bool select_and_build(CkTestPlan *plan, const CkTestRequest *request, GError **error)
{
    CkTree *tree = plan->tree;
    const bool needs_graph = request->only_changed && !ck_tree_is_configured(tree);
    const bool prepares = plan->builds || (needs_graph && request->may_configure);
    if (!(prepares ? ck_builder_prepare(tree, &request->configure, error)
                   : ck_builder_check(tree, &request->configure, error)))
        return false;
    if (!ck_tree_is_configured(tree))
        return true;
    if (!check_configuration(plan, error))
        return false;
    if (request->only_changed &&
        !ck_test_plan_narrow_to_changed(plan, request->changed_since, error))
        return false;
    if (request->only_failed && !narrow_to_failed(plan, error))
        return false;
    return ck_test_plan_prepare(plan, error);
}

bool ck_testing_select(CkTestPlan *plan, const CkTestRequest *request, GError **error)
{
    plan->started = g_get_real_time();
    const bool selected = select_and_build(plan, request, error);
    ck_tree_unlock(plan->tree);
    return selected;
}

/* --changed and --failed may rightly leave nothing, unless there was nothing to choose from. */
static bool may_be_empty(const CkTestPlan *plan)
{
    const CkTestQuery *query = &plan->query;
    const CkTestSelection *selection = plan->selection;
    if (query->ctest.may_select_nothing)
        return true;
    if (selection->filter_ruled_out)
        return false;
    return selection->had_candidates ||
           (query->among && !query->label && selection->names->len == 0);
}

static bool has_test(const GPtrArray *tests, const char *name)
{
    for (guint i = 0; i < tests->len; i++)
        if (g_str_equal(((const CkTest *)tests->pdata[i])->name, name))
            return true;
    return false;
}

static bool fail_on_name(const CkTestPlan *plan, const char *name, GError **error)
{
    const CkTestSelection *selection = plan->selection;
    g_autofree char *need = ck_program_need(name, plan->tree, selection->targets);
    if (need && !plan->builds)
        return ck_fail(error, CK_ERROR_NOT_FOUND, "%s is not built\nLeave out --no-build.", name);
    if (need)
        return ck_fail(error, CK_ERROR_NOT_FOUND, "the target %s makes no test or program to run",
                       name);
    ck_error_set(error, CK_ERROR_NOT_FOUND, "there is no test called '%s'", name);
    if (ck_absent_target_explain(plan->tree, name, error))
        return false;
    g_autoptr(GPtrArray) names = ck_graph_targets(plan->tree, NULL);
    for (guint i = 0; names && i < selection->known->len; i++)
        ck_strings_add_once(names, ((const CkTest *)selection->known->pdata[i])->name);
    if (names)
        ck_error_suggest(error, name, names);
    ck_error_hint(error, "'ck test --list' shows the tests and their labels.");
    return false;
}

static void suggest_labels(const GPtrArray *tests, const char *wanted, GError **error)
{
    g_autoptr(GPtrArray) labels = ck_strings_new();
    for (guint i = 0; i < tests->len; i++) {
        const CkTest *test = tests->pdata[i];
        for (guint j = 0; j < test->labels->len; j++)
            ck_strings_add_once(labels, test->labels->pdata[j]);
    }
    if (!ck_strings_contain(labels, wanted))
        ck_error_suggest(error, wanted, labels);
}

/* Such as rocRAND's BUILD_TEST, or GGML_BUILD_TESTS. The shortest name is the likeliest. */
static const char *find_test_switch_that_is_off(const CkTree *tree)
{
    const char *found = NULL;
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(tree->cache), (GCompareFunc)strcmp);
    for (const GList *item = names; item; item = item->next) {
        const char *name = item->data;
        if (g_regex_match_simple("(^|_)(BUILD|ENABLE|WITH)_(\\w+_)?TEST(S|ING)?$", name, 0, 0) &&
            !ck_cmake_is_true(ck_tree_value(tree, name)) &&
            (!found || strlen(name) < strlen(found)))
            found = name;
    }
    return found;
}

static bool fail_on_no_tests(const CkTree *tree, GError **error)
{
    ck_error_set(error, CK_ERROR_NOT_FOUND, "%s has no tests", tree->dir);
    const char *name = find_test_switch_that_is_off(tree);
    if (name)
        ck_error_hint(error, "The project's %s is off. To turn it on, configure with -D%s=ON", name,
                      name);
    else
        ck_error_hint(error,
                      "A project may leave them out without BUILD_TESTING=ON, or for some GPUs.");
    return false;
}

static bool fail_on_nothing(const CkTestPlan *plan, GError **error)
{
    const CkTestQuery *query = &plan->query;
    const CkTestSelection *selection = plan->selection;
    if (selection->filter_ruled_out)
        return ck_fail(error, CK_ERROR_NOT_FOUND,
                       "the filter '%s' matches no test case\n'ck test --list' shows the cases.",
                       query->gtest_filter);
    const bool has_conditions = ck_test_query_has_conditions(query) || plan->tree->test_preset;
    if (selection->names->len > 0 && !has_conditions)
        return fail_on_name(plan, selection->names->pdata[0], error);
    if (selection->known->len == 0)
        return fail_on_no_tests(plan->tree, error);
    g_autoptr(GString) text = g_string_new("there is no test");
    for (guint i = 0; i < selection->names->len; i++)
        g_string_append_printf(text, " %s '%s'", i ? "or" : "called",
                               (const char *)selection->names->pdata[i]);
    if (query->label)
        g_string_append_printf(text, " with the label %s", query->label);
    g_autofree char *options = ck_shell_join(query->ctest.selecting);
    if (*options)
        g_string_append_printf(text, " for %s", options);
    if (plan->tree->test_preset)
        g_string_append_printf(text, " in the preset %s", plan->tree->test_preset->name);
    ck_error_set(error, CK_ERROR_NOT_FOUND, "%s", text->str);
    if (query->label)
        suggest_labels(selection->known, query->label, error);
    ck_error_hint(error, "'ck test --list' shows the tests and their labels.");
    return false;
}

/* The one test that the user asked for by name, or NULL. */
static const CkTest *find_named_test(const CkTestPlan *plan)
{
    const CkTestSelection *selection = plan->selection;
    if (ck_test_query_has_conditions(&plan->query) || selection->names->len != 1 ||
        selection->chosen->len != 1)
        return NULL;
    const CkTest *test = selection->chosen->pdata[0];
    const char *name = selection->names->pdata[0];
    return g_str_equal(name, test->name) || !ck_name_is_pattern(name) ? test : NULL;
}

bool ck_testing_check_selection(const CkTestPlan *plan, GError **error)
{
    const CkTestSelection *selection = plan->selection;
    if (selection->tests->len == 0)
        return may_be_empty(plan) || fail_on_nothing(plan, error);
    if (selection->unknown_name)
        return fail_on_name(plan, selection->unknown_name, error);
    for (guint i = 0; selection->names->len > 0 && i < selection->program_names->len; i++)
        if (!has_test(selection->chosen, selection->program_names->pdata[i]))
            return fail_on_name(plan, selection->program_names->pdata[i], error);
    const CkTest *named = find_named_test(plan);
    /* A fixture may be what makes the program. */
    const bool runs_alone = named && !named->is_disabled && selection->tests->len == 1;
    if (runs_alone && !plan->builds && !ck_test_plan_is_built(plan, named))
        return ck_fail(error, CK_ERROR_NOT_FOUND, "%s is not built\nLeave out --no-build.",
                       (const char *)selection->names->pdata[0]);
    return true;
}

/* A mistyped second name would otherwise go unnoticed. After an option it may be its value. */
static void mention_plain_argument(const GPtrArray *arguments)
{
    const char *first = arguments->len > 0 ? arguments->pdata[0] : "";
    if (g_ascii_isalpha(*first))
        ck_note("'%s' is no test, so it goes to the tests as an argument", first);
}

/* That some of a program's cases pass does not clear an earlier failure. */
static bool is_partial(const CkTestRun *run)
{
    if (ck_getenv("GTEST_FILTER") || ck_getenv("GTEST_TOTAL_SHARDS"))
        return true;
    return run->gtest_filter || ck_strings_contain(run->arguments, "--gtest_list_tests");
}

/* Every test, or every one that changes can affect, was built and ran in full. */
static bool leaves_none_out(const CkTestPlan *plan, const CkTestRun *run)
{
    const CkTestSelection *selection = plan->selection;
    CkTestQuery others = plan->query;
    others.impact = NULL;
    if (!plan->builds || is_partial(run) || run->arguments->len > 0)
        return false;
    return selection->names->len == 0 && !ck_test_query_has_conditions(&others) &&
           !plan->tree->test_preset;
}

static bool check_debugging(const CkTestPlan *plan, CkTestRun *run, GError **error)
{
    const GPtrArray *chosen = plan->selection->chosen;
    if (chosen->len != 1)
        return ck_fail(
            error, CK_ERROR_FAILED,
            "--gdb takes one test, and %u are selected\n"
            "'ck test --list' shows their names. For a whole program: ck run --gdb TARGET",
            chosen->len);
    run->shown = chosen->pdata[0];
    run->timeout = DEBUGGING_SECONDS;
    run->timeout_is_default = false;
    const char *first = run->shown->command->pdata[0];
    const char *program = ck_test_program(run->shown, plan->tree);
    g_autofree char *quoted = ck_shell_quote(program);
    if (program != first &&
        ck_targets_file_kind(plan->selection->targets, program) == CK_FILE_PROGRAM)
        ck_note("The test's command starts with %s, so that is what the debugger gets.\n"
                "For the program alone: ck run --gdb %s",
                first, quoted);
    return true;
}

/* A result counts only if no test opened a built file that was out of date. */
static bool run_until_current(const CkTestPlan *plan, const CkTestRun *run, GPtrArray *results,
                              GError **error)
{
    if (!plan->built)
        return ck_tests_run(run, results, error);
    g_autoptr(CkRuntimeDeps) deps =
        ck_runtime_deps_new(plan->tree, &plan->ninja, plan->built, NULL, error);
    if (!deps)
        return false;
    for (guint i = 0; i < run->tests->len; i++) {
        const CkTest *test = run->tests->pdata[i];
        g_autoptr(GPtrArray) argv = g_ptr_array_new();
        g_ptr_array_extend(argv, test->command, NULL, NULL);
        g_ptr_array_extend(argv, (GPtrArray *)run->arguments, NULL, NULL);
        ck_runtime_deps_add_command(deps, argv);
    }
    for (ck_runtime_deps_watch(deps);;) {
        g_autoptr(GError) failure = NULL;
        const bool passed = ck_tests_run(run, results, &failure);
        bool again = false;
        const bool checked = ck_runtime_deps_check(deps, run->debugger ? NULL : &again, error);
        if (checked && !again) {
            if (!passed)
                g_propagate_error(error, g_steal_pointer(&failure));
            return passed;
        }
        g_ptr_array_set_size(results, 0);
        if (!checked)
            return false;
    }
}

bool ck_testing_run(const CkTestPlan *plan, const CkTestRun *options, GPtrArray *results,
                    GError **error)
{
    const CkTestSelection *selection = plan->selection;
    if (selection->tests->len == 0) {
        ck_note(plan->query.impact  ? "No test can be affected."
                : plan->query.among ? "No failed test is left to run."
                                    : "No test is selected.");
        return true;
    }
    mention_plain_argument(selection->arguments);
    g_autoptr(GPtrArray) arguments = g_ptr_array_copy(selection->arguments, NULL, NULL);
    g_ptr_array_extend(arguments, (GPtrArray *)options->arguments, NULL, NULL);
    CkTestRun run = *options;
    run.tree = plan->tree;
    run.ctest = &plan->query.ctest;
    run.known = selection->known;
    run.tests = selection->tests;
    run.shown = run.ctest->is_verbose ? NULL : find_named_test(plan);
    run.arguments = arguments;
    run.gtest_filter = plan->query.gtest_filter;
    if (run.debugger && !check_debugging(plan, &run, error))
        return false;
    const bool passed = run_until_current(plan, &run, results, error);
    if (passed && leaves_none_out(plan, &run))
        ck_ignored_note_pass(plan->tree, plan->started);

    g_autoptr(GError) cause = NULL;
    if (results->len > 0 &&
        !ck_test_results_remember(results, is_partial(&run), plan->tree->dir, &cause))
        ck_warn("%s", cause->message);
    return passed;
}
