#include "profile/read/workload.h"

#include "base/path.h"
#include "base/text.h"
#include "format/input.h"
#include "format/yaml.h"
#include "profile/read/ncu_csv.h"
#include "profile/read/rocprof_csv.h"

enum {
    SHORT_COMMIT = 10,
};

static char *counters_in(const char *dir)
{
    return ck_rocprof_has_counters(dir) ? g_strdup(dir) : ck_input_find(dir, CK_PROFILE_NCU_CSV);
}

/* Left to itself, rocprof-compute adds a folder that is named after the GPU. */
static GPtrArray *folders_with_counters(const char *dir)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    GPtrArray *folders = ck_strings_new();
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *folder = g_build_filename(dir, names->pdata[i], NULL);
        if (ck_is_dir(folder) && ck_rocprof_has_counters(folder))
            g_ptr_array_add(folders, g_steal_pointer(&folder));
    }
    return folders;
}

char *ck_workload_find_counters(const char *path)
{
    if (!ck_is_dir(path)) {
        g_autofree char *name = g_path_get_basename(path);
        const bool in_workload =
            g_str_equal(name, "pmc_perf.csv") || g_str_equal(name, "pmc_perf.csv.gz");
        return in_workload ? g_path_get_dirname(path) : g_strdup(path);
    }
    if (ck_dir_has(path, CK_TRACE_FOLDER))
        return g_build_filename(path, CK_TRACE_FOLDER, NULL);
    char *counters = counters_in(path);
    if (counters)
        return counters;
    g_autoptr(GPtrArray) folders = folders_with_counters(path);
    return folders->len == 1 ? g_strdup(folders->pdata[0]) : NULL;
}

static bool fail_without_counters(const char *path, GError **error)
{
    g_autoptr(GPtrArray) names = ck_dir_list(path, error);
    if (!names)
        return false;
    g_autoptr(GPtrArray) folders = folders_with_counters(path);
    g_autofree char *choices = ck_strings_join(folders, ", ");
    if (folders->len > 0)
        return ck_fail(error, CK_ERROR_FAILED, "%s holds several recordings; name one of: %s", path,
                       choices);
    ck_error_set(error, CK_ERROR_NOT_FOUND,
                 "%s has no data: it holds no pmc_perf.csv, pmc_perf_*.csv, results_*.csv or %s, "
                 "and no trace\nThe profiler may have failed. Record the run again.",
                 path, CK_PROFILE_NCU_CSV);
    ck_profile_kind_hint(error);
    return false;
}

static bool keep_every_column(CkCsv *csv, G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)
{
    for (int i = 0; i < ck_csv_columns(csv); i++)
        ck_csv_keep(csv, i);
    return true;
}

static bool take_system(CkCsv *csv, void *data, G_GNUC_UNUSED GError **error)
{
    CkWorkload *workload = data;
    for (int i = 0; i < ck_csv_columns(csv); i++) {
        const char *key = ck_csv_title(csv, i);
        if (!*ck_csv_field(csv, i) || g_hash_table_contains(workload->system, key))
            continue;
        g_hash_table_insert(workload->system, g_strdup(key), g_strdup(ck_csv_field(csv, i)));
        g_ptr_array_add(workload->system_keys, g_strdup(key));
    }
    return true;
}

static bool read_system(CkWorkload *workload, GError **error)
{
    static const char *const required[] = {"gpu_arch", NULL};
    static const CkCsvFormat format = {required, keep_every_column, .on_row = take_system};
    g_autofree char *path = ck_input_find(workload->counters, "sysinfo.csv");
    if (path && !ck_csv_read(path, &format, workload, workload->warnings, error))
        return false;
    if (workload->system_keys->len == 0)
        ck_strings_addf(workload->warnings,
                        "%s/sysinfo.csv %s, so metrics that depend on the GPU are blank",
                        workload->counters, path ? "has no values" : "is missing");
    return true;
}

static bool is_part_of(const CkWorkload *workload, const char *dir)
{
    g_autofree char *counters =
        ck_dir_has(dir, CK_PROFILE_RECORD) ? ck_workload_find_counters(dir) : NULL;
    return counters && ck_same_file(counters, workload->counters);
}

bool ck_workload_read_record(CkWorkload *workload, GError **error)
{
    /* The path may name the counters' file, or the folder that the profiler made below ours. */
    g_autofree char *parent = g_path_get_dirname(workload->path);
    const bool is_part =
        !ck_dir_has(workload->path, CK_PROFILE_RECORD) && is_part_of(workload, parent);
    g_autofree char *path =
        g_build_filename(is_part ? parent : workload->path, CK_PROFILE_RECORD, NULL);
    if (!ck_is_file(path))
        return true;
    g_clear_pointer(&workload->record, ck_json_free);
    workload->record = ck_json_load_stored(path, CK_PROFILE_RECORD_FORMAT, error);
    const char *name = ck_json_string(workload->record, "name");
    if (ck_workload_shared_gpu(workload))
        g_ptr_array_add(workload->warnings,
                        g_strdup_printf("another program used the GPU while '%s' was recorded, so "
                                        "its times cannot be judged",
                                        name ? name : workload->path));
    return workload->record != NULL;
}

bool ck_workload_shared_gpu(const CkWorkload *workload)
{
    return ck_json_bool(workload->record, CK_PROFILE_SHARED_GPU);
}

/* Omniperf's workloads have rocprof's columns. Returns their file, or NULL. */
static char *find_rocprof_counters(const char *dir)
{
    g_autofree char *merged = ck_input_find(dir, "pmc_perf.csv");
    CkFileKind is;
    const bool is_rocprofs =
        merged && ck_profile_kind_of(merged, false, &is, NULL) && is.kind == CK_KIND_ROCPROF_V1_CSV;
    return is_rocprofs ? g_steal_pointer(&merged) : NULL;
}

/* The file or folder whose content must tell what it is; NULL where the names do, or for a pipe. */
static char *place_to_search(const CkWorkload *workload)
{
    const char *path = workload->path;
    if (workload->counters && ck_dir_has(path, CK_TRACE_FOLDER))
        return g_strdup(workload->counters);
    if (workload->counters && ck_is_dir(workload->counters))
        return find_rocprof_counters(workload->counters);
    if (workload->counters)
        return ck_is_file(path) ? g_strdup(path) : NULL;
    g_autoptr(GPtrArray) workloads = folders_with_counters(path);
    return workloads->len > 0 || ck_dir_has(path, "sysinfo.csv") ? NULL : g_strdup(path);
}

static bool open_files(CkWorkload *workload, const char *place, const CkExporters *exporters,
                       GError **error)
{
    if (!(workload->files = ck_trace_files_find(place, workload->warnings, error)))
        return false;
    if (workload->files->len == 0)
        return fail_without_counters(workload->path, error);
    CkTraceFile *first = workload->files->pdata[0];
    const bool is_alone = workload->files->len == 1;
    if (is_alone && !ck_trace_file_export(first, exporters, error))
        return false;
    g_free(workload->counters);
    workload->counters = g_strdup(is_alone ? first->path : place);
    if (is_alone && first->kind == CK_KIND_NCU_CSV)
        return true;
    workload->dispatches = ck_dispatches_new();
    workload->trace = ck_gpu_trace_new(workload->dispatches, workload->system, workload->warnings);
    return ck_trace_files_read(workload->path, workload->files, workload->trace, error);
}

CkWorkload *ck_workload_open(const char *path, GError **error)
{
    return ck_workload_open_exporting(path, &(CkExporters){0}, error);
}

CkWorkload *ck_workload_open_exporting(const char *path, const CkExporters *exporters,
                                       GError **error)
{
    g_autoptr(CkWorkload) workload = g_new0(CkWorkload, 1);
    workload->path = g_strdup(path);
    workload->counters = ck_workload_find_counters(path);
    workload->system = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    workload->system_keys = ck_strings_new();
    workload->warnings = ck_strings_new();
    g_autofree char *place = place_to_search(workload);
    if (place && !open_files(workload, place, exporters, error))
        return NULL;
    if (!workload->counters) {
        fail_without_counters(path, error);
        return NULL;
    }
    const bool is_folder = !workload->trace && ck_is_dir(workload->counters);
    workload->vendor = is_folder ? CK_VENDOR_AMD : CK_VENDOR_NVIDIA;
    if (workload->trace)
        workload->vendor = workload->trace->vendor;
    if (!ck_workload_read_record(workload, error) || (is_folder && !read_system(workload, error)))
        return NULL;
    return g_steal_pointer(&workload);
}

static CkYamlDoc *load_profiling_config(const CkWorkload *workload)
{
    g_autofree char *path = g_build_filename(workload->counters, "profiling_config.yaml", NULL);
    return ck_is_file(path) ? ck_yaml_load(path, NULL) : NULL;
}

static CkDispatches *read_rocprof(CkWorkload *workload, GHashTable *wanted, GError **error)
{
    g_autoptr(CkYamlDoc) config = load_profiling_config(workload);
    const char *policy = config ? ck_yaml_text(config->root, "iteration_multiplexing") : NULL;
    const bool multiplexed = policy && g_str_has_prefix(policy, "kernel");
    return ck_rocprof_read(workload->counters, wanted, multiplexed, workload->warnings, error);
}

char *ck_workload_ncu_file(const CkWorkload *workload, const char *name)
{
    g_autofree char *own = g_path_get_basename(workload->counters);
    g_autofree char *dir = g_path_get_dirname(workload->counters);
    return g_str_has_prefix(own, CK_PROFILE_NCU_CSV) ? ck_input_find(dir, name) : NULL;
}

static CkDispatches *read_ncu(CkWorkload *workload, GHashTable *wanted, GError **error)
{
    g_autoptr(CkDispatches) dispatches =
        ck_ncu_read(workload->counters, wanted, workload->system, workload->warnings, error);
    g_autofree char *times = ck_workload_ncu_file(workload, CK_PROFILE_NCU_TIMES);
    if (dispatches && times && !ck_ncu_take_times(dispatches, times, workload->warnings, error))
        return NULL;
    workload->timed_apart = times != NULL;
    return g_steal_pointer(&dispatches);
}

bool ck_workload_has_only_times(const CkWorkload *workload)
{
    return workload->trace && workload->trace->counters->len == 0;
}

bool ck_workload_read(CkWorkload *workload, GHashTable *wanted, GError **error)
{
    if (workload->trace)
        return true;
    workload->dispatches = workload->vendor == CK_VENDOR_AMD ? read_rocprof(workload, wanted, error)
                                                             : read_ncu(workload, wanted, error);
    if (!workload->dispatches) {
        if (!ck_is_file(workload->counters) && !ck_is_dir(workload->counters))
            ck_error_hint(error,
                          "Only ncu's CSV is read from a pipe. Name any other profile's file.");
        return false;
    }
    if (workload->dispatches->rows->len == 0)
        return ck_fail(error, CK_ERROR_FORMAT,
                       "%s holds no dispatches\nThe program launched no kernel, or the counter "
                       "files are truncated.",
                       workload->counters);
    if (!g_hash_table_contains(workload->dispatches->counters, "End_Timestamp"))
        ck_strings_addf(workload->warnings, "%s has no usable %s, so times are blank",
                        workload->counters,
                        workload->vendor == CK_VENDOR_AMD ? "Start_Timestamp and End_Timestamp"
                                                          : CK_NCU_DURATION);
    return true;
}

void ck_workload_free(CkWorkload *workload)
{
    if (!workload)
        return;
    g_free(workload->path);
    g_free(workload->counters);
    g_hash_table_unref(workload->system);
    g_ptr_array_unref(workload->system_keys);
    g_clear_pointer(&workload->record, ck_json_free);
    g_ptr_array_unref(workload->warnings);
    ck_dispatches_free(workload->dispatches);
    ck_gpu_trace_free(workload->trace);
    g_clear_pointer(&workload->files, g_ptr_array_unref);
    g_free(workload);
}

const char *ck_workload_arch(const CkWorkload *workload)
{
    return g_hash_table_lookup(workload->system, "gpu_arch");
}

char *ck_workload_gpu(const CkWorkload *workload)
{
    const char *model = g_hash_table_lookup(workload->system, "gpu_model");
    const char *arch = ck_workload_arch(workload);
    if (model && arch)
        return g_strdup_printf("%s (%s)", model, arch);
    if (model || arch)
        return g_strdup(model ? model : arch);
    return g_strdup("an unknown GPU");
}

GPtrArray *ck_workload_collected_blocks(const CkWorkload *workload)
{
    GPtrArray *names = ck_strings_new();
    g_autoptr(CkYamlDoc) doc = load_profiling_config(workload);
    const CkYaml *filter = doc ? ck_yaml_get(doc->root, "filter_blocks") : NULL;
    for (size_t i = 0; i < ck_yaml_length(filter); i++) {
        const char *name = ck_yaml_is(filter, CK_YAML_MAP)
                               ? ck_yaml_key_at(filter, i)
                               : ck_yaml_text(ck_yaml_at(filter, i), NULL);
        /* The others name units of the hardware, such as SQ. */
        if (name && g_ascii_isdigit(*name))
            g_ptr_array_add(names, g_strdup(name));
    }
    return names;
}

char *ck_profile_record_commit(const CkJson *record)
{
    const char *commit = ck_json_string(record, "commit");
    return commit ? g_strdup_printf("%.*s%s", SHORT_COMMIT, commit,
                                    ck_json_bool(record, "dirty") ? "+edits" : "")
                  : NULL;
}

char *ck_profile_record_command(const CkJson *record)
{
    g_autoptr(GPtrArray) command = ck_json_strings(record, "command");
    return command->len ? ck_shell_join(command) : NULL;
}
