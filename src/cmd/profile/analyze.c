#include "cli/csv.h"
#include "cli/terminal.h"
#include "cmd/profile/analyze_report.h"
#include "cmd/profile/rocprof.h"

static void add_dispatches(CkJson *json, const CkAnalysis *analysis)
{
    const CkDispatches *dispatches = analysis->workload->dispatches;
    g_autoptr(GArray) rows = ck_hot_kernels_selected_rows(analysis->kernels, dispatches);
    CkJson *list = ck_json_add_array(json, "dispatches");
    for (guint i = 0; i < rows->len; i++) {
        const CkDispatch *dispatch = ck_dispatch_at(dispatches, g_array_index(rows, guint, i));
        CkJson *object = ck_json_add_object(list, NULL);
        ck_json_add_int(object, "id", dispatch->id);
        ck_json_add_string(object, "kernel", dispatches->kernels->pdata[dispatch->kernel]);
        ck_json_add_double(object, "grid_size", dispatch->grid);
        ck_json_add_double(object, "duration_ns", dispatch->duration);
    }
}

static void add_metrics(CkJson *json, const CkMetrics *metrics, const double *values)
{
    CkJson *list = ck_json_add_array(json, "metrics");
    for (guint t = 0; t < metrics->tables->len; t++) {
        const CkMetricTable *table = metrics->tables->pdata[t];
        for (guint m = 0; m < table->metrics->len; m++) {
            const CkMetric *metric = table->metrics->pdata[m];
            CkJson *cells =
                ck_json_add_object(ck_rocprof_json_metric(list, table, metric), "values");
            for (guint i = 0; i < table->value_titles->len; i++)
                ck_json_add_double(cells, table->value_titles->pdata[i],
                                   values[metric->first_value + i]);
        }
    }
}

static void print_json(const char *run, const CkAnalysis *analysis, const double *values)
{
    const CkWorkload *workload = analysis->workload;
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_rocprof_json_run(json, run, analysis);
    CkJson *system = ck_json_add_object(json, "system");
    for (guint i = 0; i < workload->system_keys->len; i++) {
        const char *key = workload->system_keys->pdata[i];
        ck_json_add_string(system, key, g_hash_table_lookup(workload->system, key));
    }
    CkJson *kernels = ck_json_add_array(json, "kernels");
    for (guint i = 0; i < analysis->kernels->len; i++) {
        const CkHotKernel *kernel = analysis->kernels->pdata[i];
        CkJson *object = ck_json_add_object(kernels, NULL);
        ck_rocprof_json_kernel(object, kernel);
        ck_json_add_bool(object, "selected", kernel->selected);
    }
    if (ck_blocks_name(analysis->metrics->blocks, CK_BLOCK_DISPATCHES))
        add_dispatches(json, analysis);
    add_metrics(json, analysis->metrics, values);
    ck_json_print(json);
}

static void add_csv_row(CkTable *table, CkMetricId id, const char *name, const char *column,
                        double value, const char *unit)
{
    ck_rocprof_id_cell(table, id);
    ck_table_text(table, name);
    ck_table_text(table, column);
    ck_table_number(table, value, g_strdup(""));
    ck_table_text(table, unit);
}

static void add_csv_dispatches(CkTable *csv, const CkAnalysis *analysis)
{
    const CkDispatches *dispatches = analysis->workload->dispatches;
    g_autoptr(GArray) rows = ck_hot_kernels_selected_rows(analysis->kernels, dispatches);
    for (guint i = 0; i < rows->len; i++) {
        const CkDispatch *dispatch = ck_dispatch_at(dispatches, g_array_index(rows, guint, i));
        const char *name = dispatches->kernels->pdata[dispatch->kernel];
        const CkMetricId id = {CK_BLOCK_DISPATCHES, 2, (int)i};
        add_csv_row(csv, id, name, "Dispatch", (double)dispatch->id, "");
        add_csv_row(csv, id, name, "Grid Size", dispatch->grid, "");
        add_csv_row(csv, id, name, "Duration", dispatch->duration, "ns");
    }
}

static void print_csv(const CkAnalysis *analysis, const double *values)
{
    static const char *const titles[] = {"id", "name", "column", "value", "unit"};
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *csv = ck_report_table(report);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        ck_table_column(csv, titles[i], CK_COLUMN_TEXT);
    for (guint i = 0; i < analysis->kernels->len; i++) {
        const CkHotKernel *kernel = analysis->kernels->pdata[i];
        const CkMetricId id = {CK_BLOCK_DISPATCHES, 1, (int)i};
        add_csv_row(csv, id, kernel->name, "Count", kernel->rows->len, "");
        add_csv_row(csv, id, kernel->name, "Sum", kernel->total, "ns");
        add_csv_row(csv, id, kernel->name, "Mean", kernel->mean, "ns");
        add_csv_row(csv, id, kernel->name, "Median", kernel->median, "ns");
        add_csv_row(csv, id, kernel->name, "Pct", kernel->percent, "Pct");
    }
    if (ck_blocks_name(analysis->metrics->blocks, CK_BLOCK_DISPATCHES))
        add_csv_dispatches(csv, analysis);
    for (guint t = 0; t < analysis->metrics->tables->len; t++) {
        const CkMetricTable *table = analysis->metrics->tables->pdata[t];
        for (guint m = 0; m < table->metrics->len; m++) {
            const CkMetric *metric = table->metrics->pdata[m];
            for (guint i = 0; i < table->value_titles->len; i++)
                add_csv_row(csv, metric->id, metric->name, table->value_titles->pdata[i],
                            values[metric->first_value + i], metric->unit);
        }
    }
    ck_table_write_csv(csv, stdout);
}

static bool run_analyze(CkContext *context, GError **error)
{
    g_auto(CkRocprofView) view = {0};
    if (!ck_rocprof_view_parse(context, 1, &view, error))
        return false;
    const char *run = view.runs->pdata[0];
    g_autoptr(CkAnalysis) analysis = ck_analysis_load(&view.places, run, &view.request, error);
    if (!analysis || !ck_analysis_select(analysis, view.request.kernels, error))
        return false;
    g_autofree double *values = ck_analysis_values(analysis, NULL);
    const bool for_programs = view.csv || ck_context_json(context);
    g_autoptr(CkReport) report =
        view.html || !for_programs ? ck_rocprof_analyze_report(&view, analysis, values) : NULL;
    if (view.csv)
        print_csv(analysis, values);
    else if (for_programs)
        print_json(run, analysis, values);
    else
        ck_report_print(report, stdout);
    ck_rocprof_warn(analysis);
    return !view.html || ck_rocprof_view_save_html(&view, report, error);
}

static const CkOption options[] = {CK_ROCPROF_VIEW_OPTIONS, {0}};

const CkCommand ck_rocprof_analyze = {
    .name = "analyze",
    .operands = "RUN [BLOCK...]",
    .summary = "Show a run's hottest kernels and their metrics",
    .details =
        "RUN is a saved run, any workload folder, or a CSV file from ncu.\n" CK_ROCPROF_BLOCK_HELP
        "\n"
        "Examples:\n"
        "  ck rocprof analyze before\n"
        "  ck rocprof analyze before sol l2 -k gemm\n"
        "  ck rocprof analyze ~/workloads/gemm/MI300X_A1 all --html gemm.html",
    .options = options,
    .flags = CK_USES_SAVED_PROFILES | CK_TAKES_JSON,
    .completes = CK_COMPLETE_RUNS,
    .run = run_analyze,
};
