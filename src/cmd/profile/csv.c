#include "cmd/profile/csv.h"

#include "cli/csv.h"
#include "cmd/profile/view.h"

#include <math.h>

static void add_value(CkTable *table, CkMetricId id, const char *name, const char *column,
                      double value, const char *unit)
{
    ck_rocprof_id_cell(table, id);
    ck_table_text(table, name);
    ck_table_text(table, column);
    ck_table_number(table, value, g_strdup(""));
    ck_table_text(table, unit);
}

static void add_dispatches(CkTable *csv, const CkAnalysis *analysis)
{
    const CkDispatches *dispatches = analysis->workload->dispatches;
    g_autoptr(GArray) rows = ck_hot_kernels_selected_rows(analysis->kernels, dispatches);
    for (guint i = 0; i < rows->len; i++) {
        const CkDispatch *dispatch = ck_dispatch_at(dispatches, g_array_index(rows, guint, i));
        const char *name = dispatches->kernels->pdata[dispatch->kernel];
        const CkMetricId id = {CK_BLOCK_DISPATCHES, 2, (int)i};
        add_value(csv, id, name, "Dispatch", (double)dispatch->id, "");
        add_value(csv, id, name, "Grid Size", dispatch->grid, "");
        add_value(csv, id, name, "Duration", dispatch->duration, "ns");
    }
}

void ck_rocprof_print_analysis_csv(const CkAnalysis *analysis, const double *values)
{
    static const char *const titles[] = {"id", "name", "column", "value", "unit"};
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *csv = ck_report_table(report);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        ck_table_column(csv, titles[i], CK_COLUMN_TEXT);
    for (guint i = 0; i < analysis->kernels->len; i++) {
        const CkHotKernel *kernel = analysis->kernels->pdata[i];
        const CkMetricId id = {CK_BLOCK_DISPATCHES, 1, (int)i};
        add_value(csv, id, kernel->name, "Count", kernel->rows->len, "");
        add_value(csv, id, kernel->name, "Sum", kernel->total, "ns");
        add_value(csv, id, kernel->name, "Mean", kernel->mean, "ns");
        add_value(csv, id, kernel->name, "Median", kernel->median, "ns");
        add_value(csv, id, kernel->name, "Pct", kernel->percent, "Pct");
    }
    if (ck_blocks_name(analysis->metrics->blocks, CK_BLOCK_DISPATCHES))
        add_dispatches(csv, analysis);
    for (guint t = 0; t < analysis->metrics->tables->len; t++) {
        const CkMetricTable *table = analysis->metrics->tables->pdata[t];
        for (guint m = 0; m < table->metrics->len; m++) {
            const CkMetric *metric = table->metrics->pdata[m];
            for (guint i = 0; i < table->value_titles->len; i++)
                add_value(csv, metric->id, metric->name, table->value_titles->pdata[i],
                          values[metric->first_value + i], metric->unit);
        }
    }
    ck_table_write_csv(csv, stdout);
}

static void add_change(CkTable *table, const char *const texts[5], const double numbers[5],
                       const char *verdict)
{
    for (int i = 0; i < 5; i++)
        ck_table_text(table, texts[i]);
    for (int i = 0; i < 5; i++)
        ck_table_number(table, numbers[i], g_strdup(""));
    ck_table_text(table, verdict);
}

static void add_pair(CkTable *table, const CkComparison *comparison, const CkKernelPair *pair)
{
    const char *name = ck_kernel_pair_name(pair);
    const CkJudgement *judgement = &pair->judgement;
    add_change(table, (const char *[]){name, "", "Time", "Median", "ns"},
               (double[]){pair->kernels[0] ? pair->kernels[0]->median : NAN,
                          pair->kernels[1] ? pair->kernels[1]->median : NAN, judgement->change,
                          judgement->low, judgement->high},
               ck_kernel_pair_outcome(pair));
    g_autofree double *first = ck_comparison_values(comparison, pair, 0);
    g_autofree double *second = ck_comparison_values(comparison, pair, 1);
    for (guint i = 0; i < comparison->values->len; i++) {
        const CkValuePair *value = &g_array_index(comparison->values, CkValuePair, i);
        g_autofree char *id = ck_metric_id_text(value->metric->id);
        const double before = first[value->values[0]];
        const double after = second[value->values[1]];
        add_change(table,
                   (const char *[]){name, id, value->metric->name,
                                    value->table->value_titles->pdata[value->column],
                                    value->metric->unit},
                   (double[]){before, after, ck_change_percent(before, after), NAN, NAN}, "");
    }
}

void ck_rocprof_print_comparison_csv(const CkComparison *comparison)
{
    static const char *const titles[] = {
        "kernel",         "id",          "name",         "column",  "unit", "before", "after",
        "change_percent", "low_percent", "high_percent", "verdict",
    };
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *table = ck_report_table(report);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        ck_table_column(table, titles[i], CK_COLUMN_TEXT);
    for (guint i = 0; i < comparison->pairs->len; i++)
        add_pair(table, comparison, &g_array_index(comparison->pairs, CkKernelPair, i));
    ck_table_write_csv(table, stdout);
}
