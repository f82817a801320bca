#include "cmd/profile/analyze_report.h"

#include "names/kernel_name.h"

#include <math.h>

/* A kernel stands out from this share of the time, and this many conflicts for each access. */
#define NOTABLE_PERCENT 5.0
#define NOTABLE_CONFLICTS 0.25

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

static void add_kernel_row(CkTable *table, const Shown *shown, guint row, bool filtered)
{
    const CkHotKernel *kernel = shown->kernels->pdata[row];
    const guint position = g_array_index(shown->positions, guint, row);
    ck_table_number(table, position,
                    g_strdup_printf("%s%u", filtered && kernel->selected ? "*" : "", position));
    ck_rocprof_kernel_cell(table, shown->names->pdata[row], kernel->name)->tone =
        kernel->selected ? CK_TONE_PLAIN : CK_TONE_FAINT;
    ck_table_number(table, kernel->percent,
                    isfinite(kernel->percent) ? g_strdup_printf("%.1f%%", kernel->percent)
                                              : g_strdup(""));
    ck_rocprof_value_cell(table, kernel->rows->len);
    ck_rocprof_time_cell(table, kernel->total);
    ck_rocprof_time_cell(table, kernel->median);
    ck_rocprof_value_cell(table, kernel->conflicts)->tone =
        kernel->conflicts >= NOTABLE_CONFLICTS ? CK_TONE_WARN : CK_TONE_PLAIN;
}

static void add_kernels(CkReport *report, const Shown *shown, guint all, bool filtered)
{
    ck_report_heading(report, "Top kernels");
    CkTable *table = ck_report_table(report);
    table->chart = shown->kernels->len > 1 ? CK_CHART_BARS : CK_CHART_NONE;
    ck_table_column(table, "#", CK_COLUMN_NUMBER);
    ck_table_column(table, "Kernel", CK_COLUMN_NAME);
    ck_table_column(table, "Share", CK_COLUMN_BAR);
    ck_table_column(table, "Calls", CK_COLUMN_NUMBER);
    ck_table_column(table, "Total", CK_COLUMN_NUMBER);
    ck_table_column(table, "Median", CK_COLUMN_NUMBER);
    ck_table_column(table, "Conflicts", CK_COLUMN_NUMBER);
    for (guint row = 0; row < shown->kernels->len; row++)
        add_kernel_row(table, shown, row, filtered);
    if (all > shown->kernels->len)
        ck_report_text(report, CK_TONE_FAINT, "%u more; --top 0 shows all.",
                       all - shown->kernels->len);
}

/* Returns whether anything does. */
static bool say_what_stands_out(CkReport *report, const CkHotKernel *kernel, const char *name,
                                CkVendor vendor)
{
    const bool has_conflicts = kernel->conflicts >= NOTABLE_CONFLICTS;
    if (has_conflicts)
        ck_report_text(report, CK_TONE_WARN,
                       "%s has %.3g bank conflicts per access, so its %s accesses take %.1f times "
                       "as long as they need.",
                       name, kernel->conflicts, vendor == CK_VENDOR_AMD ? "LDS" : "shared-memory",
                       kernel->conflicts + 1);
    if (kernel->scratch > 0)
        ck_report_text(report, CK_TONE_WARN,
                       "%s uses %.0f bytes of scratch memory per work-item, which suggests spills.",
                       name, kernel->scratch);
    return has_conflicts || kernel->scratch > 0;
}

static void add_findings(CkReport *report, const Shown *shown, CkVendor vendor, bool filtered)
{
    bool found = false;
    guint hottest = G_MAXUINT;
    for (guint i = 0; i < shown->kernels->len; i++) {
        const CkHotKernel *kernel = shown->kernels->pdata[i];
        if (kernel->selected && (filtered || !(kernel->percent < NOTABLE_PERCENT))) {
            found |= say_what_stands_out(report, kernel, shown->names->pdata[i], vendor);
            hottest = MIN(hottest, i);
        }
    }
    const CkHotKernel *kernel = hottest < G_MAXUINT ? shown->kernels->pdata[hottest] : NULL;
    if (!found && kernel && isfinite(kernel->percent))
        ck_report_text(report, CK_TONE_PLAIN, "%s takes %.0f%% of the GPU's time%s.",
                       (const char *)shown->names->pdata[hottest], kernel->percent,
                       isnan(kernel->conflicts) ? ""
                       : kernel->conflicts > 0  ? ", with few bank conflicts"
                                                : ", with no bank conflicts");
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

static void add_metric_table(CkReport *report, const CkMetricTable *source, const double *values)
{
    const bool units = has_units(source);
    ck_report_heading(report, "%d.%d %s", source->id.block, source->id.table, source->title);
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Id", CK_COLUMN_TEXT);
    ck_table_column(table, "Metric", CK_COLUMN_NAME);
    for (guint i = 0; i < source->label_titles->len; i++)
        ck_table_column(table, source->label_titles->pdata[i], CK_COLUMN_TEXT);
    for (guint i = 0; i < source->value_titles->len; i++)
        ck_table_column(table, source->value_titles->pdata[i], CK_COLUMN_NUMBER);
    if (units)
        ck_table_column(table, "Unit", CK_COLUMN_TEXT);
    for (guint row = 0; row < source->metrics->len; row++) {
        const CkMetric *metric = source->metrics->pdata[row];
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

static void add_metrics(CkReport *report, const CkAnalysis *analysis, const double *values,
                        bool filtered)
{
    const CkMetrics *metrics = analysis->metrics;
    if (metrics->tables->len > 0 && analysis->kernels->len > 1)
        ck_report_text(report, CK_TONE_FAINT, "%s",
                       filtered ? "The metrics cover the kernels marked *."
                                : "The metrics cover the dispatches of all kernels; -k 0 picks the "
                                  "first.");
    if (!analysis->definitions && analysis->workload->vendor == CK_VENDOR_AMD &&
        ck_blocks_name(metrics->blocks, CK_BLOCK_ANY))
        ck_report_text(report, CK_TONE_WARN,
                       "Blocks other than 12 need rocprof-compute's definitions; see --defs.");
    if (ck_blocks_name(metrics->blocks, CK_BLOCK_DISPATCHES))
        add_dispatches(report, analysis);
    if (analysis->workload->system_keys->len > 0 &&
        ck_blocks_include(metrics->blocks,
                          (CkMetricId){CK_BLOCK_SYSTEM, CK_BLOCK_ANY, CK_BLOCK_ANY}))
        add_system(report, analysis->workload);
    for (guint i = 0; i < metrics->tables->len; i++)
        add_metric_table(report, metrics->tables->pdata[i], values);
}

CkReport *ck_rocprof_analyze_report(const CkRocprofView *view, const CkAnalysis *analysis,
                                    const double *values)
{
    const bool filtered = view->request.kernels->len > 0;
    g_autofree char *title = g_strconcat("Profile of ", view->names->pdata[0], NULL);
    g_autofree char *description = ck_rocprof_describe(analysis->workload);
    g_autofree char *command = ck_profile_record_command(analysis->workload->record);
    g_auto(Shown) shown = choose_kernels(view, analysis);
    CkReport *report = ck_report_new(title);
    ck_report_text(report, CK_TONE_FAINT, "%s%s%s", description, command ? ": " : "",
                   command ? command : "");
    add_kernels(report, &shown, analysis->kernels->len, filtered);
    add_findings(report, &shown, analysis->workload->vendor, filtered);
    add_metrics(report, analysis, values, filtered);
    return report;
}
