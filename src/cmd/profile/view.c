#include "cmd/profile/view.h"

#include "base/message.h"
#include "base/text.h"
#include "cli/html.h"
#include "cli/report_file.h"
#include "cmd/profile/rocprof.h"
#include "names/kernel_name.h"

#include <math.h>

enum {
    DEFAULT_TOP = 10,
    COUNTERS_NAMED = 3,
};

bool ck_rocprof_view_parse(CkContext *context, guint count, CkRocprofView *view, GError **error)
{
    const CkArgs *args = context->args;
    view->names = ck_rocprof_operands(context);
    if (view->names->len < count)
        return ck_fail(error, CK_ERROR_USAGE, "name the run%s before -b, -k and -d",
                       ck_plural(count));
    g_autoptr(GPtrArray) blocks = ck_rocprof_list_values(context, "block");
    while (view->names->len > count)
        g_ptr_array_add(blocks, g_strdup(g_ptr_array_steal_index(view->names, count)));
    g_autoptr(GPtrArray) metrics = ck_args_values(args, "metric");
    if (metrics->len > 0 && blocks->len > 0)
        return ck_fail(error, CK_ERROR_USAGE, "give blocks or --metric, not both");
    if (metrics->len > 0)
        g_ptr_array_add(blocks, g_strdup("all"));
    view->request = (CkAnalysisRequest){
        .blocks = ck_blocks_parse(blocks, error),
        .block_names = g_ptr_array_ref(blocks),
        .kernels = ck_rocprof_list_values(context, "kernel"),
        .dispatches = ck_rocprof_list_values(context, "dispatch"),
        .definitions = ck_args_value(args, "defs"),
        .metrics = metrics->len > 0 ? g_ptr_array_ref(metrics) : NULL,
    };
    view->csv = ck_args_has(args, "csv");
    view->html = ck_args_value(args, "html");
    int normalization = CK_PER_DEFAULT;
    int64_t top = DEFAULT_TOP;
    if (!view->request.blocks || !ck_args_exclusive(args, error, "json", "csv", NULL) ||
        !ck_args_choice(args, "normal-unit", &normalization, error) ||
        !ck_args_int(args, "top", 0, G_MAXINT, &top, error))
        return false;
    view->request.normalization = (CkNormalization)normalization;
    view->top = top ? (guint)top : G_MAXUINT;
    return ck_report_check_path(view->html, ck_report_is_html, error) &&
           ck_rocprof_places(context, &view->places, error);
}

void ck_rocprof_view_clear(CkRocprofView *view)
{
    ck_profile_places_clear(&view->places);
    g_clear_pointer(&view->names, g_ptr_array_unref);
    g_clear_pointer(&view->request.blocks, g_array_unref);
    g_clear_pointer(&view->request.block_names, g_ptr_array_unref);
    g_clear_pointer(&view->request.metrics, g_ptr_array_unref);
    g_clear_pointer(&view->request.kernels, g_ptr_array_unref);
    g_clear_pointer(&view->request.dispatches, g_ptr_array_unref);
}

bool ck_rocprof_view_save_html(const CkRocprofView *view, const CkReport *report, GError **error)
{
    return ck_report_save(report, ck_report_write_html, view->html, error);
}

void ck_rocprof_warn(const CkAnalysis *analysis)
{
    ck_warn_each(analysis->workload->warnings);
    const GPtrArray *missing = analysis->missing_counters;
    /* Few of ncu's files have all of ck's metrics, and the report leaves out what they lack. */
    const bool unasked = analysis->workload->vendor == CK_VENDOR_NVIDIA &&
                         ck_blocks_name(analysis->metrics->blocks, CK_BLOCK_ANY) &&
                         !analysis->metrics->names;
    if (missing->len == 0 || unasked)
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < MIN(missing->len, COUNTERS_NAMED); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", (const char *)missing->pdata[i]);
    if (missing->len > COUNTERS_NAMED)
        g_string_append_printf(names, " and %u more", missing->len - COUNTERS_NAMED);
    ck_note("Some metrics are blank: %s has no values for %s", analysis->workload->counters,
            names->str);
}

char *ck_rocprof_describe(const CkWorkload *workload)
{
    const CkDispatches *dispatches = workload->dispatches;
    g_autofree char *gpu = ck_workload_gpu(workload);
    g_autofree char *count = ck_format_count(dispatches->rows->len);
    g_autofree char *commit = ck_profile_record_commit(workload->record);
    return g_strdup_printf("%s dispatch%s of %u kernel%s on %s%s%s", count,
                           dispatches->rows->len == 1 ? "" : "es", dispatches->kernels->len,
                           ck_plural(dispatches->kernels->len), gpu, commit ? ", commit " : "",
                           commit ? commit : "");
}

static char *format_value(double value)
{
    const double size = fabs(value);
    if (isnan(value))
        return g_strdup("");
    if (size >= 1e15 || (size > 0 && size < 0.1))
        return g_strdup_printf("%.2g", value);
    if (size < 999.995 && value != trunc(value))
        return g_strdup_printf("%.2f", value);
    g_autofree char *digits = ck_format_count((uint64_t)llround(size));
    return g_strconcat(value < 0 ? "-" : "", digits, NULL);
}

CkCell *ck_rocprof_value_cell(CkTable *table, double value)
{
    return ck_table_number(table, value, format_value(value));
}

CkCell *ck_rocprof_time_cell(CkTable *table, double nanoseconds)
{
    return ck_table_number(table, nanoseconds,
                           isnan(nanoseconds) ? g_strdup("")
                                              : ck_format_seconds(nanoseconds / 1e9));
}

CkCell *ck_rocprof_kernel_cell(CkTable *table, const char *short_name, const char *name)
{
    CkCell *cell = ck_table_text(table, short_name);
    cell->detail = ck_name_full(name);
    return cell;
}

static void append_sizes(GString *text, const uint32_t sizes[3])
{
    const int count = sizes[2] > 1 ? 3 : sizes[1] > 1 ? 2 : 1;
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s%u", i ? "×" : "", sizes[i]);
}

char *ck_rocprof_describe_shape(const CkHotKernel *launches)
{
    const CkShape *shape = &launches->shape;
    if (shape->workgroups[0] == 0 && launches->grid == 0)
        return g_strdup("an unknown shape");
    if (shape->workgroups[0] == 0)
        return g_strdup_printf("grid %.0f", launches->grid);
    GString *text = g_string_new(NULL);
    append_sizes(text, shape->workgroups);
    if (shape->threads[0] > 0)
        append_sizes(g_string_append(text, " of "), shape->threads);
    return g_string_free(text, FALSE);
}

void ck_rocprof_id_cell(CkTable *table, CkMetricId id)
{
    g_autofree char *text = ck_metric_id_text(id);
    ck_table_text(table, text)->tone = CK_TONE_FAINT;
}
