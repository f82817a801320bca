#include "tune/run/folder.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "format/json.h"
#include "tune/run/task_record.h"

#include <errno.h>
#include <sys/stat.h>

#define MANIFEST CK_TUNE_STATE_DIR "/run.json"

enum {
    MANIFEST_FORMAT = 1,
    GONE = -1
};

bool ck_tune_is_run_folder(const char *dir)
{
    return ck_dir_has(dir, MANIFEST);
}

/* A file system that does not answer has not lost the folder. */
static gint64 time_of_manifest(const CkTuneRun *run)
{
    g_autofree char *path = ck_tune_run_path(run, MANIFEST);
    struct stat info;
    if (stat(path, &info) != 0)
        return errno == ENOENT ? GONE : run->saved;
    return info.st_mtime * G_TIME_SPAN_SECOND + info.st_mtim.tv_nsec / 1000;
}

static void clear_task(void *task)
{
    g_free(((CkRunTask *)task)->name);
}

CkTuneRun *ck_tune_run_new(const char *dir)
{
    CkTuneRun *run = g_new0(CkTuneRun, 1);
    run->dir = ck_path_resolve(dir, NULL);
    run->ids = ck_strings_new();
    run->tasks = g_array_new(FALSE, FALSE, sizeof(CkRunTask));
    g_array_set_clear_func(run->tasks, clear_task);
    return run;
}

void ck_tune_run_free(CkTuneRun *run)
{
    g_array_unref(run->tasks);
    g_free(run->dir);
    g_free(run->home);
    g_ptr_array_unref(run->ids);
    g_free(run->config);
    g_free(run);
}

/* Names from the manifest become parts of paths, some of which are removed. */
static bool is_file_name(const char *name)
{
    return name && *name && !strchr(name, '/') && !g_str_equal(name, ".") &&
           !g_str_equal(name, "..");
}

static bool read_manifest(CkTuneRun *run, const CkJson *json)
{
    run->home = g_strdup(ck_json_string(json, "dir"));
    const CkJson *ids = ck_json_get(json, "ids");
    for (size_t i = 0; i < ck_json_length(ids); i++) {
        const char *id = ck_json_string(ck_json_at(ids, i), NULL);
        if (!is_file_name(id))
            return false;
        g_ptr_array_add(run->ids, g_strdup(id));
    }
    run->config = g_strdup(ck_json_string(json, "config"));
    run->task_size = (unsigned)ck_json_int(json, "task_size", 0);
    run->task_count = (unsigned)ck_json_int(json, "task_count", 0);
    run->makes_logic = ck_json_bool(json, "makes_logic");
    run->allows_failures = ck_json_bool(json, "allows_failures");
    const CkJson *tasks = ck_json_get(json, "tasks");
    for (size_t i = 0; i < ck_json_length(tasks); i++) {
        const CkJson *item = ck_json_at(tasks, i);
        CkRunTask task = {g_strdup(ck_json_string(item, "name")), ck_json_double(item, "cost", 1)};
        g_array_append_val(run->tasks, task);
        if (!is_file_name(task.name))
            return false;
    }
    return run->home && run->ids->len > 0 && is_file_name(run->config) && run->tasks->len > 0;
}

CkTuneRun *ck_tune_run_open(const char *dir, GError **error)
{
    if (!ck_tune_is_run_folder(dir)) {
        ck_error_set(error, CK_ERROR_NOT_FOUND, "%s is not the folder of a tuning run", dir);
        ck_error_hint(error, "Start one with 'ck tune run CONFIG DIR'.");
        return NULL;
    }
    g_autoptr(CkTuneRun) run = ck_tune_run_new(dir);
    g_autofree char *path = ck_tune_run_path(run, MANIFEST);
    run->saved = time_of_manifest(run);
    g_autoptr(CkJson) json = ck_json_load_stored(path, MANIFEST_FORMAT, error);
    if (!json)
        return NULL;
    if (!read_manifest(run, json)) {
        ck_error_set(error, CK_ERROR_FORMAT, "%s is damaged: it does not describe a run", path);
        return NULL;
    }
    return g_steal_pointer(&run);
}

bool ck_tune_run_save(CkTuneRun *run, GError **error)
{
    g_autoptr(CkJson) json = ck_json_new_stored(MANIFEST_FORMAT);
    ck_json_add_string(json, "dir", run->dir);
    ck_json_add_strings(json, "ids", run->ids);
    ck_json_add_string(json, "config", run->config);
    ck_json_add_int(json, "task_size", run->task_size);
    ck_json_add_int(json, "task_count", run->task_count);
    ck_json_add_bool(json, "makes_logic", run->makes_logic);
    ck_json_add_bool(json, "allows_failures", run->allows_failures);
    CkJson *tasks = ck_json_add_array(json, "tasks");
    for (guint i = 0; i < run->tasks->len; i++) {
        CkJson *item = ck_json_add_object(tasks, NULL);
        ck_json_add_string(item, "name", ck_tune_run_task(run, i)->name);
        ck_json_add_double(item, "cost", ck_tune_run_task(run, i)->cost);
    }
    g_autofree char *path = ck_tune_run_path(run, MANIFEST);
    if (!ck_json_save(json, path, error))
        return false;
    run->saved = time_of_manifest(run);
    return true;
}

bool ck_tune_run_results(const CkTuneRun *run, GPtrArray *files, GPtrArray *missing, GError **error)
{
    for (guint i = 0; i < run->tasks->len; i++) {
        g_auto(CkTaskRecord) record = {0};
        if (!ck_task_record_read(run, i, &record, error))
            return false;
        if (record.state == CK_TASK_DONE)
            g_ptr_array_extend_and_steal(files, g_steal_pointer(&record.files));
        else
            g_ptr_array_add(missing, g_strdup(ck_tune_run_task(run, i)->name));
    }
    return true;
}

const char *ck_tune_run_id(const CkTuneRun *run)
{
    return run->ids->pdata[run->ids->len - 1];
}

const CkRunTask *ck_tune_run_task(const CkTuneRun *run, guint task)
{
    return &g_array_index(run->tasks, CkRunTask, task);
}

char *ck_tune_run_path(const CkTuneRun *run, const char *name)
{
    return g_build_filename(run->dir, name, NULL);
}

char *ck_tune_state_path(const CkTuneRun *run, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *name = g_strdup_vprintf(format, args);
    va_end(args);
    return g_build_filename(run->dir, CK_TUNE_STATE_DIR, name, NULL);
}

char *ck_tune_task_dir(const CkTuneRun *run, const char *area, guint task)
{
    return g_build_filename(run->dir, area, ck_tune_run_task(run, task)->name, NULL);
}

char *ck_tune_task_log(const CkTuneRun *run, guint task)
{
    g_autofree char *dir = ck_tune_task_dir(run, "Logs", task);
    return g_build_filename(dir, "runlog.log", NULL);
}

bool ck_tune_run_lock(const CkTuneRun *run, double seconds, CkFd *lock, GError **error)
{
    g_autofree char *path = ck_tune_state_path(run, "lock");
    g_autofree char *busy =
        g_strdup_printf("another ck is already running the tasks of %s\n"
                        "Watch it with 'ck tune status', or stop it with 'ck tune cancel'.",
                        run->dir);
    const gint64 deadline = g_get_monotonic_time() + (gint64)(seconds * G_TIME_SPAN_SECOND);
    while (g_get_monotonic_time() < deadline && !ck_signals_caught()) {
        if (ck_lock_try(path, busy, lock, NULL))
            return true;
        ck_signals_sleep(50);
    }
    return ck_lock_try(path, busy, lock, error);
}

bool ck_tune_run_is_locked(const CkTuneRun *run)
{
    g_autofree char *path = ck_tune_state_path(run, "lock");
    return ck_lock_is_held(path);
}

static char *mark_path(const CkTuneRun *run, CkRunMark mark)
{
    return ck_tune_state_path(run, mark == CK_MARK_CANCELLED ? "cancelled" : "merged");
}

bool ck_tune_run_marked(const CkTuneRun *run, CkRunMark mark)
{
    g_autofree char *path = mark_path(run, mark);
    return ck_is_file(path);
}

bool ck_tune_run_mark(const CkTuneRun *run, CkRunMark mark, bool set, GError **error)
{
    g_autofree char *path = mark_path(run, mark);
    return ck_dry_run() || (set ? ck_file_write(path, "", 0, error) : ck_remove_tree(path, error));
}

static bool fail_displaced(const CkTuneRun *run, GError **error)
{
    return ck_fail(error, CK_ERROR_FAILED,
                   "%s was moved or removed\n'ck tune run' resumes it from its new place.",
                   run->dir);
}

bool ck_tune_run_check_in_place(const CkTuneRun *run, GError **error)
{
    const gint64 saved = time_of_manifest(run);
    if (saved == GONE)
        return fail_displaced(run, error);
    g_autoptr(CkTuneRun) present = saved == run->saved ? NULL : ck_tune_run_open(run->dir, NULL);
    return !present || ck_strings_contain(present->ids, ck_tune_run_id(run)) ||
           fail_displaced(run, error);
}

bool ck_tune_run_check_going(const CkTuneRun *run, GError **error)
{
    if (!ck_signals_check(error))
        return false;
    if (ck_dry_run())
        return true;
    if (!ck_tune_run_check_in_place(run, error))
        return false;
    return !ck_tune_run_marked(run, CK_MARK_CANCELLED) ||
           ck_fail(error, CK_ERROR_FAILED, "the run was cancelled");
}
