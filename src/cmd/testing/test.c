#include "base/dry_run.h"
#include "base/message.h"
#include "base/text.h"
#include "base/text_suggest.h"
#include "cli/json/testing.h"
#include "cmd/building/options.h"
#include "cmd/launcher.h"
#include "cmd/testing/junit.h"
#include "cmd/testing/operands.h"
#include "cmd/testing/report.h"
#include "testing/list.h"
#include "testing/session.h"
#include "tree/debugger.h"

#include <unistd.h>

/* The name must not pass for a target: Composable Kernel's `smoke` runs ctest by itself. */
static bool check_suite_name(const CkTestPlan *plan, const char *name, GError **error)
{
    g_autoptr(GPtrArray) tests = ck_tests_list(plan->tree, &plan->query.ctest, NULL);
    for (guint i = 0; tests && i < tests->len; i++)
        if (g_str_equal(((const CkTest *)tests->pdata[i])->name, name))
            return true;
    return ck_fail(error, CK_ERROR_USAGE, "'%s' is not a test\nDid you mean --%s?", name, name);
}

static bool read_selection(const CkArgs *args, const CkTestOperands *operands, CkTestPlan *plan,
                           GError **error)
{
    static const char *const suites[] = {"smoke", "regression", "all", NULL};
    if (!ck_args_exclusive(args, error, "smoke", "regression", "label", "all", NULL))
        return false;
    CkTestQuery *query = &plan->query;
    query->operands = operands->before_dashes;
    query->ctest = operands->ctest;
    query->gtest_filter = operands->gtest_filter;
    query->names_may_be_parts = operands->lists;
    query->label = ck_args_has(args, "smoke")        ? "SMOKE_TEST"
                   : ck_args_has(args, "regression") ? "REGRESSION_TEST"
                                                     : ck_args_value(args, "label");
    plan->builds = !operands->lists && !ck_args_has(args, "no-build");
    plan->asks_for_all = ck_args_has(args, "all");
    if (operands->lists || ck_test_query_has_conditions(query) || plan->tree->test_preset ||
        plan->asks_for_all || ck_args_has(args, "changed") || ck_args_has(args, "failed"))
        return true;
    const char *name = operands->first_name;
    if (!name)
        return ck_fail(error, CK_ERROR_USAGE,
                       "name a test, or pass --smoke, --regression, --all, --changed or --failed");
    return !g_strv_contains(suites, name) || check_suite_name(plan, name, error);
}

static void show_line(int fd, const char *line)
{
    FILE *stream = fd == STDOUT_FILENO ? stdout : stderr;
    fprintf(stream, "%s\n", line);
    fflush(stream);
}

static bool read_run_options(const CkContext *context, CkTestRun *run, GError **error)
{
    if (!ck_args_exclusive(context->args, error, "gdb", "json", NULL) ||
        !ck_args_exclusive(context->args, error, "gdb", "junit", NULL))
        return false;
    const CkValue timeout = ck_context_value(context, "timeout", CK_SETTING_TEST_TIMEOUT);
    if (timeout.text && !ck_parse_seconds(timeout.text, timeout.origin, &run->timeout, error))
        return false;
    int64_t parallel = 0;
    if (!ck_args_int(context->args, "parallel", 1, 4096, &parallel, error))
        return false;
    run->timeout_is_default = !timeout.from_option;
    run->parallel = (unsigned)parallel;
    run->to_stderr = ck_context_json(context);
    run->show = show_line;
    return true;
}

static bool select_tests(CkContext *context, CkTestPlan *plan, GError **error)
{
    const CkTestRequest request = {
        .configure = ck_cmd_configure_request(context),
        .may_configure = !ck_args_has(context->args, "no-build"),
        .only_failed = ck_args_has(context->args, "failed"),
        .only_changed = ck_args_has(context->args, "changed"),
        .changed_since = ck_args_value(context->args, "changed"),
    };
    if (request.only_changed && !ck_context_root(context, error))
        return false;
    if (!ck_cmd_ninja_request(context, !ck_dry_run(), &plan->ninja, error))
        return false;
    return ck_test_junit_check(context, error) && ck_testing_select(plan, &request, error);
}

static void list_tests(const CkContext *context, const CkTestPlan *plan)
{
    if (plan->selection->tests->len == 0)
        ck_note("No test is selected");
    if (ck_context_json(context))
        ck_json_print_test_list(plan);
    else
        ck_test_report_list(plan);
}

static bool run_tests(const CkContext *context, const CkTestPlan *plan, const CkTestRun *run,
                      GError **error)
{
    if (!ck_testing_check_selection(plan, error))
        return false;
    g_autoptr(GPtrArray) results = ck_test_results_new();
    const bool passed = ck_testing_run(plan, run, results, error);
    if (!ck_context_json(context))
        ck_test_report_results(results);
    else if (!ck_dry_run())
        ck_json_print_test_results(results);
    return ck_test_junit_write(context, results, *error, passed ? error : NULL) && passed;
}

/* By itself, compute-sanitizer ends with the program's status whatever it has found. */
static void make_sanitizer_strict(GPtrArray *launcher)
{
    g_autofree char *line = ck_strings_join(launcher, " ");
    for (guint i = 0; i < launcher->len && !strstr(line, "--error-exitcode"); i++) {
        g_autofree char *name = g_path_get_basename(launcher->pdata[i]);
        if (!g_str_equal(name, "compute-sanitizer"))
            continue;
        g_ptr_array_insert(launcher, (gint)i + 1, g_strdup("--error-exitcode"));
        g_ptr_array_insert(launcher, (gint)i + 2, g_strdup("1"));
        return;
    }
}

/* After the first name, what ck does not know goes to the tests, which may well ignore it. */
static void warn_of_slips(const CkArgs *args, const CkTestSelection *selection)
{
    g_autoptr(GPtrArray) names = ck_test_long_options(args);
    for (guint i = 0; i < selection->known->len; i++)
        g_ptr_array_add(names, g_strdup(((const CkTest *)selection->known->pdata[i])->name));
    for (guint i = 0; i < selection->arguments->len; i++) {
        const char *argument = selection->arguments->pdata[i];
        g_autofree char *name = g_strndup(argument, strcspn(argument, "="));
        const char *meant = ck_find_mistyped(name, names);
        if (meant)
            ck_warn("'%s' is passed to the tests as an argument\nDid you mean '%s'? If not, put it "
                    "after --.",
                    name, meant);
    }
}

static bool run_as_asked(CkContext *context, const CkTestPlan *plan, CkTestRun run, GError **error)
{
    warn_of_slips(context->args, plan->selection);
    g_autoptr(GPtrArray) debugger = NULL;
    if (ck_args_has(context->args, "gdb") && !(debugger = ck_tree_debugger(plan->tree, error)))
        return false;
    run.debugger = debugger;
    return run_tests(context, plan, &run, error);
}

static bool run(CkContext *context, GError **error)
{
    g_auto(CkTestOperands) operands = {0};
    if (!ck_test_operands_read(context->args, &operands, error))
        return false;
    g_auto(CkTestPlan) plan = {.tree = ck_context_tree(context, error)};
    if (!plan.tree)
        return false;
    const CkPreset *preset = plan.tree->test_preset;
    operands.lists |= preset && preset->only_lists;
    operands.ctest.may_select_nothing |= preset && preset->may_select_nothing;
    if (!read_selection(context->args, &operands, &plan, error))
        return false;
    ck_cmd_note_outer_root(context);
    g_autoptr(GPtrArray) launcher =
        operands.lists ? ck_strings_new() : ck_cmd_launcher(context, error);
    if (!launcher)
        return false;
    make_sanitizer_strict(launcher);
    CkTestRun options = {.arguments = operands.arguments, .launcher = launcher};
    if (!read_run_options(context, &options, error) || !select_tests(context, &plan, error))
        return false;
    if (!plan.selection)
        ck_note("Which tests would run is known only once the tree is configured");
    else if (operands.lists)
        list_tests(context, &plan);
    else
        return run_as_asked(context, &plan, options, error);
    return true;
}

static const CkOption options[] = {
    {"smoke", .help = "The tests labelled SMOKE_TEST"},
    {"regression", .help = "The tests labelled REGRESSION_TEST"},
    {"label", "LABEL", .help = "The tests with a label that contains this"},
    {"all", .help = "Every test"},
    {"changed", "[REF]", .help = "Only tests that the changes since REF can affect",
     .completes = CK_COMPLETE_REFS},
    {"failed", .help = "Only tests that failed when they last ran"},
    {"filter", "FILTER", .help = "Only these gtest cases, as in '*Fp16*' or '-*Slow*'"},
    {"list", .help = "List the selected tests, or all, and run nothing"},
    {"no-build", .help = "Run what is there, without building it first"},
    {"timeout", "TIME", .help = "Kill a test after TIME: 90, 90s, 10m or 2h"},
    {"parallel", "N", .help = "Run N tests at once (default: one on each GPU)"},
    {"gdb", .help = "Start the one selected test in rocgdb, cuda-gdb or gdb"},
    CK_LAUNCHER_OPTION,
    {"junit", "FILE", .help = "Write the results as JUnit XML", .completes = CK_COMPLETE_FILES,
     .is_result = true},
    {"output-junit", "FILE", .is_result = true},
    CK_NINJA_OPTIONS,
    CK_BUILD_DIR_OPTION,
    CK_PRESET_OPTION,
    {0},
};

const CkCommand ck_cmd_test = {
    .name = "test",
    .operands = "[NAME...] [ARGUMENT...]",
    .summary = "Build and run tests",
    .details = "NAME is a test, a program's target or a pattern. Any other argument,\n"
               "--gtest_* options and all after -- go to the tests. Status 77 is a skip.\n"
               "ctest runs the tests, and its options work here: -R, -E, -L, -LE, --repeat,\n"
               "--stop-on-failure and others. --preset takes a test preset too.\n"
               "\n"
               "Examples:\n"
               "  ck test test_gemm_fp16 --gtest_filter='*Small*'\n"
               "  ck test --smoke --timeout 5m --junit results.xml\n"
               "  ck test -R 'gemm_(fp16|bf16)' --repeat until-fail:20\n"
               "  ck test --changed origin/develop --list",
    .options = options,
    .flags = CK_RUNS_IN_TREE | CK_RUNS_PROGRAMS | CK_TAKES_JSON | CK_TAKES_DRY_RUN |
             CK_KEEPS_UNKNOWN_OPTIONS | CK_PREFERS_TEST_PRESET,
    .completes = CK_COMPLETE_TESTS,
    .run = run,
    .before_placing = ck_test_junit_discard,
    .after_failure = ck_test_junit_ensure,
};
