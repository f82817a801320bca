#include "tune/run/task_record.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/text.h"
#include "format/json.h"

#include <sys/stat.h>

#define GIVEN_UP "given-up"

enum {
    RECORD_FORMAT = 1
};

const char *ck_task_state_name(CkTaskState state)
{
    static const char *const names[] = {"waiting", "running", "failed", "done", "queued", "held"};
    return names[state];
}

void ck_task_record_clear(CkTaskRecord *record)
{
    g_free(record->host);
    ck_identity_clear(&record->tuner);
    g_free(record->gpu);
    g_clear_pointer(&record->missing_sizes, g_ptr_array_unref);
    g_free(record->reason);
    g_clear_pointer(&record->files, g_ptr_array_unref);
    *record = (CkTaskRecord){0};
}

char *ck_task_state_path(const CkTuning *tuning, guint task, const char *ending)
{
    return ck_tuning_state_path(tuning, "tasks/%04u.%s", ck_tuning_task(tuning, task)->number,
                                ending);
}

char *ck_task_lock_path(const CkTuning *tuning, guint task)
{
    return ck_task_state_path(tuning, task, "lock");
}

void ck_task_record_fail(CkTaskRecord *record, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_free(record->reason);
    record->reason = g_strdup_vprintf(format, args);
    va_end(args);
    record->state = CK_TASK_FAILED;
    record->never_started = false;
}

void ck_task_record_fail_unstarted(CkTaskRecord *record, const char *reason)
{
    ck_task_record_fail(record, "%s", reason);
    record->never_started = true;
}

static int64_t file_size(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? info.st_size : -1;
}

static void read_files(const CkTuning *tuning, guint task, const CkJson *files,
                       CkTaskRecord *record)
{
    g_autofree char *results = ck_tuning_task_dir(tuning, "Results", task);
    record->files = ck_strings_new();
    for (size_t i = 0; i < ck_json_length(files); i++) {
        const CkJson *file = ck_json_at(files, i);
        char *path =
            g_build_filename(results, CK_TUNE_LOGIC_DIR, ck_json_string(file, "name"), NULL);
        g_ptr_array_add(record->files, path);
        if (file_size(path) != ck_json_int(file, "bytes", 0))
            ck_task_record_fail(record, "its logic file was changed or removed after it finished");
    }
}

static bool load(const CkTuning *tuning, guint task, const char *ending, CkJson **json,
                 GError **error)
{
    g_autofree char *path = ck_task_state_path(tuning, task, ending);
    return ck_tuning_load_record(path, RECORD_FORMAT, json, error);
}

static char *given_up_path(const CkTuning *tuning, guint task)
{
    return ck_tuning_state_path(tuning, GIVEN_UP "/%04u.json", task);
}

static void read_given_up(const CkTuning *tuning, guint task, CkTaskRecord *record)
{
    g_autofree char *path = given_up_path(tuning, task);
    g_autoptr(CkJson) json = ck_json_load_stored(path, RECORD_FORMAT, NULL);
    const char *reason = ck_json_string(json, "reason");
    if (!reason)
        return;
    ck_task_record_fail(record, "%s", reason);
    record->never_started = ck_json_bool(json, "never_started");
    record->repeats = true;
}

bool ck_task_record_give_up(const CkTuning *tuning, guint task, const char *reason,
                            bool never_started, GError **error)
{
    g_autoptr(CkJson) json = ck_json_new_stored(RECORD_FORMAT);
    ck_json_add_string(json, "reason", reason);
    ck_json_add_bool(json, "never_started", never_started);
    g_autofree char *dir = ck_tuning_state_path(tuning, GIVEN_UP);
    g_autofree char *path = given_up_path(tuning, task);
    return ck_dir_make(dir, error) && ck_json_save(json, path, error);
}

bool ck_task_records_try_again(const CkTuning *tuning, GError **error)
{
    g_autofree char *dir = ck_tuning_state_path(tuning, GIVEN_UP);
    return ck_dry_run() || ck_remove_tree(dir, error);
}

bool ck_task_record_read(const CkTuning *tuning, guint task, CkTaskRecord *record, GError **error)
{
    ck_task_record_clear(record);
    g_autoptr(CkJson) json = NULL;
    if (!load(tuning, task, "done.json", &json, error) ||
        (!json && !load(tuning, task, "json", &json, error)))
        return false;
    for (CkTaskState state = CK_TASK_RUNNING; state <= CK_TASK_DONE; state++)
        if (g_strcmp0(ck_json_string(json, "state"), ck_task_state_name(state)) == 0)
            record->state = state;
    record->attempt = (unsigned)ck_json_int(json, "attempt", 0);
    record->batch = (unsigned)ck_json_int(json, "batch", 0);
    record->started = ck_json_int(json, "started_us", 0);
    record->seconds = ck_json_double(json, "seconds", 0);
    record->host = g_strdup(ck_json_string(json, "host"));
    record->tuner = ck_identity_read(json);
    record->gpu = g_strdup(ck_json_string(json, "gpu"));
    record->missing_sizes = ck_json_strings(json, "missing_sizes");
    record->is_unchecked = !ck_json_get(json, "missing_sizes");
    record->reason = g_strdup(ck_json_string(json, "reason"));
    record->never_started = ck_json_bool(json, "never_started");
    record->is_barren = ck_json_bool(json, "no_valid_kernel");
    if (record->state == CK_TASK_DONE)
        read_files(tuning, task, ck_json_get(json, "files"), record);
    if (record->state == CK_TASK_WAITING || record->state == CK_TASK_FAILED)
        read_given_up(tuning, task, record);
    return true;
}

bool ck_task_record_write(const CkTuning *tuning, guint task, const CkTaskRecord *record,
                          GError **error)
{
    g_autoptr(CkJson) json = ck_json_new_stored(RECORD_FORMAT);
    ck_json_add_string(json, "state", ck_task_state_name(record->state));
    ck_json_add_int(json, "attempt", record->attempt);
    ck_json_add_int(json, "batch", record->batch);
    ck_json_add_int(json, "started_us", record->started);
    ck_json_add_double(json, "seconds", record->seconds);
    ck_json_add_string(json, "host", record->host);
    ck_identity_write(&record->tuner, json);
    ck_json_add_string(json, "gpu", record->gpu);
    ck_json_add_string(json, "reason", record->reason);
    ck_json_add_bool(json, "never_started", record->never_started);
    const bool done = record->state == CK_TASK_DONE;
    ck_json_add_bool(json, "no_valid_kernel", done && record->is_barren);
    if (done)
        ck_json_add_strings(json, "missing_sizes", record->missing_sizes);
    CkJson *files = ck_json_add_array(json, "files");
    for (guint i = 0; done && i < record->files->len; i++) {
        g_autofree char *name = g_path_get_basename(record->files->pdata[i]);
        CkJson *file = ck_json_add_object(files, NULL);
        ck_json_add_string(file, "name", name);
        ck_json_add_int(file, "bytes", file_size(record->files->pdata[i]));
    }
    g_autofree char *path = ck_task_state_path(tuning, task, done ? "done.json" : "json");
    return done ? ck_tuning_store(json, path, error) : ck_json_save(json, path, error);
}
