#include "cli/json/profile.h"
#include "cli/terminal.h"
#include "cmd/profile/compare_report.h"
#include "cmd/profile/csv.h"
#include "cmd/profile/rocprof.h"

#include <math.h>

static bool show(const CkContext *context, const CkRocprofView *view,
                 const CkComparison *comparison, GError **error)
{
    if (view->csv) {
        ck_rocprof_print_comparison_csv(comparison);
    } else if (ck_context_json(context)) {
        ck_json_print_comparison(view->names, comparison);
    } else {
        g_autoptr(CkReport) report = ck_rocprof_compare_report(view, comparison, false);
        ck_report_print(report, stdout);
    }
    ck_rocprof_warn(comparison->sides[0]);
    ck_rocprof_warn(comparison->sides[1]);
    g_autoptr(CkReport) page =
        view->html ? ck_rocprof_compare_report(view, comparison, true) : NULL;
    return !page || ck_rocprof_view_save_html(view, page, error);
}

static bool run_compare(CkContext *context, GError **error)
{
    g_auto(CkRocprofView) view = {0};
    double limit = INFINITY;
    if (!ck_rocprof_view_parse(context, 2, &view, error) ||
        !ck_args_double(context->args, "fail-over", 0, &limit, error))
        return false;
    double threshold = CK_VERDICT_DEFAULT_THRESHOLD;
    if (!ck_args_double(context->args, "threshold", 0, &threshold, error))
        return false;
    threshold = MIN(threshold, limit);
    g_autoptr(GPtrArray) pairs = view.request.pairs = ck_args_values(context->args, "pair");
    g_autoptr(CkComparison) comparison = ck_comparison_new(
        &view.places, view.names->pdata[0], view.names->pdata[1], &view.request, threshold, error);
    if (!comparison || !show(context, &view, comparison, error))
        return false;
    return isinf(limit) || ck_comparison_check_slowdown(comparison, limit, error);
}

static const CkOption options[] = {
    {"fail-over", "PCT",
     .help = "Exit with 2 unless each kernel is shown to be at most PCT slower"},
    {"threshold", "PCT", .help = "Call smaller changes the same (default: 2)"},
    {"pair", "BEFORE=AFTER", .help = "Compare two kernels with different names; may be repeated"},
    CK_ROCPROF_VIEW_OPTIONS,
    {0},
};

const CkCommand ck_rocprof_compare = {
    .name = "compare",
    .operands = "BEFORE AFTER [BLOCK...]",
    .summary = "Tell, for each kernel, whether a change made it faster",
    .details = "Each run is a saved run, or a file or folder as for analyze. The verdict rests\n"
               "on the spread between dispatches, so launch each kernel 20 times or "
               "more.\n" CK_ROCPROF_BLOCK_HELP "\n"
               "Examples:\n"
               "  ck rocprof compare before after\n"
               "  ck rocprof compare tiled warps --pair sgemm_tiled=sgemm_warps\n"
               "  ck rocprof compare main branch sol l2 --fail-over 5",
    .options = options,
    .flags = CK_USES_SAVED_PROFILES | CK_TAKES_JSON,
    .completes = CK_COMPLETE_PROFILES,
    .run = run_compare,
};
