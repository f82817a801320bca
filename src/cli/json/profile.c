#include "cli/json/profile.h"

#include "cli/json/gpu_trace.h"
#include "profile/collect/saved.h"
#include "profile/diagnosis.h"
#include "profile/read/ncu_findings.h"

static void add_sharing(CkJson *object, const CkJson *record)
{
    if (ck_json_get(record, CK_PROFILE_SHARED_GPU))
        ck_json_add_bool(object, "shared_gpu", ck_json_bool(record, CK_PROFILE_SHARED_GPU));
    else
        ck_json_add_string(object, "shared_gpu", NULL);
}

static void add_profile(CkJson *object, const char *name, const CkAnalysis *analysis)
{
    const CkWorkload *workload = analysis->workload;
    g_autofree char *gpu = ck_workload_gpu(workload);
    g_autofree char *command = ck_profile_record_command(workload->record);
    ck_json_add_string(object, "run", name);
    ck_json_add_string(object, "path", workload->path);
    ck_json_add_string(object, "gpu", gpu);
    ck_json_add_string(object, "target", ck_workload_arch(workload));
    ck_json_add_string(object, "commit", ck_json_string(workload->record, "commit"));
    ck_json_add_string(object, "command", command);
    add_sharing(object, workload->record);
    ck_json_add_string(object, "definitions", analysis->definitions);
    ck_json_add_string(object, "normal_unit",
                       ck_normalization_names[analysis->metrics->normalization]);
    ck_json_add_strings(object, "warnings", workload->warnings);
    ck_json_add_strings(object, "missing_counters", analysis->missing_counters);
    ck_json_add_trace(object, workload);
}

static void add_times(CkJson *object, const CkHotKernel *kernel)
{
    ck_json_add_int(object, "count", kernel->rows->len);
    ck_json_add_double(object, "total_ns", kernel->total);
    ck_json_add_double(object, "mean_ns", kernel->mean);
    ck_json_add_double(object, "median_ns", kernel->median);
    ck_json_add_double(object, "percent", kernel->percent);
    ck_json_add_double(object, "conflicts_per_access", kernel->conflicts);
}

static void add_sizes(CkJson *object, const char *key, const uint32_t sizes[3])
{
    if (sizes[0] == 0) {
        ck_json_add_string(object, key, NULL);
        return;
    }
    CkJson *list = ck_json_add_array(object, key);
    for (int i = 0; i < 3; i++)
        ck_json_add_int(list, NULL, sizes[i]);
}

static void add_shape(CkJson *object, const CkHotKernel *launches)
{
    ck_json_add_double(object, "grid_size", launches->grid);
    add_sizes(object, "workgroups", launches->shape.workgroups);
    add_sizes(object, "workgroup_size", launches->shape.threads);
    add_times(object, launches);
}

static void add_diagnosis(CkJson *object, const CkAnalysis *analysis, const CkHotKernel *launches)
{
    static const char *const units[CK_FIGURE_UNITS] = {"dram", "l2", "l1", "lds", "compute"};
    g_autoptr(CkDiagnosis) diagnosis = ck_diagnose(analysis, launches);
    ck_json_add_string(object, "bound", diagnosis->bound);
    ck_json_add_string(object, "reason", diagnosis->reason);
    ck_json_add_string(object, "next", diagnosis->next);
    ck_json_add_strings(object, "notes", diagnosis->notes);
    CkJson *busy = ck_json_add_object(object, "busy_percent");
    for (int unit = 0; unit < CK_FIGURE_UNITS; unit++)
        ck_json_add_double(busy, units[unit], diagnosis->figures.values[unit]);
}

static void add_shapes(CkJson *object, const CkAnalysis *analysis, const CkHotKernel *kernel,
                       GHashTable *findings)
{
    CkJson *list = ck_json_add_array(object, "shapes");
    for (guint i = 0; i < kernel->shapes->len; i++) {
        const CkHotKernel *launches = kernel->shapes->pdata[i];
        CkJson *shape = ck_json_add_object(list, NULL);
        add_shape(shape, launches);
        add_diagnosis(shape, analysis, launches);
        const GPtrArray *texts = ck_ncu_findings_of(findings, analysis->workload, launches->rows);
        if (texts)
            ck_json_add_strings(shape, "findings", texts);
    }
}

static CkJson *add_metric(CkJson *array, const CkMetricTable *table, const CkMetric *metric)
{
    CkJson *object = ck_json_add_object(array, NULL);
    g_autofree char *id = ck_metric_id_text(metric->id);
    ck_json_add_string(object, "id", id);
    ck_json_add_string(object, "name", metric->name);
    ck_json_add_string(object, "unit", metric->unit);
    ck_json_add_string(object, "table", table->title);
    CkJson *labels = metric->labels->len ? ck_json_add_object(object, "labels") : NULL;
    for (guint i = 0; i < metric->labels->len; i++)
        ck_json_add_string(labels, table->label_titles->pdata[i], metric->labels->pdata[i]);
    return object;
}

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
            CkJson *cells = ck_json_add_object(add_metric(list, table, metric), "values");
            for (guint i = 0; i < table->value_titles->len; i++)
                ck_json_add_double(cells, table->value_titles->pdata[i],
                                   values[metric->first_value + i]);
        }
    }
}

void ck_json_print_analysis(const char *name, const CkAnalysis *analysis, const double *values)
{
    const CkWorkload *workload = analysis->workload;
    g_autoptr(CkJson) json = ck_json_new_object();
    add_profile(json, name, analysis);
    CkJson *system = ck_json_add_object(json, "system");
    for (guint i = 0; i < workload->system_keys->len; i++) {
        const char *key = workload->system_keys->pdata[i];
        ck_json_add_string(system, key, g_hash_table_lookup(workload->system, key));
    }
    g_autoptr(GHashTable) findings = ck_ncu_findings_read(workload);
    CkJson *kernels = ck_json_add_array(json, "kernels");
    for (guint i = 0; i < analysis->kernels->len; i++) {
        const CkHotKernel *kernel = analysis->kernels->pdata[i];
        CkJson *object = ck_json_add_object(kernels, NULL);
        ck_json_add_string(object, "name", kernel->name);
        add_times(object, kernel);
        ck_json_add_bool(object, "selected", kernel->selected);
        add_diagnosis(object, analysis, ck_hot_kernel_main_shape(kernel));
        add_shapes(object, analysis, kernel, findings);
        ck_json_add_traced_resources(object, kernel, workload);
    }
    if (ck_blocks_name(analysis->metrics->blocks, CK_BLOCK_DISPATCHES))
        add_dispatches(json, analysis);
    add_metrics(json, analysis->metrics, values);
    ck_json_print(json);
}

static const char *const side_keys[] = {"before", "after"};

/* `pair` is NULL for all kernels together. */
static void add_metric_changes(CkJson *object, const CkComparison *comparison,
                               const CkKernelPair *pair)
{
    g_autofree double *first = ck_comparison_values(comparison, pair, 0);
    g_autofree double *second = ck_comparison_values(comparison, pair, 1);
    CkJson *list = ck_json_add_array(object, "metrics");
    CkJson *befores = NULL;
    CkJson *afters = NULL;
    CkJson *changes = NULL;
    for (guint i = 0; i < comparison->values->len; i++) {
        const CkValuePair *value = &g_array_index(comparison->values, CkValuePair, i);
        if (i == 0 || value[-1].metric != value->metric) {
            CkJson *metric = add_metric(list, value->table, value->metric);
            befores = ck_json_add_object(metric, side_keys[0]);
            afters = ck_json_add_object(metric, side_keys[1]);
            changes = ck_json_add_object(metric, "change_percent");
        }
        const char *title = value->table->value_titles->pdata[value->column];
        const double before = first[value->values[0]];
        const double after = second[value->values[1]];
        ck_json_add_double(befores, title, before);
        ck_json_add_double(afters, title, after);
        ck_json_add_double(changes, title, ck_change_percent(before, after));
    }
}

static void add_judgement(CkJson *object, const CkJudgement *judgement, const char *outcome)
{
    ck_json_add_string(object, "verdict", outcome);
    ck_json_add_double(object, "change_percent", judgement->change);
    ck_json_add_double(object, "low_percent", judgement->low);
    ck_json_add_double(object, "high_percent", judgement->high);
    ck_json_add_double(object, "total_change_percent", judgement->total);
    ck_json_add_double(object, "confidence", judgement->confidence);
}

static void add_shape_pairs(CkJson *object, const GArray *pairs)
{
    CkJson *list = ck_json_add_array(object, "shapes");
    for (guint i = 0; i < pairs->len; i++) {
        const CkShapePair *pair = &g_array_index(pairs, CkShapePair, i);
        CkJson *item = ck_json_add_object(list, NULL);
        add_judgement(item, &pair->judgement, ck_verdict_name(pair->judgement.verdict));
        for (int side = 0; side < 2; side++)
            add_shape(ck_json_add_object(item, side_keys[side]), pair->launches[side]);
    }
}

static void add_pair(CkJson *object, const CkComparison *comparison, const CkKernelPair *pair)
{
    const CkJudgement *judgement = &pair->judgement;
    ck_json_add_string(object, "name", ck_kernel_pair_name(pair));
    add_judgement(object, judgement, ck_kernel_pair_outcome(pair));
    ck_json_add_double(object, "difference_ns", ck_kernel_pair_difference(pair));
    for (int side = 0; side < 2; side++) {
        if (!pair->kernels[side]) {
            ck_json_add_string(object, side_keys[side], NULL);
            continue;
        }
        CkJson *kernel = ck_json_add_object(object, side_keys[side]);
        /* A trace has many kernels, whose names run to thousands of bytes. */
        const char *name = pair->kernels[side]->name;
        if (!ck_comparison_has_trace(comparison) || !g_str_equal(name, ck_kernel_pair_name(pair)))
            ck_json_add_string(kernel, "name", name);
        add_times(kernel, pair->kernels[side]);
        ck_json_add_int(kernel, "warm_up", judgement->warm_up[side]);
    }
    /* Some have hundreds of shapes too. */
    if (!ck_comparison_has_trace(comparison) || comparison->is_filtered)
        add_shape_pairs(object, pair->shapes);
    add_metric_changes(object, comparison, pair);
}

void ck_json_print_comparison(const GPtrArray *names, const CkComparison *comparison)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    for (int side = 0; side < 2; side++) {
        CkJson *profile = ck_json_add_object(json, side_keys[side]);
        add_profile(profile, names->pdata[side], comparison->sides[side]);
        ck_json_add_double(profile, "total_ns", ck_comparison_time(comparison, side));
    }
    ck_json_add_double(
        json, "total_change_percent",
        ck_change_percent(ck_comparison_time(comparison, 0), ck_comparison_time(comparison, 1)));
    ck_json_add_string(json, "collected_differently", comparison->difference);
    ck_json_add_string(json, "incomplete", comparison->gap);
    CkJson *kernels = ck_json_add_array(json, "kernels");
    for (guint i = 0; i < comparison->pairs->len; i++)
        add_pair(ck_json_add_object(kernels, NULL), comparison,
                 &g_array_index(comparison->pairs, CkKernelPair, i));
    ck_json_add_difference(json, comparison);
    add_metric_changes(json, comparison, NULL);
    ck_json_print(json);
}

void ck_json_print_saved_profiles(const GPtrArray *profiles)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *list = ck_json_add_array(json, "runs");
    for (guint i = 0; i < profiles->len; i++) {
        const CkSavedProfile *profile = profiles->pdata[i];
        g_autoptr(GDateTime) modified = g_date_time_new_from_unix_utc(profile->modified);
        g_autofree char *date = modified ? g_date_time_format(modified, "%FT%TZ") : g_strdup("");
        g_autofree char *command = ck_profile_record_command(profile->record);
        CkJson *object = ck_json_add_object(list, NULL);
        ck_json_add_string(object, "name", profile->name);
        ck_json_add_string(object, "path", profile->path);
        ck_json_add_bool(object, "has_data", profile->has_data);
        ck_json_add_int(object, "bytes", (int64_t)profile->bytes);
        ck_json_add_string(object, "modified", date);
        ck_json_add_string(object, "gpu", ck_json_string(profile->record, "gpu"));
        ck_json_add_string(object, "commit", ck_json_string(profile->record, "commit"));
        ck_json_add_string(object, "command", command);
        add_sharing(object, profile->record);
    }
    ck_json_print(json);
}

void ck_json_print_profiler_status(const CkProfilerStatus *status, const CkProfilePlaces *places)
{
    const CkProfiler *profiler = status->profiler;
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_string(json, "profiler", profiler ? ck_profiler_names[profiler->vendor] : NULL);
    ck_json_add_string(json, "path", profiler ? profiler->path : NULL);
    ck_json_add_string(json, "version", profiler ? profiler->version : NULL);
    ck_json_add_bool(json, "ready", status->ready);
    ck_json_add_string(json, "venv", places->venv);
    ck_json_add_string(json, "workload_dir", places->workloads);
    ck_json_add_int(json, "runs", status->profiles);
    ck_json_print(json);
}

void ck_json_print_recorded(const char *name, const char *path, const CkWorkload *recorded)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_string(json, "name", name);
    ck_json_add_string(json, "path", path);
    ck_json_add_int(json, "dispatches", recorded->dispatches->rows->len);
    add_sharing(json, recorded->record);
    ck_json_print(json);
}
