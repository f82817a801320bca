#include "tune/run/results.h"

#include "tune/run/outcome.h"
#include "tune/run/sizes.h"

/* Tensile names a logic file after its problem type. */
static const char *problem_type_of(const CkTaskRecord *record)
{
    const bool has_logic = record->state == CK_TASK_DONE && record->files->len > 0;
    return has_logic ? strrchr(record->files->pdata[0], '/') : NULL;
}

static bool add_sizes_of_type(const CkTuningProgress *progress, const char *type, GHashTable *sizes,
                              GError **error)
{
    for (guint task = 0; task < progress->tuning->tasks->len; task++) {
        if (g_strcmp0(problem_type_of(&progress->tasks[task]), type) != 0)
            continue;
        g_autoptr(CkLogic) logic = ck_logic_load(progress->tasks[task].files->pdata[0], error);
        if (!logic)
            return false;
        g_autofree char *results = ck_tuning_task_dir(progress->tuning, "Results", task);
        g_autofree char *path = ck_tuning_task_config(progress->tuning, task);
        g_autoptr(CkYamlDoc) config = ck_yaml_load(path, NULL);
        ck_sizes_add_results(sizes, config ? config->root : NULL, logic, results,
                             progress->tasks[task].missing_sizes);
    }
    return true;
}

/* Equal for the tasks that share a group's candidates. Its number alone would not do: a power cut
 * can lose that, and the user may have edited a task's sizes. */
static const CkYaml *describe_group(const CkTuning *tuning, guint task, CkYamlDoc *store)
{
    g_autofree char *path = ck_tuning_task_config(tuning, task);
    g_autoptr(CkYamlDoc) config = ck_yaml_load(path, NULL);
    const CkYaml *problem =
        ck_yaml_at(ck_yaml_get(config ? config->root : NULL, "BenchmarkProblems"), 0);
    const CkYaml *group = ck_yaml_new_int(store, ck_tuning_task(tuning, task)->group);
    const CkYaml *parts[] = {group, ck_yaml_at(problem, 0) ?: group,
                             ck_yaml_get(ck_yaml_at(problem, 1), "BenchmarkFinalParameters")
                                 ?: group};
    return ck_yaml_copy(store,
                        ck_yaml_new_collection(store, CK_YAML_LIST, parts, G_N_ELEMENTS(parts)));
}

/* A task with no valid kernel leaves its sizes to the others of its group. When all are so, the
 * group has failed, as it would have in one task. */
static void fail_barren_groups(const CkTuningProgress *progress)
{
    const guint count = progress->tuning->tasks->len;
    bool any = false;
    for (guint task = 0; task < count; task++)
        any |= progress->tasks[task].is_barren;
    if (!any)
        return;
    g_autoptr(CkYamlDoc) store = ck_yaml_doc_new("groups");
    g_autoptr(GHashTable) hopeful = ck_yaml_table_new();
    for (guint task = 0; task < count; task++)
        if (!progress->tasks[task].is_barren)
            g_hash_table_add(hopeful, (gpointer)describe_group(progress->tuning, task, store));
    for (guint task = 0; task < count; task++) {
        CkTaskRecord *record = &progress->tasks[task];
        if (!record->is_barren || record->state != CK_TASK_DONE ||
            g_hash_table_contains(hopeful, describe_group(progress->tuning, task, store)))
            continue;
        g_autofree char *message = g_steal_pointer(&record->reason);
        ck_task_record_fail(record, "no task of its group has a valid kernel: %s", message ?: "");
        record->repeats = true;
    }
}

bool ck_results_find_missing(CkTuningProgress *progress, GError **error)
{
    g_array_set_size(progress->missing_sizes, 0);
    fail_barren_groups(progress);
    for (guint task = 0; task < progress->tuning->tasks->len; task++)
        ck_outcome_check_unchecked(progress->tuning, task, &progress->tasks[task]);
    g_autoptr(GHashTable) types =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    for (guint task = 0; task < progress->tuning->tasks->len; task++) {
        const CkTaskRecord *record = &progress->tasks[task];
        const char *type = problem_type_of(record);
        if (!type || record->missing_sizes->len == 0)
            continue;
        GHashTable *known = g_hash_table_lookup(types, type);
        if (!known) {
            g_hash_table_insert(types, (void *)type, known = ck_sizes_new());
            if (!add_sizes_of_type(progress, type, known, error))
                return false;
        }
        for (guint i = 0; i < record->missing_sizes->len; i++) {
            const CkMissingSize missing = {task, record->missing_sizes->pdata[i]};
            if (g_hash_table_add(known, g_strdup(missing.size)))
                g_array_append_val(progress->missing_sizes, missing);
        }
    }
    return true;
}

static bool fail_mixed(const CkTuning *tuning, guint first, guint second, const char *what,
                       GError **error)
{
    const char *name = ck_tuning_task(tuning, second)->name;
    return ck_fail(error, CK_ERROR_FAILED,
                   "the speeds of %s and %s cannot be compared: %s was not the same\n"
                   "Move Results/%s away, and 'ck tune run' does that task again.",
                   ck_tuning_task(tuning, first)->name, name, what, name);
}

/* Tasks are kept from mixing as they begin. This holds even where one slipped through. */
static bool check_comparable(const CkTuningProgress *progress, GError **error)
{
    const CkTaskRecord *tasks = progress->tasks;
    const CkTaskRecord *with_tuner = NULL;
    const CkTaskRecord *with_gpu = NULL;
    for (guint task = 0; task < progress->tuning->tasks->len; task++) {
        const CkTaskRecord *record = &tasks[task];
        if (record->state != CK_TASK_DONE || !record->tuner.source)
            continue;
        with_tuner = with_tuner ?: record;
        const char *difference = ck_identity_difference(&with_tuner->tuner, &record->tuner);
        if (difference)
            return fail_mixed(progress->tuning, (guint)(with_tuner - tasks), task, difference,
                              error);
        if (!record->gpu)
            continue;
        with_gpu = with_gpu ?: record;
        if (!g_str_equal(with_gpu->gpu, record->gpu))
            return fail_mixed(progress->tuning, (guint)(with_gpu - tasks), task, "the model of GPU",
                              error);
    }
    return true;
}

bool ck_tuning_results(const CkTuning *tuning, GPtrArray *files, GPtrArray *missing_tasks,
                       GPtrArray *missing_sizes, GError **error)
{
    g_autoptr(CkTuningProgress) progress = ck_tuning_progress_new(tuning);
    if (!ck_tuning_progress_read(progress, error) || !check_comparable(progress, error))
        return false;
    if (!ck_results_find_missing(progress, error))
        return false;
    for (guint i = 0; i < progress->missing_sizes->len; i++)
        g_ptr_array_add(missing_sizes,
                        g_strdup(g_array_index(progress->missing_sizes, CkMissingSize, i).size));
    for (guint task = 0; task < tuning->tasks->len; task++) {
        CkTaskRecord *record = &progress->tasks[task];
        if (record->state == CK_TASK_DONE)
            g_ptr_array_extend_and_steal(files, g_steal_pointer(&record->files));
        else
            g_ptr_array_add(missing_tasks, g_strdup(ck_tuning_task(tuning, task)->name));
    }
    return true;
}
