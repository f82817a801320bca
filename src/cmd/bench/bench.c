#include "cli/json/bench.h"
#include "base/dry_run.h"
#include "base/message.h"
#include "bench/check.h"
#include "cli/html.h"
#include "cli/live.h"
#include "cli/markdown.h"
#include "cli/report_file.h"
#include "cli/terminal.h"
#include "cmd/bench/options.h"
#include "cmd/bench/report.h"
#include "cmd/building/options.h"
#include "cmd/gpu_wait.h"
#include "cmd/launcher.h"

#include <math.h>

static bool is_markdown_report(const char *start)
{
    return g_str_has_prefix(start, "# " CK_BENCH_REPORT_TITLE "\n");
}

static bool check_outputs(const CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    const char *markdown = ck_args_value(args, "markdown");
    if (!markdown && !ck_args_exclusive(args, error, "markdown", "json", NULL))
        return false;
    return ck_report_check_path(markdown, is_markdown_report, error) &&
           ck_report_check_path(ck_args_value(args, "html"), ck_report_is_html, error);
}

static void show_test_line(int fd G_GNUC_UNUSED, const char *line)
{
    fprintf(stderr, "%s\n", line);
}

static bool run_checks(const CkContext *context, const CkBenchOptions *options, CkTree *tree,
                       const CkBuildRequest *build, GError **error)
{
    g_autoptr(GPtrArray) names = ck_args_values(context->args, "check");
    g_autoptr(GPtrArray) no_arguments = g_ptr_array_new();
    CkTestRun run = {
        .arguments = no_arguments,
        .launcher = options->launcher,
        .timeout_is_default = true,
        .to_stderr = true,
        .show = show_test_line,
    };
    const CkValue timeout = ck_context_value(context, "timeout", CK_SETTING_TEST_TIMEOUT);
    if (timeout.text && !ck_parse_seconds(timeout.text, timeout.origin, &run.timeout, error))
        return false;
    for (guint i = 0; i < names->len; i++)
        if (!ck_bench_check(tree, names->pdata[i], build, &run, error))
            return false;
    return true;
}

static bool prepare(CkContext *context, const CkBenchOptions *options, CkBuildRequest *build,
                    CkSides *sides, GError **error)
{
    if (ck_bench_needs_tree(context)) {
        if (!(sides->tree = ck_context_tree(context, error)))
            return false;
        ck_cmd_note_outer_root(context);
        build->configure = ck_cmd_configure_request(context);
        build->configure.to_stderr = !ck_dry_run();
        if (!ck_cmd_ninja_request(context, !ck_dry_run(), &build->ninja, error))
            return false;
    }
    const bool launched = options->launcher->len > 0;
    for (int side = 0; side < 2; side++)
        if (options->commands[side] &&
            !ck_sides_add_command(sides, side, options->commands[side], build, launched, error))
            return false;
    return ck_sides_add_deps(sides, build, error) &&
           run_checks(context, options, sides->tree, build, error);
}

/* `failure` is that of the measuring, after which there may still be a `result` to show. */
static bool measure(const CkContext *context, const CkBenchOptions *options,
                    const CkBuildRequest *build, CkSides *sides, CkBenchResult *result,
                    GError **failure, GError **error)
{
    const char *ref = ck_args_value(context->args, "baseline");
    for (;;) {
        if (ref && !ck_sides_add_baseline(sides, ref, options->commands[CK_AFTER], build, error))
            return false;
        ck_sides_finish(sides);
        ck_bench_measure(sides, &options->request, result, failure);
        ck_live_erase();
        if (!result->found_deps)
            return true;
        ck_bench_result_clear(result);
        *result = (CkBenchResult){0};
        if (!ck_sides_build_deps(sides, error))
            return false;
    }
}

static bool show(const CkContext *context, const CkSides *sides, const CkBenchResult *result,
                 GError **error)
{
    const char *markdown = ck_args_value(context->args, "markdown");
    const char *html = ck_args_value(context->args, "html");
    if (ck_context_json(context))
        ck_json_print_bench(sides, result);
    g_autoptr(CkReport) text = ck_bench_report(sides, result, CK_BENCH_FOR_MARKDOWN);
    if (!markdown && ck_args_has(context->args, "markdown")) {
        ck_report_write_markdown(text, stdout);
    } else if (!ck_context_json(context) && result->cases->runs > 0) {
        g_autoptr(CkReport) report = ck_bench_report(sides, result, CK_BENCH_FOR_TERMINAL);
        ck_report_print(report, stdout);
    }
    fflush(stdout);
    g_autoptr(CkReport) page = html ? ck_bench_report(sides, result, CK_BENCH_FOR_PAGE) : NULL;
    return (!markdown || ck_report_save(text, ck_report_write_markdown, markdown, error)) &&
           (!html || ck_report_save(page, ck_report_write_html, html, error));
}

/* A gate's script tells "not shown to be within" from all else by the status. */
static bool pass_on_failure(const CkBenchResult *result, bool gated, GError *failure,
                            GError **error)
{
    if (gated && result->end == CK_BENCH_FAILED)
        return ck_fail_status(error, CK_STATUS_CHECK_FAILED, "--fail-over is undecided: %s",
                              failure->message);
    g_propagate_error(error, g_error_copy(failure));
    return false;
}

static bool check_some_time(const CkCases *cases, GError **error)
{
    for (guint i = 0; i < cases->all->len; i++)
        if (!isnan(((const CkCase *)cases->all->pdata[i])->time[CK_AFTER]))
            return true;
    return ck_fail(error, CK_ERROR_FAILED, "nothing was measured: no case has a time");
}

static bool run(CkContext *context, GError **error)
{
    g_auto(CkBenchOptions) options = {0};
    g_auto(CkSides) sides = {0};
    CkBuildRequest build = {0};
    if (!ck_bench_options_read(context, &options, error) || !check_outputs(context, error) ||
        !prepare(context, &options, &build, &sides, error))
        return false;
    options.request.progress = ck_is_terminal(fileno(stderr)) ? ck_bench_show_progress : NULL;
    g_auto(CkBenchResult) result = {0};
    g_autoptr(GError) failure = NULL;
    if (!measure(context, &options, &build, &sides, &result, &failure, error))
        return false;
    if (result.cases && !show(context, &sides, &result, error))
        return false;
    const bool gated = isfinite(options.request.criteria.limit);
    if (failure)
        return pass_on_failure(&result, gated, failure, error);
    if (!result.cases)
        return true;
    return gated ? ck_cases_check_limit(result.cases, error) : check_some_time(result.cases, error);
}

static const CkOption options[] = {
    {"baseline", "REF", .help = "Compare the working tree with this commit",
     .completes = CK_COMPLETE_REFS},
    {"check", "TEST", "Time nothing unless this test passes; may be repeated",
     .completes = CK_COMPLETE_TESTS},
    {"fail-over", "PCT", .help = "Exit with 2 unless each case is shown to be at most PCT slower"},
    {"threshold", "PCT", .help = "Call smaller changes the same (default: 2)"},
    {"max-runs", "N", .help = "Stop after N runs of each side (default: 50)"},
    {"max-time", "TIME", .help = "Start no run after TIME, and kill one that long (default: 5m)"},
    {"pattern", "REGEX", .help = "Read the time from the group in this, as in 'took ([0-9.]+)'"},
    {"unit", "UNIT", .help = "Of a time that --pattern finds without one: ns, us, ms or s",
     .choices = (const char *const[]){"ns", "us", "ms", "s", NULL}},
    {"markdown", "[FILE.md]", "Print Markdown for a pull request, or write it to a file",
     .completes = CK_COMPLETE_FILES, .is_result = true},
    {"html", "FILE", "Write a page that plots each run", .completes = CK_COMPLETE_FILES,
     .is_result = true},
    CK_LAUNCHER_OPTION,
    CK_ALL_GPUS_OPTION,
    CK_NINJA_OPTIONS,
    CK_BUILD_DIR_OPTION,
    CK_PRESET_OPTION,
    {0},
};

const CkCommand ck_cmd_bench = {
    .name = "bench",
    .operands = "PROGRAM [ARG...] [--vs PROGRAM [ARG...]]",
    .summary = "Tell whether a change made a program faster",
    .details = "PROGRAM is a target, a path or a command. Options go before it. ck reads the\n"
               "times that it prints, and runs both sides in turns until the answer is clear.\n"
               "\n"
               "Examples:\n"
               "  ck bench --baseline HEAD example_gemm_xdl_fp16 0 1 1\n"
               "  ck bench --baseline main --check test_gemm --fail-over 3 gemm_bench\n"
               "  ck bench transpose_bench --pad 0 --vs transpose_bench --pad 1",
    .options = options,
    .flags = CK_RUNS_IN_TREE | CK_RUNS_PROGRAMS | CK_TAKES_JSON | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_TARGETS,
    .options_end_after = 1,
    .run = run,
    .needs_tree = ck_bench_needs_tree,
};
