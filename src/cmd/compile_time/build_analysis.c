#include "base/dry_run.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/html.h"
#include "cli/json/compile_time.h"
#include "cli/markdown.h"
#include "cli/report_file.h"
#include "cli/terminal.h"
#include "cmd/building/options.h"
#include "cmd/compile_time/report.h"
#include "cmd/table.h"
#include "compile_time/baseline.h"
#include "compile_time/gather.h"
#include "compile_time/names.h"
#include "compile_time/traced_build.h"
#include "compile_time/traced_tree.h"

#define DEFAULT_REPORT "build_time_analysis_report.md"

/* Neither need exist. */
static bool is_one_path(const char *first, const char *second)
{
    g_autofree char *a = ck_path_resolve(first, NULL);
    g_autofree char *b = ck_path_resolve(second, NULL);
    return g_str_equal(a, b);
}

static bool is_analysis_report(const char *start)
{
    g_autofree char *heading = g_strndup(start, strcspn(start, "\n"));
    return ck_report_is_html(start) ||
           (g_str_has_prefix(heading, "# ") && strcasestr(heading, CK_COSTS_TITLE));
}

/* Checked before the build, which may take hours. `*document` is the Markdown file, if any. */
static bool choose_outputs(CkContext *context, char **document, GError **error)
{
    const char *markdown = ck_args_value(context->args, "output");
    const char *html = ck_args_value(context->args, "html");
    if (ck_args_has(context->args, "traces") || (markdown && strchr(markdown, '/'))) {
        *document = g_strdup(markdown);
    } else {
        const char *root = ck_context_root(context, error);
        if (!root)
            return false;
        g_autofree char *path = g_build_filename(root, markdown ? markdown : DEFAULT_REPORT, NULL);
        *document = ck_path_display(path);
    }
    if (html && *document && is_one_path(*document, html))
        return ck_fail(error, CK_ERROR_USAGE, "--output and --html both name %s", html);
    return ck_report_check_path(*document, is_analysis_report, error) &&
           ck_report_check_path(html, is_analysis_report, error);
}

static bool save(const CkCostsView *view, CkCostsForm form, const char *path, GError **error)
{
    if (!path || ck_dry_run())
        return true;
    g_autoptr(CkReport) report = ck_costs_report(view, form);
    return ck_report_save(report,
                          form == CK_COSTS_PAGE ? ck_report_write_html : ck_report_write_markdown,
                          path, error);
}

static bool show(const CkContext *context, const CkCostsView *view, const char *document,
                 GError **error)
{
    if (ck_context_json(context)) {
        ck_json_print_costs(view);
    } else {
        g_autoptr(CkReport) summary = ck_costs_report(view, CK_COSTS_SUMMARY);
        ck_report_print(summary, stdout);
    }
    fflush(stdout);
    return save(view, CK_COSTS_DOCUMENT, document, error) &&
           save(view, CK_COSTS_PAGE, ck_args_value(context->args, "html"), error);
}

static bool check_operands(const CkArgs *args, GError **error)
{
    const bool traces = ck_args_has(args, "traces");
    if (args->operands->len == 0)
        return ck_fail(error, CK_ERROR_USAGE, "no %s given", traces ? "file or folder" : "target");
    if (args->operands->len > 1 && !traces)
        return ck_fail(
            error, CK_ERROR_USAGE,
            "only one target can be analysed at a time\nFor existing traces, add --traces.");
    const char *first = ck_args_operand(args, 0);
    if (!traces && ck_time_trace_is_named_as_json(first) && ck_is_file(first))
        return ck_fail(error, CK_ERROR_USAGE, "%s is no target\nFor existing traces, add --traces.",
                       first);
    return ck_args_exclusive(args, error, "traces", "granularity", NULL);
}

static bool read_view_options(const CkArgs *args, CkCostsView *view, GError **error)
{
    int order = CK_ORDER_SELF;
    int pass = CK_PASS_BOTH;
    int64_t top = 0;
    if (!ck_args_choice(args, "sort", &order, error) ||
        !ck_args_choice(args, "pass", &pass, error) ||
        !ck_args_int(args, "top", 1, G_MAXINT, &top, error))
        return false;
    *view = (CkCostsView){.order = (CkRankOrder)order, .pass = (CkPass)pass, .top = (guint)top};
    return true;
}

/* The traces stay as they are while `*traced` is open. */
static GPtrArray *build_target(CkContext *context, CkCostsView *view,
                               const CkCostsBaseline *baseline, CkTree **traced, GError **error)
{
    const CkTree *user_tree = ck_context_tree(context, error);
    if (!user_tree || !ck_context_root(context, error))
        return NULL;
    CkTracing tracing = {.configure = ck_cmd_configure_request(context),
                         .keep_settings = ck_args_has(context->args, "no-reconfigure")};
    tracing.configure.like_tree = user_tree;
    tracing.configure.to_stderr = true;
    tracing.granularity_us = tracing.keep_settings ? -1 : 1;
    const CkValue granularity =
        ck_context_value(context, "granularity", CK_SETTING_ANALYSIS_GRANULARITY);
    if (granularity.text && !ck_parse_int(granularity.text, granularity.origin, 0, G_MAXINT,
                                          &tracing.granularity_us, error))
        return NULL;
    CkNinjaRequest request = {.arguments = context->args->operands, .quiet_when_idle = true};
    if (!ck_cmd_ninja_request(context, true, &request, error))
        return NULL;

    *traced = ck_traced_tree_new(user_tree);
    if (!ck_traced_tree_prepare(*traced, &tracing, error))
        return NULL;
    if (baseline && !ck_costs_baseline_check_granularity(baseline, tracing.granularity_us, error))
        return NULL;
    view->target = ck_args_operand(context->args, 0);
    view->granularity_us = tracing.granularity_us;
    return ck_traced_build(*traced, &request, &view->build_seconds, error);
}

static bool run(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    CkCostsView view;
    g_autofree char *document = NULL;
    if (!check_operands(args, error) || !read_view_options(args, &view, error) ||
        !choose_outputs(context, &document, error))
        return false;
    const char *baseline_path = ck_args_value(args, "baseline");
    const char *root = ck_context_root(context, NULL);
    g_autoptr(CkCostsBaseline) baseline =
        baseline_path ? ck_costs_baseline_read(root, baseline_path, view.pass, error) : NULL;
    if (baseline_path && !baseline)
        return false;

    g_autoptr(CkTree) traced = NULL;
    g_autoptr(GPtrArray) files = ck_args_has(args, "traces")
                                     ? ck_time_trace_files_find(args->operands, error)
                                     : build_target(context, &view, baseline, &traced, error);
    if (!files)
        return false;
    if (view.target && ck_dry_run())
        return true;
    g_autofree char *where = ck_strings_join(args->operands, ", ");
    g_autoptr(CkCosts) costs = ck_costs_gather(root, files, view.pass, where, error);
    if (!costs ||
        (baseline && !ck_costs_baseline_check_alike(baseline, costs, files, view.pass, error)))
        return false;
    view.costs = costs;
    view.baseline = baseline ? baseline->costs : NULL;
    view.files = files;
    return show(context, &view, document, error);
}

static bool needs_tree(CkContext *context)
{
    return !ck_args_has(context->args, "traces") && check_operands(context->args, NULL);
}

static const char *const order_names[] = {
    [CK_ORDER_SELF] = "self", [CK_ORDER_TOTAL] = "total", [CK_ORDER_COUNT] = "count", NULL};

static const CkOption options[] = {
    {"traces", .help = "Read existing traces: the operands are files or folders"},
    {"granularity", "US", .help = "Leave out events shorter than US microseconds (default: 1)"},
    {"no-reconfigure", .help = "Use the tracing tree as it was last configured"},
    CK_BUILD_DIR_OPTION,
    CK_PRESET_OPTION,
    CK_NINJA_OPTIONS,
    {"sort", "KEY", .help = "Rank by self, total or count (default: self)", .choices = order_names},
    {"pass", "PASS", .help = "Count only the host or the device pass", .choices = ck_pass_names},
    {"top", "N", .help = "Show N rows of each ranking"},
    {"baseline", "PATH", "Show the changes since a saved --json result, or a folder of traces",
     .completes = CK_COMPLETE_FILES},
    {"output", "FILE", "Write the Markdown report here (for a target: " DEFAULT_REPORT ")",
     .letter = 'o', .completes = CK_COMPLETE_FILES, .is_result = true},
    {"html", "FILE", "Write a page with charts", .completes = CK_COMPLETE_FILES, .is_result = true},
    {0},
};

const CkCommand ck_cmd_build_analysis = {
    .name = "build-analysis",
    .operands = "[TARGET|PATH...]",
    .summary = "Show where compile time goes",
    .details =
        "Builds TARGET with clang's or nvcc's time trace in a tree of its own, beside yours,\n"
        "and ranks files, phases, templates and headers, for the host and the device pass.\n"
        "\n"
        "Examples:\n"
        "  ck build-analysis example_gemm --html gemm.html\n"
        "  ck build-analysis example_gemm --json > before.json\n"
        "  ck build-analysis example_gemm --baseline before.json\n"
        "  ck build-analysis --traces build/ --pass device --sort total",
    .options = options,
    .flags = CK_TAKES_JSON | CK_TAKES_DRY_RUN | CK_RUNS_IN_TREE,
    .completes = CK_COMPLETE_TARGETS,
    .run = run,
    .needs_tree = needs_tree,
    .second_tree_suffix = CK_TRACED_TREE_SUFFIX,
};
