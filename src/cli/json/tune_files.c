#include "cli/json/tune_files.h"

#include "tune/split/task_files.h"

static void add_changes(const GArray *changes, CkJson *array)
{
    for (guint i = 0; i < changes->len; i++) {
        const CkMergeChange *change = &g_array_index(changes, CkMergeChange, i);
        CkJson *object = ck_json_add_object(array, NULL);
        ck_json_add_string(object, "size", change->size);
        ck_json_add_double(object, "speed_before", change->speed_before);
        ck_json_add_double(object, "speed_after", change->speed_after);
        ck_json_add_double(object, "gain_percent", change->gain_percent);
    }
}

void ck_json_add_merge(CkJson *object, const CkMergeSummary *summary)
{
    CkJson *files = ck_json_add_array(object, "files");
    for (guint i = 0; i < summary->files->len; i++) {
        const CkMergedFile *file = &g_array_index(summary->files, CkMergedFile, i);
        CkJson *item = ck_json_add_object(files, NULL);
        ck_json_add_string(item, "path", file->path);
        ck_json_add_string(item, "architecture", file->architecture);
        ck_json_add_bool(item, "written", file->written);
        ck_json_add_int(item, "inputs", file->inputs);
        ck_json_add_int(item, "sizes", file->sizes);
        ck_json_add_int(item, "sizes_added", file->sizes_added);
        ck_json_add_int(item, "sizes_improved", file->sizes_improved);
        ck_json_add_int(item, "sizes_slower", file->sizes_slower);
        ck_json_add_int(item, "sizes_replaced", file->sizes_replaced);
        ck_json_add_int(item, "rows_in_other_unit", file->rows_in_other_unit);
        ck_json_add_double(item, "mean_gain_percent", file->mean_gain_percent);
        ck_json_add_double(item, "best_gain_percent", file->best_gain_percent);
        ck_json_add_int(item, "solutions", file->solutions);
        ck_json_add_int(item, "solutions_added", file->solutions_added);
        ck_json_add_int(item, "solutions_removed", file->solutions_removed);
        add_changes(file->changes, ck_json_add_array(item, "changes"));
        add_changes(file->lost, ck_json_add_array(item, "lost"));
        add_changes(file->impossible, ck_json_add_array(item, "impossible"));
    }
    ck_json_add_strings(object, "warnings", summary->warnings);
}

void ck_json_print_merge(const CkMergeSummary *summary, const GPtrArray *missing_tasks)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_merge(json, summary);
    ck_json_add_strings(json, "missing_tasks", missing_tasks);
    ck_json_print(json);
}

void ck_json_print_split(const CkSplitPlan *plan, const char *dir, const GPtrArray *removed)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *tasks = ck_json_add_array(json, "tasks");
    for (guint i = 0; i < plan->tasks->len; i++) {
        const CkSplitTask *task = ck_split_task(plan, i);
        g_autofree char *path = ck_split_task_path(plan, dir, i);
        CkJson *item = ck_json_add_object(tasks, NULL);
        ck_json_add_string(item, "name", task->name);
        ck_json_add_string(item, "path", path);
        ck_json_add_int(item, "problem", task->problem);
        ck_json_add_int(item, "group", task->group);
        ck_json_add_double(item, "sizes", task->sizes);
        ck_json_add_double(item, "kernels", task->kernels);
        ck_json_add_double(item, "cost", task->cost);
    }
    ck_json_add_strings(json, "removed", removed);
    ck_json_print(json);
}

void ck_json_print_image(const char *tag, const char *id, const CkBuiltImage *built,
                         const GPtrArray *exports)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_string(json, "image", tag);
    ck_json_add_string(json, "id", id);
    ck_json_add_string(json, "commit", built ? built->commit : NULL);
    ck_json_add_bool(json, "dirty", built && built->dirty);
    ck_json_add_strings(json, "exports", exports);
    ck_json_print(json);
}
