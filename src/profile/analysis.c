#include "profile/analysis.h"

#include "base/path.h"
#include "base/text.h"
#include "profile/collect/profiler.h"
#include "profile/collect/saved.h"
#include "profile/collect/tracer.h"
#include "profile/metrics/builtin.h"
#include "profile/metrics/definitions.h"
#include "profile/metrics/recorded.h"

enum {
    FEW_COUNTERS = 64, /* more were not picked by hand, and are not listed unasked */
};

static GArray *default_blocks(const CkWorkload *workload, bool has_definitions)
{
    CkMetricId id = {CK_BLOCK_LDS, CK_BLOCK_ANY, CK_BLOCK_ANY};
    if (workload->vendor == CK_VENDOR_NVIDIA) {
        id.block = CK_BLOCK_ANY;
    } else if (workload->trace && workload->trace->counters->len <= FEW_COUNTERS) {
        id.block = CK_BLOCK_RECORDED;
    } else if (has_definitions) {
        if (ck_blocks_are_numbered_otherwise(ck_workload_arch(workload)))
            id.block = CK_BLOCK_SPEED_OF_LIGHT;
        g_autoptr(GPtrArray) names = ck_workload_collected_blocks(workload);
        g_autoptr(GArray) collected = ck_blocks_parse(names, NULL);
        if (collected && collected->len > 0 && !ck_blocks_include(collected, id))
            return g_steal_pointer(&collected);
    }
    return g_array_append_val(g_array_new(FALSE, FALSE, sizeof(CkMetricId)), id);
}

static bool use_named_definitions(CkAnalysis *analysis, const char *dir, GError **error)
{
    const char *arch = ck_workload_arch(analysis->workload);
    char *own = arch ? ck_definitions_folder(dir, arch) : NULL;
    analysis->definitions = own ? own : g_strdup(dir);
    g_autoptr(GPtrArray) files = ck_definitions_list(analysis->definitions, error);
    if (!files)
        return false;
    if (files->len == 0)
        return ck_fail(error, CK_ERROR_NOT_FOUND,
                       "%s holds no metric definitions (*.yaml)\nName the folder for %s under "
                       "the profiler's rocprof_compute_soc/analysis_configs.",
                       dir, arch ? arch : "the GPU");
    g_autofree char *name = g_path_get_basename(analysis->definitions);
    if (arch && g_str_has_prefix(name, "gfx") && !ck_definitions_are_for(name, arch))
        ck_strings_addf(analysis->workload->warnings,
                        "%s was recorded on %s, but the definitions are for %s",
                        analysis->workload->path, arch, name);
    return true;
}

static bool find_definitions(CkAnalysis *analysis, const CkProfilePlaces *places, const char *named,
                             GError **error)
{
    const CkWorkload *workload = analysis->workload;
    if (workload->vendor == CK_VENDOR_NVIDIA || ck_workload_has_only_times(workload))
        return true;
    if (named)
        return use_named_definitions(analysis, named, error);
    g_autofree char *own = g_build_filename(workload->path, CK_PROFILE_DEFINITIONS, NULL);
    g_autoptr(CkProfiler) profiler =
        ck_is_dir(own) ? NULL : ck_profiler_find(places, CK_VENDOR_AMD, NULL);
    if (profiler)
        analysis->definitions = ck_profiler_definitions(profiler, ck_workload_arch(workload));
    else if (ck_is_dir(own))
        analysis->definitions = g_steal_pointer(&own);
    return true;
}

static bool check_blocks(const CkAnalysis *analysis, GError **error)
{
    if (analysis->workload->vendor == CK_VENDOR_NVIDIA)
        return ck_builtin_check_nvidia(analysis->metrics, error);
    const CkMetricId *undefined = ck_metrics_find_undefined(analysis->metrics);
    if (!undefined)
        return true;
    g_autofree char *id = ck_metric_id_text(*undefined);
    if (analysis->definitions)
        return ck_fail(error, CK_ERROR_NOT_FOUND,
                       "%s defines no metrics for block %s\nThe block 'all' shows what there is.",
                       analysis->definitions, id);
    return ck_fail(error, CK_ERROR_NOT_FOUND,
                   "block %s needs rocprof-compute's metric definitions, and neither %s nor an "
                   "installed profiler has them\nName their folder with --defs. Block 12 works "
                   "without them.",
                   id, analysis->workload->path);
}

/* What no definition has is taken for a counter, which the recording may have. */
static void add_named_counters(CkMetrics *metrics)
{
    g_autoptr(GPtrArray) counters = ck_strings_new();
    for (guint i = 0; i < metrics->names->len; i++)
        if (!ck_metrics_have_name(metrics, metrics->names->pdata[i]))
            ck_strings_add_once(counters, metrics->names->pdata[i]);
    ck_recorded_counters_load(counters, metrics);
}

static bool check_named_counters(const CkAnalysis *analysis, GError **error)
{
    const GPtrArray *names = analysis->metrics->names;
    for (guint i = 0; names && i < names->len; i++)
        if (ck_strings_contain(analysis->missing_counters, names->pdata[i]))
            return ck_fail(error, CK_ERROR_NOT_FOUND,
                           "%s has no metric or counter '%s'\nThe block 'all' shows the metrics, "
                           "and the CSV files' titles the counters.",
                           analysis->workload->counters, (const char *)names->pdata[i]);
    return true;
}

static bool define_no_metrics(CkAnalysis *analysis, const CkAnalysisRequest *request,
                              GError **error)
{
    CkWorkload *workload = analysis->workload;
    if (workload->dispatches->totals && request->dispatches->len > 0)
        return ck_fail(error, CK_ERROR_USAGE, "%s holds only totals, so -d cannot pick dispatches",
                       workload->path);
    analysis->metrics =
        ck_metrics_new(request->blocks, workload->system, CK_PER_KERNEL, workload->warnings);
    ck_metrics_finish(analysis->metrics);
    if (ck_metrics_find_undefined(analysis->metrics))
        ck_strings_addf(workload->warnings, "%s holds no counters, so only times are shown",
                        workload->path);
    return true;
}

static bool define_metrics(CkAnalysis *analysis, const CkAnalysisRequest *request, GError **error)
{
    CkWorkload *workload = analysis->workload;
    if (ck_workload_has_only_times(workload))
        return define_no_metrics(analysis, request, error);
    const char *dir = analysis->definitions;
    CkNormalization per = request->normalization;
    if (per == CK_PER_DEFAULT)
        per = dir ? ck_definitions_normalization(dir) : CK_PER_KERNEL;
    if (workload->vendor == CK_VENDOR_NVIDIA && per != CK_PER_KERNEL)
        return ck_fail(error, CK_ERROR_USAGE,
                       "%s is from an NVIDIA GPU, whose counts are per_kernel only",
                       workload->path);
    if (dir && !ck_blocks_check_names(request->block_names, ck_workload_arch(workload), error))
        return false;
    g_autoptr(GArray) blocks =
        request->blocks->len ? g_array_ref(request->blocks) : default_blocks(workload, dir);
    analysis->metrics = ck_metrics_new(blocks, workload->system, per, workload->warnings);
    analysis->metrics->names = request->metrics;
    if (!dir)
        ck_builtin_load(workload->vendor, ck_workload_arch(workload), analysis->metrics);
    else if (!ck_definitions_load(dir, analysis->metrics, error))
        return false;
    if (workload->trace)
        ck_recorded_counters_load(workload->trace->counters, analysis->metrics);
    if (request->metrics)
        add_named_counters(analysis->metrics);
    ck_metrics_finish(analysis->metrics);
    return request->metrics || check_blocks(analysis, error);
}

static bool read_counters(CkAnalysis *analysis, GError **error)
{
    g_autoptr(GHashTable) wanted = ck_counter_names_new();
    ck_metrics_list_counters(analysis->metrics, wanted);
    g_autoptr(GPtrArray) needed = ck_strings_of_keys(wanted);
    ck_hot_kernels_list_counters(analysis->workload->vendor, wanted);
    analysis->formulas = ck_figure_formulas_new(analysis->workload);
    ck_figure_formulas_list_counters(analysis->formulas, wanted);
    if (!ck_workload_read(analysis->workload, wanted, error))
        return false;
    for (guint i = 0; i < needed->len; i++)
        if (!g_hash_table_contains(analysis->workload->dispatches->counters, needed->pdata[i]))
            g_ptr_array_add(analysis->missing_counters, g_strdup(needed->pdata[i]));
    return check_named_counters(analysis, error);
}

static CkWorkload *open_workload(const CkProfilePlaces *places, const char *path, GError **error)
{
    g_autoptr(CkProfiler) nsys = ck_tracer_find(CK_VENDOR_NVIDIA, NULL);
    g_autoptr(CkProfiler) ncu = ck_profiler_find(places, CK_VENDOR_NVIDIA, NULL);
    const CkExporters exporters = {nsys ? nsys->path : NULL, ncu ? ncu->path : NULL};
    return ck_workload_open_exporting(path, &exporters, error);
}

CkAnalysis *ck_analysis_load(const CkProfilePlaces *places, const char *profile,
                             const CkAnalysisRequest *request, GError **error)
{
    g_autoptr(CkAnalysis) analysis = g_new0(CkAnalysis, 1);
    analysis->missing_counters = ck_strings_new();
    g_autofree char *path = ck_saved_profiles_resolve(places->workloads, profile, error);
    if (!path)
        return NULL;
    analysis->workload = open_workload(places, path, error);
    if (!analysis->workload || !find_definitions(analysis, places, request->definitions, error))
        return NULL;
    if (!define_metrics(analysis, request, error) || !read_counters(analysis, error))
        return NULL;
    analysis->kernels = ck_hot_kernels_find(analysis->workload->dispatches,
                                            analysis->workload->vendor, request->dispatches, error);
    if (!analysis->kernels) {
        g_prefix_error(error, "%s: ", profile);
        return NULL;
    }
    return g_steal_pointer(&analysis);
}

void ck_analysis_free(CkAnalysis *analysis)
{
    if (!analysis)
        return;
    g_clear_pointer(&analysis->kernels, g_ptr_array_unref);
    g_ptr_array_unref(analysis->missing_counters);
    g_clear_pointer(&analysis->formulas, ck_figure_formulas_free);
    ck_metrics_free(analysis->metrics);
    ck_workload_free(analysis->workload);
    g_free(analysis->definitions);
    g_free(analysis);
}

static bool select_shape(const GPtrArray *kernels, const char *filter)
{
    g_auto(GStrv) parts = g_strsplit(filter, ".", 2);
    guint64 position = 0;
    guint64 shape = 0;
    if (g_strv_length(parts) < 2 ||
        !g_ascii_string_to_unsigned(parts[0], 10, 0, kernels->len - 1, &position, NULL))
        return false;
    CkHotKernel *kernel = kernels->pdata[position];
    if (!g_ascii_string_to_unsigned(parts[1], 10, 0, kernel->shapes->len - 1, &shape, NULL))
        return false;
    kernel->selected = ((CkHotKernel *)kernel->shapes->pdata[shape])->selected = true;
    return true;
}

bool ck_analysis_select(CkAnalysis *analysis, const GPtrArray *filters, GError **error)
{
    const GPtrArray *kernels = analysis->kernels;
    for (guint k = 0; k < kernels->len; k++)
        ck_hot_kernel_select(kernels->pdata[k], filters->len == 0);
    for (guint f = 0; f < filters->len; f++) {
        bool matched = select_shape(kernels, filters->pdata[f]);
        for (guint k = 0; k < kernels->len; k++) {
            CkHotKernel *kernel = kernels->pdata[k];
            if (ck_kernel_filter_matches(filters->pdata[f], k, kernel->name)) {
                ck_hot_kernel_select(kernel, true);
                matched = true;
            }
        }
        if (!matched)
            return ck_kernel_filter_fail(filters->pdata[f], kernels->len, error);
    }
    return true;
}

double *ck_analysis_values(const CkAnalysis *analysis, const CkHotKernel *kernel)
{
    const CkDispatches *dispatches = analysis->workload->dispatches;
    g_autoptr(GArray) rows = kernel ? g_array_ref(kernel->rows)
                                    : ck_hot_kernels_selected_rows(analysis->kernels, dispatches);
    return ck_metrics_evaluate(analysis->metrics, dispatches, rows);
}
