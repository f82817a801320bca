#include "cli/json/profile.h"
#include "cli/terminal.h"
#include "cmd/profile/analyze_report.h"
#include "cmd/profile/csv.h"
#include "cmd/profile/rocprof.h"

static bool run_analyze(CkContext *context, GError **error)
{
    g_auto(CkRocprofView) view = {0};
    if (!ck_rocprof_view_parse(context, 1, &view, error))
        return false;
    const char *name = view.names->pdata[0];
    g_autoptr(CkAnalysis) analysis = ck_analysis_load(&view.places, name, &view.request, error);
    if (!analysis || !ck_analysis_select(analysis, view.request.kernels, error))
        return false;
    if (view.csv || ck_context_json(context)) {
        g_autofree double *values = ck_analysis_values(analysis, NULL);
        if (view.csv)
            ck_rocprof_print_analysis_csv(analysis, values);
        else
            ck_json_print_analysis(name, analysis, values);
    } else {
        g_autoptr(CkReport) report = ck_rocprof_analyze_report(&view, analysis, false);
        ck_report_print(report, stdout);
    }
    ck_rocprof_warn(analysis);
    g_autoptr(CkReport) page = view.html ? ck_rocprof_analyze_report(&view, analysis, true) : NULL;
    return !page || ck_rocprof_view_save_html(&view, page, error);
}

static const CkOption options[] = {CK_ROCPROF_VIEW_OPTIONS, {0}};

const CkCommand ck_rocprof_analyze = {
    .name = "analyze",
    .operands = "RUN [BLOCK...]",
    .summary = "Show a run's hottest kernels, what limits each, and their metrics",
    .details = "RUN is a saved run, or what rocprof-compute, rocprofv3, rocprof, ncu, nsys or\n"
               "PyTorch wrote: a file or a folder.\n" CK_ROCPROF_BLOCK_HELP "\n"
               "Examples:\n"
               "  ck rocprof analyze before\n"
               "  ck rocprof analyze before sol l2 -k gemm\n"
               "  ck rocprof analyze ~/workloads/gemm/MI300X_A1 all --html gemm.html",
    .options = options,
    .flags = CK_USES_SAVED_PROFILES | CK_TAKES_JSON,
    .completes = CK_COMPLETE_PROFILES,
    .run = run_analyze,
};
