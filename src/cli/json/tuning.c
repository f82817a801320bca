#include "cli/json/tuning.h"

#include "cli/json/tune_files.h"

static void add_task(const CkTuningProgress *progress, guint task, size_t log_lines, CkJson *tasks)
{
    const CkTaskRecord *record = &progress->tasks[task];
    const bool failed = record->state == CK_TASK_FAILED;
    g_autofree char *log = ck_tuning_task_log(progress->tuning, task);
    CkJson *item = ck_json_add_object(tasks, NULL);
    ck_json_add_string(item, "name", ck_tuning_task(progress->tuning, task)->name);
    ck_json_add_string(item, "state", ck_task_state_name(record->state));
    ck_json_add_int(item, "attempts", record->attempt);
    ck_json_add_double(item, "seconds", ck_tuning_progress_task_seconds(progress, task));
    ck_json_add_string(item, "host", record->host);
    ck_json_add_string(item, "tuner", record->tuner.name);
    ck_json_add_string(item, "commit", record->tuner.commit);
    ck_json_add_string(item, "gpu", record->gpu);
    ck_json_add_string(item, "reason", failed ? record->reason : NULL);
    ck_json_add_bool(item, "no_valid_kernel", record->is_barren);
    ck_json_add_string(item, "log", log);
    g_auto(GStrv) lines = ck_tuning_task_log_end(progress->tuning, task, failed ? log_lines : 0);
    CkJson *end = ck_json_add_array(item, "log_end");
    for (char **line = lines; *line; line++)
        ck_json_add_string(end, NULL, *line);
}

void ck_json_print_tuning(const CkTuningProgress *progress, CkTuningState state, size_t log_lines,
                          const CkMergeSummary *merge)
{
    const CkTuning *tuning = progress->tuning;
    g_autofree char *final = ck_tuning_path(tuning, CK_TUNE_FINAL_DIR);
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_string(json, "state", ck_tuning_state_name(state));
    ck_json_add_int(json, "total", tuning->tasks->len);
    for (int each = 0; each < CK_TASK_STATES; each++)
        ck_json_add_int(json, ck_task_state_name(each), ck_tuning_progress_count(progress, each));
    ck_json_add_string(json, "queue_reason", progress->queue_reason);
    ck_json_add_string(json, "hold_reason", progress->hold_reason);
    ck_json_add_double(json, "seconds_left", ck_tuning_progress_seconds_left(progress));
    ck_json_add_string(json, "result",
                       state == CK_TUNING_DONE && tuning->makes_logic ? final : NULL);
    CkJson *sizes = ck_json_add_array(json, "missing_sizes");
    for (guint i = 0; i < progress->missing_sizes->len; i++) {
        const CkMissingSize *missing = &g_array_index(progress->missing_sizes, CkMissingSize, i);
        CkJson *item = ck_json_add_object(sizes, NULL);
        ck_json_add_string(item, "size", missing->size);
        ck_json_add_string(item, "task", ck_tuning_task(tuning, missing->task)->name);
    }
    CkJson *tasks = ck_json_add_array(json, "tasks");
    for (guint i = 0; i < tuning->tasks->len; i++)
        add_task(progress, i, log_lines, tasks);
    if (merge)
        ck_json_add_merge(json, merge);
    ck_json_print(json);
}
