#include "tune/run/outcome.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/text.h"
#include "tune/logic/merge.h"
#include "tune/run/sizes.h"
#include "tune/run/task_output.h"

#define CLIENT_EXIT "clientExit="

/* Tensile prints "clientExit=0 (PASS)" after each group, with a running count of failures. */
static bool read_log(const CkTuning *tuning, guint task, bool *reported, bool *failed,
                     GError **error)
{
    g_autofree char *path = ck_tuning_task_log(tuning, task);
    g_autoptr(FILE) log = fopen(path, "re");
    if (!log)
        return ck_fail(error, CK_ERROR_FAILED, "it wrote no log");
    g_autofree char *line = NULL;
    for (size_t room = 0; getline(&line, &room, log) > 0;) {
        /* The client writes to the same file, so this need not start a line. */
        const char *report = strstr(line, CLIENT_EXIT);
        *reported |= report != NULL;
        *failed |= report && g_ascii_strtoll(report + strlen(CLIENT_EXIT), NULL, 10) != 0;
    }
    return true;
}

static bool find_logic(const CkTuning *tuning, guint task, GPtrArray *files, GError **error)
{
    g_autofree char *results = ck_tuning_task_dir(tuning, "Results", task);
    g_autofree char *dir = g_build_filename(results, CK_TUNE_LOGIC_DIR, NULL);
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        if (!g_str_has_suffix(names->pdata[i], ".yaml"))
            continue;
        char *path = g_build_filename(dir, names->pdata[i], NULL);
        g_ptr_array_add(files, path);
        if (!ck_file_sync(path, error))
            return false;
    }
    if (files->len == 0)
        return ck_fail(error, CK_ERROR_FAILED, "it wrote no logic file");
    return ck_file_sync(results, error);
}

/* Checks the record's files, and sets its missing sizes. */
static bool check_logic(const CkTuning *tuning, guint task, CkTaskRecord *record, GError **error)
{
    for (guint i = 0; i < record->files->len; i++) {
        if (!ck_merge_check_file(record->files->pdata[i], error)) {
            g_prefix_error(error, "its logic file is incomplete: ");
            return false;
        }
    }
    g_autoptr(GPtrArray) earlier = g_steal_pointer(&record->missing_sizes);
    g_autofree char *results = ck_tuning_task_dir(tuning, "Results", task);
    /* A task has one problem type, and Tensile writes a file for each. */
    g_autofree char *path = ck_tuning_task_config(tuning, task);
    g_autoptr(CkYamlDoc) config = ck_yaml_load(path, NULL);
    g_autoptr(CkLogic) logic =
        record->files->len == 1 ? ck_logic_load(record->files->pdata[0], NULL) : NULL;
    record->missing_sizes = config && logic
                                ? ck_sizes_missing(config->root, logic, results, earlier)
                                : ck_strings_new();
    record->is_unchecked = false;
    return true;
}

static bool check_work(const CkTuning *tuning, guint task, CkTaskRecord *record, GError **error)
{
    bool reported = false;
    bool failed = false;
    if (!read_log(tuning, task, &reported, &failed, error))
        return false;
    if (!reported)
        return ck_fail(error, CK_ERROR_FAILED, "its log does not show a finished benchmark");
    if (failed && !tuning->allows_failures)
        return ck_fail(error, CK_ERROR_FAILED, "the benchmark client reported failures");
    if (tuning->makes_logic && !find_logic(tuning, task, record->files, error))
        return false;
    if (!check_logic(tuning, task, record, error))
        return false;
    /* The other tasks' results for those sizes would hide a crash. */
    if (failed && tuning->by_kernels && record->missing_sizes->len > 0)
        return ck_fail(error, CK_ERROR_FAILED,
                       "the benchmark client failed, and left sizes without a result");
    return true;
}

void ck_outcome_check(const CkTuning *tuning, guint task, CkTaskRecord *record)
{
    g_clear_pointer(&record->files, g_ptr_array_unref);
    g_clear_pointer(&record->missing_sizes, g_ptr_array_unref);
    record->files = ck_strings_new();
    g_autoptr(GError) fault = NULL;
    if (check_work(tuning, task, record, &fault))
        record->state = CK_TASK_DONE;
    else
        ck_task_record_fail(record, "%s", fault->message);
}

void ck_outcome_check_barren(const CkTuning *tuning, guint task, CkTaskRecord *record,
                             const char *message)
{
    bool reported = false;
    bool failed = false;
    if (!read_log(tuning, task, &reported, &failed, NULL) || failed)
        return;
    g_free(record->reason);
    record->reason = g_strdup(message);
    record->state = CK_TASK_DONE;
    record->is_barren = true;
    g_clear_pointer(&record->files, g_ptr_array_unref);
    record->files = ck_strings_new();
    check_logic(tuning, task, record, NULL);
}

bool ck_outcome_check_again(const CkTuning *tuning, guint task, CkTaskRecord *record,
                            GError **error)
{
    const guint missing = record->missing_sizes->len;
    g_autoptr(GError) fault = NULL;
    if (check_logic(tuning, task, record, &fault))
        return record->missing_sizes->len == missing ||
               ck_task_record_write(tuning, task, record, error);
    ck_task_record_fail(record, "%s", fault->message);
    if (ck_dry_run())
        return true;
    return ck_task_record_write(tuning, task, record, error) &&
           ck_task_output_set_aside(tuning, task, error);
}

void ck_outcome_check_unchecked(const CkTuning *tuning, guint task, CkTaskRecord *record)
{
    g_autoptr(GError) fault = NULL;
    if (record->state == CK_TASK_DONE && record->is_unchecked &&
        !check_logic(tuning, task, record, &fault))
        ck_task_record_fail(record, "%s", fault->message);
}

bool ck_outcome_record_lost(const CkTuning *tuning, guint task, CkTaskRecord *record,
                            const char *reason, GError **error)
{
    /* With no logic file to come last, nothing shows that the tuner reached its end. */
    if (record->state == CK_TASK_RUNNING && tuning->makes_logic)
        ck_outcome_check(tuning, task, record);
    if (record->state != CK_TASK_DONE)
        ck_task_record_fail(record, "%s", reason);
    return ck_task_record_write(tuning, task, record, error);
}
