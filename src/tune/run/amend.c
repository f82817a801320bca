#include "tune/run/amend.h"

#include "base/path.h"
#include "format/yaml.h"

/* An earlier amendment may have left a task of that name behind. */
static bool is_taken(const CkTuning *tuning, const char *name, unsigned number)
{
    g_autofree char *config = g_build_filename("Tasks", name, NULL);
    g_autofree char *results = g_build_filename("Results", name, NULL);
    g_autofree char *record = ck_tuning_state_path(tuning, "tasks/%04u.json", number);
    return ck_dir_has(tuning->dir, config) || ck_dir_has(tuning->dir, results) ||
           ck_is_file(record);
}

guint ck_amend_name_tasks(const CkTuning *before, const CkSplitPlan *plan, GArray *tasks)
{
    g_autoptr(CkYamlDoc) store = ck_yaml_doc_new("tasks");
    g_autoptr(GHashTable) known = ck_yaml_table_new();
    unsigned next = 0;
    for (guint task = 0; task < before->tasks->len; task++) {
        g_autofree char *path = ck_tuning_task_config(before, task);
        g_autoptr(CkYamlDoc) config = ck_yaml_load(path, NULL);
        if (config)
            g_hash_table_insert(known, ck_yaml_copy(store, config->root),
                                (void *)ck_tuning_task(before, task));
        next = MAX(next, ck_tuning_task(before, task)->number + 1);
    }
    g_autofree char *stem = ck_tuning_task_stem(before);
    guint unaltered = 0;
    for (guint i = 0; i < tasks->len; i++) {
        CkTuningTask *task = &g_array_index(tasks, CkTuningTask, i);
        g_autofree char *text = ck_split_task_text(plan, i);
        g_autoptr(CkYamlDoc) config = ck_yaml_parse(text, strlen(text), task->name, NULL);
        const CkTuningTask *same = config ? g_hash_table_lookup(known, config->root) : NULL;
        if (same) {
            g_hash_table_remove(known, config->root);
            unaltered++;
        }
        do {
            task->number = same ? same->number : next++;
            g_free(task->name);
            task->name = g_strdup_printf("%s%04u", stem, task->number);
        } while (!same && is_taken(before, task->name, task->number));
    }
    return unaltered;
}
