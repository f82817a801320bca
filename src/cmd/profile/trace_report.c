#include "cmd/profile/trace_report.h"

#include "base/text.h"
#include "names/kernel_name.h"

#include <math.h>

void ck_rocprof_add_trace_source(CkReport *report, const CkWorkload *workload)
{
    const CkGpuTrace *trace = workload->trace;
    if (!trace)
        return;
    const char *first = trace->files->pdata[0];
    if (trace->files->len > 1)
        ck_report_text(report, CK_TONE_FAINT, "Format: %s, in %u files", trace->format,
                       trace->files->len);
    else if (g_str_equal(first, workload->path) || workload->record)
        ck_report_text(report, CK_TONE_FAINT, "Format: %s", trace->format);
    else
        ck_report_text(report, CK_TONE_FAINT, "Format: %s, in %s", trace->format, first);
}

static const int64_t *resources_of(const CkHotKernel *kernel, const CkWorkload *workload)
{
    return ck_gpu_trace_resources(workload->trace, kernel->name);
}

static void add_resource_cell(CkTable *table, CkTracedResource resource, int64_t amount)
{
    if (resource >= CK_TRACED_LDS_BYTES && amount > 0)
        ck_table_number(table, (double)amount, ck_format_bytes((uint64_t)amount));
    else
        ck_rocprof_value_cell(table, amount < 0 ? NAN : (double)amount);
}

/* Sets which resources have a column. Returns whether anything at all was recorded. */
static bool find_recorded(const CkWorkload *workload, const GPtrArray *kernels,
                          bool known[CK_TRACED_COUNT])
{
    bool any = false;
    for (guint k = 0; k < kernels->len; k++) {
        any |= ck_hot_kernel_main_shape(kernels->pdata[k])->grid > 0;
        for (int i = 0; i < CK_TRACED_COUNT; i++) {
            known[i] |= resources_of(kernels->pdata[k], workload)[i] >= 0;
            any |= known[i];
        }
    }
    return any;
}

void ck_rocprof_add_launches(CkReport *report, const CkWorkload *workload, const GPtrArray *kernels,
                             const GPtrArray *names)
{
    static const char *const titles[][CK_TRACED_COUNT] = {
        [CK_VENDOR_AMD] = {"VGPRs", "AGPRs", "SGPRs", "LDS", "Scratch"},
        [CK_VENDOR_NVIDIA] = {"Registers", "", "", "Shared", "Local"},
    };
    bool known[CK_TRACED_COUNT] = {false};
    if (!workload->trace || !find_recorded(workload, kernels, known))
        return;
    ck_report_heading(report, "Main shape and resources");
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Kernel", CK_COLUMN_NAME);
    ck_table_column(table, "Shape", CK_COLUMN_TEXT);
    for (int i = 0; i < CK_TRACED_COUNT; i++)
        if (known[i])
            (i == CK_TRACED_AGPRS || i == CK_TRACED_SGPRS
                 ? ck_table_extra_column
                 : ck_table_column)(table, titles[workload->vendor][i], CK_COLUMN_NUMBER);
    for (guint k = 0; k < kernels->len; k++) {
        const CkHotKernel *kernel = kernels->pdata[k];
        g_autofree char *shape = ck_rocprof_describe_shape(ck_hot_kernel_main_shape(kernel));
        ck_rocprof_kernel_cell(table, names->pdata[k], kernel->name);
        ck_table_text(table, shape);
        for (CkTracedResource i = 0; i < CK_TRACED_COUNT; i++)
            if (known[i])
                add_resource_cell(table, i, resources_of(kernel, workload)[i]);
    }
}

static void add_share_cell(CkTable *table, double part, double whole)
{
    const double percent = 100 * part / whole;
    ck_table_number(table, percent,
                    isfinite(percent) ? g_strdup_printf("%.1f%%", percent) : g_strdup(""));
}

void ck_rocprof_add_busy_time(CkReport *report, const CkWorkload *workload)
{
    const CkGpuTrace *trace = workload->trace;
    if (!trace || trace->gpus->len == 0)
        return;
    const double span = (double)ck_gpu_trace_span(trace);
    g_autofree char *length = ck_format_seconds(span / 1e9);
    ck_report_heading(report, "Busy time, of %s from the first kernel to the last", length);
    CkTable *table = ck_report_table(report);
    if (trace->files->len > 1)
        ck_table_column(table, "File", CK_COLUMN_NAME);
    ck_table_column(table, "GPU", CK_COLUMN_NUMBER);
    ck_table_column(table, "Dispatches", CK_COLUMN_NUMBER);
    ck_table_column(table, "Busy", CK_COLUMN_NUMBER);
    ck_table_column(table, "Share", CK_COLUMN_NUMBER);
    for (guint i = 0; i < trace->gpus->len; i++) {
        const CkTracedGpu *gpu = &g_array_index(trace->gpus, CkTracedGpu, i);
        g_autofree char *file = g_path_get_basename(trace->files->pdata[gpu->file]);
        if (trace->files->len > 1)
            ck_table_text(table, file);
        ck_rocprof_value_cell(table, gpu->number < 0 ? NAN : (double)gpu->number);
        ck_rocprof_value_cell(table, gpu->dispatches);
        ck_rocprof_time_cell(table, (double)gpu->busy);
        add_share_cell(table, (double)gpu->busy, span);
    }
    if (trace->counters->len > 0)
        ck_report_text(report, CK_TONE_FAINT,
                       "Collecting counters runs kernels one by one, with pauses between them.");
}

static char *format_difference(double nanoseconds)
{
    g_autofree char *size = ck_format_seconds(fabs(nanoseconds) / 1e9);
    if (isnan(nanoseconds))
        return g_strdup("");
    return nanoseconds == 0 ? g_strdup("0") : g_strconcat(nanoseconds < 0 ? "-" : "+", size, NULL);
}

static void add_totals(CkTable *table, const double totals[2])
{
    for (int side = 0; side < 2; side++)
        ck_rocprof_time_cell(table, totals[side] > 0 ? totals[side] : NAN);
    ck_table_number(table, totals[1] - totals[0], format_difference(totals[1] - totals[0]));
}

static GPtrArray *shorten_pairs(const GArray *pairs, guint count)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        const CkKernelPair *pair = &g_array_index(pairs, CkKernelPair, i);
        g_ptr_array_add(names, (char *)ck_kernel_pair_name(pair));
    }
    return ck_names_shorten(names);
}

static void add_sum_row(CkTable *table, const char *label, const CkComparison *comparison,
                        guint first)
{
    ck_table_text(table, "");
    ck_table_text(table, label);
    add_totals(table, (double[]){ck_comparison_total(comparison, 0, first),
                                 ck_comparison_total(comparison, 1, first)});
    ck_table_text(table, "");
}

void ck_rocprof_add_difference(CkReport *report, const CkComparison *comparison, guint top)
{
    if (!ck_comparison_has_trace(comparison))
        return;
    const GArray *pairs = comparison->pairs;
    g_autoptr(GPtrArray) names = shorten_pairs(pairs, MIN(top, pairs->len));
    ck_report_heading(report, "Total time, by the size of the difference");
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "#", CK_COLUMN_NUMBER);
    ck_table_column(table, "Kernel", CK_COLUMN_NAME);
    ck_table_column(table, "Before", CK_COLUMN_NUMBER);
    ck_table_column(table, "After", CK_COLUMN_NUMBER);
    ck_table_column(table, "Difference", CK_COLUMN_NUMBER);
    ck_table_column(table, "Calls", CK_COLUMN_NUMBER);
    for (guint i = 0; i < names->len; i++) {
        const CkKernelPair *pair = &g_array_index(pairs, CkKernelPair, i);
        const guint before = pair->kernels[0] ? pair->kernels[0]->rows->len : 0;
        const guint after = pair->kernels[1] ? pair->kernels[1]->rows->len : 0;
        ck_rocprof_value_cell(table, pair->position);
        ck_rocprof_kernel_cell(table, names->pdata[i], ck_kernel_pair_name(pair));
        add_totals(table, (double[]){ck_kernel_pair_total(pair, 0), ck_kernel_pair_total(pair, 1)});
        ck_table_number(table, before, g_strdup_printf("%u/%u", before, after));
    }
    g_autofree char *others = g_strdup_printf("%u more", pairs->len - names->len);
    if (pairs->len > names->len)
        add_sum_row(table, others, comparison, names->len);
    add_sum_row(table, "Together", comparison, 0);
}
