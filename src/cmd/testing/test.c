#include "base/dry_run.h"
#include "base/message.h"
#include "base/text.h"
#include "cmd/building/ninja_options.h"
#include "cmd/building/tree_options.h"
#include "cmd/testing/junit.h"
#include "cmd/testing/report.h"
#include "testing/name_pattern.h"
#include "testing/plan.h"
#include "testing/run.h"

#include <unistd.h>

typedef struct {
    CkContext *context;
    char *build_dir;
    char *list_pattern;
    CkTestPlan plan;
    CkTestRun run;
    GPtrArray *arguments;
    GPtrArray *failed;
    GPtrArray *results;
    CkJson *json;
} Session;

static void session_clear(Session *session)
{
    ck_test_plan_clear(&session->plan);
    g_free(session->build_dir);
    g_free(session->list_pattern);
    g_ptr_array_unref(session->arguments);
    g_ptr_array_unref(session->failed);
    g_ptr_array_unref(session->results);
    g_clear_pointer(&session->json, ck_json_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

static bool has(const Session *session, const char *option)
{
    return ck_args_has(session->context->args, option);
}

static bool fail_on_option(const CkArgs *args, const char *word, GError **error)
{
    ck_args_fail_on_unknown(args, word, error);
    ck_error_hint(error, "A test's own options go after its name, or after --.");
    return false;
}

/* The first word before `--` that is not gtest's is the name; all others are for the tests. */
static bool read_operands(Session *session, GError **error)
{
    const CkArgs *args = session->context->args;
    CkTestQuery *query = &session->plan.query;
    for (guint i = 0; i < args->operands->len; i++) {
        const char *word = args->operands->pdata[i];
        if (query->name || i >= args->before_dashes || g_str_has_prefix(word, "--gtest_"))
            g_ptr_array_add(session->arguments, g_strdup(word));
        else if (*word == '-')
            return fail_on_option(args, word, error);
        else
            query->name = word;
    }
    if (has(session, "filter"))
        g_ptr_array_add(session->arguments,
                        g_strconcat(CK_GTEST_FILTER, ck_args_value(args, "filter"), NULL));
    for (guint i = 0; i < session->arguments->len; i++)
        if (g_str_has_prefix(session->arguments->pdata[i], CK_GTEST_FILTER))
            query->gtest_filter =
                (const char *)session->arguments->pdata[i] + strlen(CK_GTEST_FILTER);
    return true;
}

static bool read_selection(Session *session, GError **error)
{
    static const char *const suites[] = {"smoke", "regression", "all", NULL};
    const CkArgs *args = session->context->args;
    CkTestPlan *plan = &session->plan;
    if (!ck_args_exclusive(args, error, "smoke", "regression", "label", "all", NULL) ||
        !read_operands(session, error))
        return false;
    const char *name = plan->query.name;
    plan->query.label = has(session, "smoke")        ? "SMOKE_TEST"
                        : has(session, "regression") ? "REGRESSION_TEST"
                                                     : ck_args_value(args, "label");
    const bool lists = has(session, "list");
    const bool many = plan->query.label || has(session, "all") || has(session, "changed") ||
                      has(session, "failed") || lists;
    if (!many && !name)
        return ck_fail(error, CK_ERROR_USAGE,
                       "name a test, or pass --smoke, --regression, --all, --changed or --failed");
    if (!many && g_strv_contains(suites, name))
        return ck_fail(error, CK_ERROR_USAGE, "'%s' is not a test\nDid you mean --%s?", name, name);
    if (lists && name && !ck_name_is_pattern(name))
        plan->query.name = session->list_pattern = g_strconcat("*", name, "*", NULL);
    plan->by_name = !many && !ck_name_is_pattern(name);
    plan->builds = !lists && !has(session, "no-build");
    return true;
}

static bool read_timeout(Session *session, GError **error)
{
    const CkContext *context = session->context;
    const char *text = ck_context_value(context, "timeout", CK_SETTING_TEST_TIMEOUT);
    session->run.timeout_is_default = !has(session, "timeout");
    const char *origin = session->run.timeout_is_default
                             ? ck_settings_origin(context->settings, CK_SETTING_TEST_TIMEOUT)
                             : "--timeout";
    return !text || ck_parse_seconds(text, origin, &session->run.timeout, error);
}

static void show_line(int fd, const char *line)
{
    FILE *stream = fd == STDOUT_FILENO ? stdout : stderr;
    fprintf(stream, "%s\n", line);
    fflush(stream);
}

static bool read_options(Session *session, GError **error)
{
    CkContext *context = session->context;
    session->plan.ninja.build_dir = session->build_dir;
    session->run = (CkTestRun){.build_dir = session->build_dir,
                               .arguments = session->arguments,
                               .to_stderr = ck_context_json(context),
                               .show = show_line};
    int64_t parallel = 0;
    if (!read_selection(session, error) || !read_timeout(session, error) ||
        !ck_args_int(context->args, "parallel", 1, 4096, &parallel, error) ||
        !ck_ninja_read_options(context, &session->plan.ninja, error))
        return false;
    session->run.parallel = (unsigned)parallel;
    session->run.by_name = session->plan.by_name;
    session->plan.ninja.to_stderr = !ck_dry_run();
    return true;
}

static bool narrow_to_failed(Session *session, GError **error)
{
    g_autoptr(GPtrArray) earlier = ck_test_results_load(session->build_dir, error);
    if (!earlier)
        return false;
    for (guint i = 0; i < earlier->len; i++) {
        const CkTestResult *result = earlier->pdata[i];
        if (ck_test_status_is_failure(result->status))
            g_ptr_array_add(session->failed, g_strdup(result->name));
    }
    session->plan.query.among = session->failed;
    return earlier->len > 0 ||
           ck_fail(error, CK_ERROR_NOT_FOUND, "ck has run no test in %s yet", session->build_dir);
}

/* The tree is locked while it is built, and free again while tests run. */
static bool select_and_build(Session *session, GError **error)
{
    g_auto(CkFd) lock = -1;
    CkTestPlan *plan = &session->plan;
    const bool configures = plan->builds || (has(session, "changed") && !has(session, "no-build") &&
                                             !ck_tree_is_configured(session->build_dir));
    if (!(configures ? ck_cmd_tree_prepare(session->context, session->build_dir,
                                           CK_CONFIGURE_UPDATE, &lock, error)
                     : ck_cmd_tree_check(session->context, session->build_dir, error)))
        return false;
    if (!ck_tree_is_configured(session->build_dir))
        return true;
    CkContext *context = session->context;
    if (has(session, "changed") &&
        !(ck_context_root(context, error) &&
          ck_test_plan_narrow_to_changed(plan, context->root,
                                         ck_args_value(context->args, "changed"),
                                         has(session, "no-build") ? NULL : &lock, error)))
        return false;
    return (!has(session, "failed") || narrow_to_failed(session, error)) &&
           ck_test_plan_prepare(plan, error);
}

/* That some of a program's cases pass does not clear an earlier failure. */
static void remember_results(const Session *session)
{
    const bool partial = session->plan.query.gtest_filter ||
                         ck_strings_contain(session->arguments, "--gtest_list_tests");
    g_autoptr(GError) cause = NULL;
    if (session->results->len > 0 &&
        !ck_test_results_remember(session->results, partial, session->build_dir, &cause))
        ck_warn("%s", cause->message);
}

static bool report(const Session *session, const GError *failure, GError **error)
{
    remember_results(session);
    ck_test_report_results(session->results, session->json);
    return ck_test_junit_write(session->context, session->results, failure, error);
}

static bool run_selected(Session *session, GError **error)
{
    const CkTestPlan *plan = &session->plan;
    session->run.tests = plan->selected;
    if (plan->selected->len > 0) {
        const CkTest *first = plan->selected->pdata[0];
        g_autofree char *program = ck_test_find_program(first);
        if (plan->by_name && !plan->builds && !program)
            return ck_fail(error, CK_ERROR_NOT_FOUND, "%s is not built\nLeave out --no-build.",
                           first->name);
        const bool passed = ck_tests_run(&session->run, session->results, error);
        return report(session, *error, passed ? error : NULL) && passed;
    }
    /* Having nothing to do is an answer here, unless there was nothing to choose from. */
    const CkTestQuery query = {.label = plan->query.label, .name = plan->query.name};
    g_autoptr(GPtrArray) candidates = ck_tests_select(plan->tests, &query, true);
    const bool is_answer =
        (plan->query.impact || plan->query.among) &&
        (candidates->len > 0 || (!query.label && !query.name && plan->query.among));
    if (!is_answer)
        return ck_test_plan_fail_on_nothing(plan, error);
    ck_note(plan->query.impact ? "No test can be affected." : "No failed test is left to run.");
    return report(session, NULL, error);
}

static bool run(CkContext *context, GError **error)
{
    g_auto(Session) session = {
        .context = context,
        .build_dir = ck_cmd_tree_dir(context, error),
        .arguments = ck_strings_new(),
        .failed = ck_strings_new(),
        .results = ck_test_results_new(),
        .json = ck_context_json(context) ? ck_json_new_object() : NULL,
    };
    if (!session.build_dir || !read_options(&session, error) ||
        !ck_test_junit_check(context, error) || !select_and_build(&session, error))
        return false;
    if (!session.plan.selected) {
        ck_note("Which tests would run is known only once the tree is configured");
        return true;
    }
    bool succeeded = true;
    if (has(&session, "list")) {
        if (session.plan.selected->len == 0)
            ck_note("No test is selected");
        ck_test_report_list(session.plan.selected, session.plan.query.impact, session.json);
    } else {
        succeeded = run_selected(&session, error);
    }
    if (ck_json_get(session.json, "tests") && (!ck_dry_run() || has(&session, "list")))
        ck_json_print(session.json);
    return succeeded;
}

static const CkOption options[] = {
    {"smoke", .help = "The tests labelled SMOKE_TEST"},
    {"regression", .help = "The tests labelled REGRESSION_TEST"},
    {"label", "LABEL", .help = "The tests with a label that contains this"},
    {"all", .help = "Every test"},
    {"changed", "[REF]", .help = "Only tests that the changes since REF can affect"},
    {"failed", .help = "Only tests that failed when they last ran"},
    {"filter", "FILTER", .help = "Only these gtest cases, as in '*Fp16*' or '-*Slow*'"},
    {"list", .help = "List the selected tests, or all, and run nothing"},
    {"no-build", .help = "Run what is there, without building it first"},
    {"timeout", "TIME", .help = "End a test after TIME: 90, 90s, 10m or 2h"},
    {"parallel", "N", .help = "Run N tests at once (default: one on each GPU)"},
    {"junit", "FILE", .help = "Write the results as JUnit XML", .completes = CK_COMPLETE_FILES},
    CK_NINJA_OPTIONS,
    CK_BUILD_DIR_OPTION,
    CK_PRESET_OPTION,
    {0},
};

const CkCommand ck_cmd_test = {
    .name = "test",
    .operands = "[NAME] [ARGUMENT...]",
    .summary = "Build and run tests",
    .details = "NAME is a test, a program's target or a pattern. Further words, --gtest_* options\n"
               "and all after -- go to the test. Status 77 is a skip.\n"
               "\n"
               "Examples:\n"
               "  ck test test_gemm_fp16 --gtest_filter='*Small*'\n"
               "  ck test --smoke --timeout 5m --junit results.xml\n"
               "  ck test --changed origin/develop --list",
    .options = options,
    .flags = CK_RUNS_IN_TREE | CK_TAKES_JSON | CK_TAKES_DRY_RUN | CK_KEEPS_UNKNOWN_OPTIONS,
    .completes = CK_COMPLETE_TESTS,
    .run = run,
    .build_dir = ck_cmd_tree_dir,
};
