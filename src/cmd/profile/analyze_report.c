#include "cmd/profile/analyze_report.h"

#include "cmd/profile/trace_report.h"
#include "names/kernel_name.h"
#include "profile/diagnosis.h"
#include "profile/read/ncu_findings.h"

#include <math.h>

/* From this share of the time, a kernel is diagnosed unasked, and a shape gets a row. */
#define NOTABLE_PERCENT 5.0
#define NOTABLE_SHAPE_PERCENT 1.0

enum {
    MOST_SHAPES = 6,
};

typedef struct {
    GPtrArray *kernels; /* of CkHotKernel: the hottest, and those that a filter picked */
    GArray *positions;  /* of guint */
    GPtrArray *names;   /* short */
} Shown;

static void clear_shown(Shown *shown)
{
    g_ptr_array_unref(shown->kernels);
    g_array_unref(shown->positions);
    g_ptr_array_unref(shown->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shown, clear_shown)

static Shown choose_kernels(const CkRocprofView *view, const CkAnalysis *analysis)
{
    Shown shown = {g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(guint)), NULL};
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < analysis->kernels->len; i++) {
        CkHotKernel *kernel = analysis->kernels->pdata[i];
        if (i >= view->top && !(kernel->selected && view->request.kernels->len > 0))
            continue;
        g_ptr_array_add(shown.kernels, kernel);
        g_array_append_val(shown.positions, i);
        g_ptr_array_add(names, (char *)kernel->name);
    }
    shown.names = ck_names_shorten(names);
    return shown;
}

typedef struct {
    const CkRocprofView *view;
    const CkAnalysis *analysis;
    bool filtered;
    bool for_page; /* which has no use for hints about options */
    Shown shown;
    CkReport *report;
} Page;

/* A kernel with several shapes has no typical launch, so it gets no figures of one. */
static void add_time_cells(const Page *page, CkTable *table, const CkHotKernel *launches)
{
    const bool is_mixed = launches->shapes && launches->shapes->len > 1;
    ck_table_number(table, launches->percent,
                    isfinite(launches->percent) ? g_strdup_printf("%.1f%%", launches->percent)
                                                : g_strdup(""));
    ck_rocprof_value_cell(table, launches->rows->len);
    ck_rocprof_time_cell(table, launches->total);
    ck_rocprof_time_cell(table, is_mixed ? NAN : launches->median);
    if (ck_workload_has_only_times(page->analysis->workload))
        return;
    g_autoptr(CkDiagnosis) diagnosis =
        ck_diagnose(page->analysis, launches->shapes ? launches->shapes->pdata[0] : launches);
    ck_table_text(table, diagnosis->bound);
    ck_rocprof_value_cell(table, is_mixed ? NAN : launches->conflicts)->tone =
        launches->conflicts >= CK_NOTABLE_CONFLICTS ? CK_TONE_WARN : CK_TONE_PLAIN;
}

static void add_shape_rows(const Page *page, CkTable *table, const CkHotKernel *kernel,
                           guint position)
{
    const bool shows_all = page->view->top == G_MAXUINT || (page->filtered && kernel->selected);
    for (guint i = 0; kernel->shapes->len > 1 && i < kernel->shapes->len; i++) {
        const CkHotKernel *shape = kernel->shapes->pdata[i];
        if (!shows_all && (i == MOST_SHAPES || (i > 0 && shape->percent < NOTABLE_SHAPE_PERCENT)))
            break;
        g_autofree char *sizes = ck_rocprof_describe_shape(shape);
        const char *mark = page->filtered && shape->selected ? "*" : "";
        ck_table_number(table, position, g_strdup_printf("%s%u.%u", mark, position, i));
        ck_table_textf(table, "  %s", sizes)->tone = CK_TONE_FAINT;
        add_time_cells(page, table, shape);
    }
}

static void add_kernel_rows(const Page *page, CkTable *table, guint row)
{
    const CkHotKernel *kernel = page->shown.kernels->pdata[row];
    const guint position = g_array_index(page->shown.positions, guint, row);
    const char *mark = page->filtered && kernel->selected ? "*" : "";
    ck_table_number(table, position, g_strdup_printf("%s%u", mark, position));
    ck_rocprof_kernel_cell(table, page->shown.names->pdata[row], kernel->name)->tone =
        kernel->selected ? CK_TONE_PLAIN : CK_TONE_FAINT;
    add_time_cells(page, table, kernel);
    add_shape_rows(page, table, kernel, position);
}

static void add_kernels(const Page *page)
{
    const guint count = page->shown.kernels->len;
    ck_report_heading(page->report, "Top kernels");
    CkTable *table = ck_report_table(page->report);
    table->chart = count > 1 ? CK_CHART_BARS : CK_CHART_NONE;
    ck_table_column(table, "#", CK_COLUMN_NUMBER);
    ck_table_column(table, "Kernel", CK_COLUMN_NAME);
    ck_table_column(table, "Share", CK_COLUMN_BAR);
    ck_table_column(table, "Calls", CK_COLUMN_NUMBER);
    ck_table_column(table, "Total", CK_COLUMN_NUMBER);
    ck_table_column(table, "Median", CK_COLUMN_NUMBER);
    if (!ck_workload_has_only_times(page->analysis->workload)) {
        ck_table_column(table, "Bound", CK_COLUMN_TEXT);
        ck_table_extra_column(table, "Conflicts", CK_COLUMN_NUMBER);
    }
    for (guint row = 0; row < count; row++)
        add_kernel_rows(page, table, row);
    if (page->analysis->kernels->len > count)
        ck_report_text(page->report, CK_TONE_FAINT, "%u more%s",
                       page->analysis->kernels->len - count,
                       page->for_page ? "." : "; --top 0 shows all.");
}

/* The kernel's name, and its main shape if it has several. */
static char *describe_launches(const Page *page, guint row)
{
    const CkHotKernel *kernel = page->shown.kernels->pdata[row];
    const char *name = page->shown.names->pdata[row];
    if (kernel->shapes->len == 1)
        return g_strdup(name);
    g_autofree char *sizes = ck_rocprof_describe_shape(ck_hot_kernel_main_shape(kernel));
    return g_strdup_printf("%s at %s", name, sizes);
}

/* `last_advice` is what was said about collecting, which need not be said for each kernel. */
static void add_diagnosis(const Page *page, guint row, char **last_advice)
{
    const CkHotKernel *launches = ck_hot_kernel_main_shape(page->shown.kernels->pdata[row]);
    g_autoptr(CkDiagnosis) diagnosis = ck_diagnose(page->analysis, launches);
    const bool repeats = !diagnosis->bound && g_strcmp0(*last_advice, diagnosis->next) == 0;
    if (repeats && diagnosis->notes->len == 0)
        return;
    g_autofree char *name = describe_launches(page, row);
    ck_report_heading(page->report, "%s%s%s", name, diagnosis->bound ? " is bound by " : "",
                      diagnosis->bound ? diagnosis->bound : "");
    if (!repeats)
        ck_report_text(page->report, CK_TONE_PLAIN, "%s", diagnosis->reason);
    for (guint i = 0; i < diagnosis->notes->len; i++)
        ck_report_text(page->report, CK_TONE_WARN, "%s", (const char *)diagnosis->notes->pdata[i]);
    if (!repeats)
        ck_report_text(page->report, CK_TONE_PLAIN, "Next: %s", diagnosis->next);
    g_free(*last_advice);
    *last_advice = g_strdup(diagnosis->next);
}

static void add_diagnoses(const Page *page)
{
    g_autofree char *last_advice = NULL;
    for (guint row = 0; row < page->shown.kernels->len; row++) {
        const CkHotKernel *kernel = page->shown.kernels->pdata[row];
        if (kernel->selected &&
            (page->filtered || row == 0 || !(kernel->percent < NOTABLE_PERCENT)))
            add_diagnosis(page, row, &last_advice);
    }
}

static void add_dispatches(CkReport *report, const CkAnalysis *analysis)
{
    const CkDispatches *dispatches = analysis->workload->dispatches;
    g_autoptr(GPtrArray) names = ck_names_shorten(dispatches->kernels);
    g_autoptr(GArray) rows = ck_hot_kernels_selected_rows(analysis->kernels, dispatches);
    ck_report_heading(report, "0.2 Dispatches");
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Id", CK_COLUMN_NUMBER);
    ck_table_column(table, "Kernel", CK_COLUMN_NAME);
    ck_table_column(table, "Grid", CK_COLUMN_NUMBER);
    ck_table_column(table, "Time", CK_COLUMN_BAR);
    for (guint i = 0; i < rows->len; i++) {
        const CkDispatch *dispatch = ck_dispatch_at(dispatches, g_array_index(rows, guint, i));
        ck_table_number(table, (double)dispatch->id,
                        g_strdup_printf("%" G_GINT64_FORMAT, dispatch->id));
        ck_table_text(table, names->pdata[dispatch->kernel]);
        ck_rocprof_value_cell(table, dispatch->grid);
        ck_rocprof_time_cell(table, dispatch->duration);
    }
}

static void add_system(CkReport *report, const CkWorkload *workload)
{
    ck_report_heading(report, "1.1 System");
    CkTable *table = ck_report_facts(report);
    for (guint i = 0; i < workload->system_keys->len; i++) {
        const char *key = workload->system_keys->pdata[i];
        ck_table_fact(table, key, "%s", (const char *)g_hash_table_lookup(workload->system, key));
    }
}

static bool has_units(const CkMetricTable *source)
{
    for (guint i = 0; i < source->metrics->len; i++)
        if (*((const CkMetric *)source->metrics->pdata[i])->unit)
            return true;
    return false;
}

static bool has_value(const CkMetricTable *source, const CkMetric *metric, const double *values)
{
    for (guint i = 0; i < source->value_titles->len; i++)
        if (!isnan(values[metric->first_value + i]))
            return true;
    return false;
}

static CkTable *start_metric_table(CkReport *report, const CkMetricTable *source)
{
    const bool units = has_units(source);
    ck_report_heading(report, "%d.%d %s", source->id.block, source->id.table, source->title);
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Id", CK_COLUMN_TEXT);
    ck_table_column(table, "Metric", CK_COLUMN_NAME);
    for (guint i = 0; i < source->label_titles->len; i++)
        ck_table_column(table, source->label_titles->pdata[i], CK_COLUMN_TEXT);
    for (guint i = 0; i < source->value_titles->len; i++) {
        const char *title = source->value_titles->pdata[i];
        if (g_str_equal(title, "Min") || g_str_equal(title, "Max"))
            ck_table_extra_column(table, title, CK_COLUMN_NUMBER);
        else
            ck_table_column(table, title, CK_COLUMN_NUMBER);
    }
    if (units)
        ck_table_column(table, "Unit", CK_COLUMN_TEXT);
    return table;
}

/* Blank rows are left out. */
static void add_metric_table(CkReport *report, const CkMetricTable *source, const double *values)
{
    const bool units = has_units(source);
    CkTable *table = NULL;
    for (guint row = 0; row < source->metrics->len; row++) {
        const CkMetric *metric = source->metrics->pdata[row];
        if (!has_value(source, metric, values))
            continue;
        table = table ? table : start_metric_table(report, source);
        ck_rocprof_id_cell(table, metric->id);
        ck_table_text(table, metric->name);
        for (guint i = 0; i < metric->labels->len; i++)
            ck_table_text(table, metric->labels->pdata[i]);
        for (guint i = 0; i < source->value_titles->len; i++)
            ck_rocprof_value_cell(table, values[metric->first_value + i]);
        if (units)
            ck_table_text(table, metric->unit)->tone = CK_TONE_FAINT;
    }
}

static void add_findings(const Page *page, GHashTable *findings, const CkHotKernel *launches)
{
    const GPtrArray *texts = ck_ncu_findings_of(findings, page->analysis->workload, launches->rows);
    if (texts)
        ck_report_heading(page->report, "Nsight Compute's findings");
    for (guint i = 0; texts && i < texts->len; i++)
        ck_report_text(page->report, CK_TONE_PLAIN, "- %s", (const char *)texts->pdata[i]);
}

/* Of one kernel and shape: a mean over unlike launches would describe none of them. */
static void add_details(const Page *page, guint row, GHashTable *findings)
{
    const CkAnalysis *analysis = page->analysis;
    const CkHotKernel *kernel = page->shown.kernels->pdata[row];
    const CkHotKernel *launches = ck_hot_kernel_main_shape(kernel);
    if (analysis->metrics->tables->len == 0)
        return;
    if (analysis->kernels->len > 1 || kernel->shapes->len > 1) {
        g_autofree char *name = describe_launches(page, row);
        ck_report_heading(page->report, "Metrics of %s", name);
        if (!page->for_page && !page->filtered)
            ck_report_text(page->report, CK_TONE_FAINT, "-k picks others by their # in the table.");
    }
    g_autofree double *values = ck_analysis_values(analysis, launches);
    for (guint i = 0; i < analysis->metrics->tables->len; i++)
        add_metric_table(page->report, analysis->metrics->tables->pdata[i], values);
    if (ck_blocks_name(analysis->metrics->blocks, CK_BLOCK_ANY) && !analysis->metrics->names)
        add_findings(page, findings, launches);
}

static void add_metrics(const Page *page)
{
    const CkAnalysis *analysis = page->analysis;
    const CkMetrics *metrics = analysis->metrics;
    if (!analysis->definitions && analysis->workload->vendor == CK_VENDOR_AMD &&
        ck_blocks_name(metrics->blocks, CK_BLOCK_ANY) && !metrics->names && !page->for_page)
        ck_report_text(page->report, CK_TONE_WARN,
                       "Blocks other than 12 need rocprof-compute's definitions; see --defs.");
    if (ck_blocks_name(metrics->blocks, CK_BLOCK_DISPATCHES))
        add_dispatches(page->report, analysis);
    if (analysis->workload->system_keys->len > 0 && !metrics->names &&
        ck_blocks_include(metrics->blocks,
                          (CkMetricId){CK_BLOCK_SYSTEM, CK_BLOCK_ANY, CK_BLOCK_ANY}))
        add_system(page->report, analysis->workload);
    g_autoptr(GHashTable) findings = ck_ncu_findings_read(analysis->workload);
    for (guint row = 0; row < (page->filtered ? page->shown.kernels->len : 1); row++)
        if (((const CkHotKernel *)page->shown.kernels->pdata[row])->selected)
            add_details(page, row, findings);
}

CkReport *ck_rocprof_analyze_report(const CkRocprofView *view, const CkAnalysis *analysis,
                                    bool for_page)
{
    g_autofree char *title = g_strconcat("Profile of ", view->names->pdata[0], NULL);
    g_autofree char *description = ck_rocprof_describe(analysis->workload);
    g_autofree char *command = ck_profile_record_command(analysis->workload->record);
    g_auto(Shown) shown = choose_kernels(view, analysis);
    CkReport *report = ck_report_new(title);
    const Page page = {view, analysis, view->request.kernels->len > 0, for_page, shown, report};
    ck_report_text(report, CK_TONE_FAINT, "%s%s%s", description, command ? ": " : "",
                   command ? command : "");
    ck_rocprof_add_trace_source(report, analysis->workload);
    const bool diagnoses = !analysis->workload->trace;
    if (diagnoses && for_page)
        add_diagnoses(&page);
    add_kernels(&page);
    if (diagnoses && !for_page)
        add_diagnoses(&page);
    ck_rocprof_add_launches(report, analysis->workload, shown.kernels, shown.names);
    ck_rocprof_add_busy_time(report, analysis->workload);
    add_metrics(&page);
    return report;
}
