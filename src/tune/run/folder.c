#include "tune/run/folder.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "format/yaml.h"
#include "tune/split/split.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define MANIFEST CK_TUNE_STATE_DIR "/run.json"
/* The manifest, with a rule for the tasks' names in place of their list. */
#define BRIEF CK_TUNE_STATE_DIR "/brief.json"

enum {
    /* A tuning has the lowest that serves, so that the jobs of an older ck can go on. */
    FIRST_FORMAT = 1,
    AMENDED_FORMAT = 2,
    MANIFEST_FORMAT = 3, /* split by kernels */
    GONE = -1
};

bool ck_tuning_is_folder(const char *dir)
{
    return ck_dir_has(dir, MANIFEST);
}

/* A file system that does not answer has not lost the folder. */
static gint64 time_of_manifest(const CkTuning *tuning)
{
    g_autofree char *path = ck_tuning_path(tuning, MANIFEST);
    struct stat info;
    if (stat(path, &info) != 0)
        return errno == ENOENT ? GONE : tuning->saved;
    return info.st_mtime * G_TIME_SPAN_SECOND + info.st_mtim.tv_nsec / 1000;
}

static void clear_task(void *task)
{
    g_free(((CkTuningTask *)task)->name);
}

CkTuning *ck_tuning_new(const char *dir)
{
    CkTuning *tuning = g_new0(CkTuning, 1);
    tuning->dir = ck_path_resolve(dir, NULL);
    tuning->ids = ck_strings_new();
    tuning->tasks = g_array_new(FALSE, TRUE, sizeof(CkTuningTask));
    g_array_set_clear_func(tuning->tasks, clear_task);
    return tuning;
}

void ck_tuning_free(CkTuning *tuning)
{
    g_array_unref(tuning->tasks);
    g_free(tuning->dir);
    g_free(tuning->home);
    g_free(tuning->stamp);
    g_ptr_array_unref(tuning->ids);
    g_free(tuning->config);
    g_clear_pointer(&tuning->brief, ck_json_free);
    g_free(tuning);
}

bool ck_tuning_file_is_lost(const char *path)
{
    size_t length = 0;
    g_autofree char *text = ck_file_read(path, CK_YAML_MAX_FILE_BYTES, &length, NULL);
    return !text || length == 0 || strlen(text) < length;
}

bool ck_tuning_store(const CkJson *json, const char *path, GError **error)
{
    if (ck_dry_run())
        return true;
    g_autoptr(CkAtomicFile) file = ck_atomic_file_open(path, error);
    if (!file)
        return false;
    g_autofree char *text = ck_json_to_text(json);
    fputs(text, file->stream);
    if (!ck_stream_flush(file->stream) || fdatasync(fileno(file->stream)) != 0)
        return ck_fail_errno(error, "cannot write %s", path);
    return ck_atomic_file_commit(file, error) && ck_file_sync(path, error);
}

bool ck_tuning_load_record(const char *path, int newest_format, CkJson **json, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(CkJson) loaded = ck_json_load(path, &failure);
    if (!loaded && (failure->code == CK_ERROR_NOT_FOUND || failure->code == CK_ERROR_FORMAT))
        return true;
    if (!loaded) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (!ck_json_check_format(loaded, newest_format, path, error))
        return false;
    *json = g_steal_pointer(&loaded);
    return true;
}

/* Names from the manifest become parts of paths, some of which are removed. */
static bool is_file_name(const char *name)
{
    return name && *name && !strchr(name, '/') && !g_str_equal(name, ".") &&
           !g_str_equal(name, "..");
}

static bool read_facts(CkTuning *tuning, const CkJson *json)
{
    tuning->home = g_strdup(ck_json_string(json, "dir"));
    tuning->stamp = g_strdup(ck_json_string(json, "stamp"));
    g_ptr_array_extend_and_steal(tuning->ids, ck_json_strings(json, "ids"));
    if (tuning->ids->len != ck_json_length(ck_json_get(json, "ids")))
        return false;
    tuning->config = g_strdup(ck_json_string(json, "config"));
    tuning->amendments = (unsigned)ck_json_int(json, "amendments", 0);
    tuning->task_size = (unsigned)ck_json_int(json, "task_size", 0);
    tuning->task_count = (unsigned)ck_json_int(json, "task_count", 0);
    tuning->by_kernels = ck_json_bool(json, "by_kernels");
    tuning->makes_logic = ck_json_bool(json, "makes_logic");
    tuning->allows_failures = ck_json_bool(json, "allows_failures");
    return tuning->home && tuning->ids->len > 0 && is_file_name(tuning->config);
}

static bool read_manifest(CkTuning *tuning, const CkJson *json)
{
    const CkJson *tasks = ck_json_get(json, "tasks");
    for (size_t i = 0; i < ck_json_length(tasks); i++) {
        const CkJson *item = ck_json_at(tasks, i);
        const CkTuningTask task = {
            .name = g_strdup(ck_json_string(item, "name")),
            .cost = ck_json_double(item, "cost", 1),
            .group = (int)ck_json_int(item, "group", -1),
            .number = (unsigned)ck_json_int(item, "number", (int64_t)i),
        };
        g_array_append_val(tuning->tasks, task);
        if (!is_file_name(task.name))
            return false;
    }
    return read_facts(tuning, json) && tuning->tasks->len > 0;
}

/* NULL when the folder has no brief that can be used. */
static CkTuning *open_brief(const char *dir)
{
    g_autoptr(CkTuning) tuning = ck_tuning_new(dir);
    g_autofree char *path = ck_tuning_path(tuning, BRIEF);
    tuning->saved = time_of_manifest(tuning);
    tuning->brief = ck_json_load_stored(path, MANIFEST_FORMAT, NULL);
    const int64_t count = ck_json_int(tuning->brief, "count", 0);
    if (tuning->saved == GONE || count < 1 || count > CK_SPLIT_MAX_TASKS)
        return NULL;
    if (!is_file_name(ck_json_string(tuning->brief, "stem")) || !read_facts(tuning, tuning->brief))
        return NULL;
    g_array_set_size(tuning->tasks, (guint)count);
    return g_steal_pointer(&tuning);
}

CkTuning *ck_tuning_open_briefly(const char *dir, GError **error)
{
    return open_brief(dir) ?: ck_tuning_open(dir, error);
}

void ck_tuning_name_task(CkTuning *tuning, guint task)
{
    CkTuningTask *entry = &g_array_index(tuning->tasks, CkTuningTask, task);
    if (entry->name)
        return;
    unsigned number = task;
    const CkJson *jumps = ck_json_get(tuning->brief, "jumps");
    for (size_t i = 0; i < ck_json_length(jumps); i++) {
        const unsigned position = (unsigned)ck_json_int(ck_json_at(jumps, i), "position", 0);
        if (position <= task)
            number = (unsigned)ck_json_int(ck_json_at(jumps, i), "number", 0) + (task - position);
    }
    *entry = (CkTuningTask){
        .name = g_strdup_printf("%s%04u", ck_json_string(tuning->brief, "stem"), number),
        .cost = 1,
        .group = -1,
        .number = number,
    };
}

CkTuning *ck_tuning_open(const char *dir, GError **error)
{
    if (!ck_tuning_is_folder(dir)) {
        ck_error_set(error, CK_ERROR_NOT_FOUND, "%s is not the folder of a tuning run", dir);
        ck_error_hint(error, "Start one with 'ck tune run CONFIG DIR'.");
        return NULL;
    }
    g_autoptr(CkTuning) tuning = ck_tuning_new(dir);
    g_autofree char *path = ck_tuning_path(tuning, MANIFEST);
    tuning->saved = time_of_manifest(tuning);
    g_autoptr(CkJson) json = NULL;
    if (!ck_tuning_load_record(path, MANIFEST_FORMAT, &json, error))
        return NULL;
    CkTuning *salvaged = json ? NULL : open_brief(dir);
    for (guint task = 0; salvaged && task < salvaged->tasks->len; task++)
        ck_tuning_name_task(salvaged, task);
    if (salvaged)
        return salvaged;
    if (!read_manifest(tuning, json)) {
        ck_error_set(error, CK_ERROR_FORMAT, "%s is damaged: it does not describe a run", path);
        return NULL;
    }
    return g_steal_pointer(&tuning);
}

static CkJson *new_manifest(const CkTuning *tuning)
{
    const int by_sizes = tuning->amendments ? AMENDED_FORMAT : FIRST_FORMAT;
    CkJson *json = ck_json_new_stored(tuning->by_kernels ? MANIFEST_FORMAT : by_sizes);
    ck_json_add_int(json, "amendments", tuning->amendments);
    ck_json_add_string(json, "dir", tuning->dir);
    g_autofree char *stamp = ck_tuning_stamp(tuning->dir);
    ck_json_add_string(json, "stamp", stamp);
    ck_json_add_strings(json, "ids", tuning->ids);
    ck_json_add_string(json, "config", tuning->config);
    ck_json_add_int(json, "task_size", tuning->task_size);
    ck_json_add_int(json, "task_count", tuning->task_count);
    ck_json_add_bool(json, "by_kernels", tuning->by_kernels);
    ck_json_add_bool(json, "makes_logic", tuning->makes_logic);
    ck_json_add_bool(json, "allows_failures", tuning->allows_failures);
    return json;
}

char *ck_tuning_task_stem(const CkTuning *tuning)
{
    const char *name = ck_tuning_task(tuning, 0)->name;
    size_t length = strlen(name);
    while (length > 0 && g_ascii_isdigit(name[length - 1]))
        length--;
    return g_strndup(name, length);
}

static bool save_brief(const CkTuning *tuning, GError **error)
{
    g_autoptr(CkJson) json = new_manifest(tuning);
    g_autofree char *stem = ck_tuning_task_stem(tuning);
    ck_json_add_string(json, "stem", stem);
    ck_json_add_int(json, "count", tuning->tasks->len);
    CkJson *jumps = ck_json_add_array(json, "jumps"); /* where the numbers do not count on */
    for (guint task = 0, next = 0; task < tuning->tasks->len; task++) {
        const unsigned number = ck_tuning_task(tuning, task)->number;
        if (number != next) {
            CkJson *jump = ck_json_add_object(jumps, NULL);
            ck_json_add_int(jump, "position", task);
            ck_json_add_int(jump, "number", number);
        }
        next = number + 1;
    }
    g_autofree char *path = ck_tuning_path(tuning, BRIEF);
    return ck_tuning_store(json, path, error);
}

bool ck_tuning_save(CkTuning *tuning, GError **error)
{
    g_autoptr(CkJson) json = new_manifest(tuning);
    CkJson *tasks = ck_json_add_array(json, "tasks");
    for (guint i = 0; i < tuning->tasks->len; i++) {
        CkJson *item = ck_json_add_object(tasks, NULL);
        ck_json_add_string(item, "name", ck_tuning_task(tuning, i)->name);
        ck_json_add_double(item, "cost", ck_tuning_task(tuning, i)->cost);
        ck_json_add_int(item, "group", ck_tuning_task(tuning, i)->group);
        ck_json_add_int(item, "number", ck_tuning_task(tuning, i)->number);
    }
    g_autofree char *path = ck_tuning_path(tuning, MANIFEST);
    if (!ck_tuning_store(json, path, error))
        return false;
    tuning->saved = time_of_manifest(tuning);
    return save_brief(tuning, error);
}

bool ck_tuning_refresh(CkTuning *tuning, GError **error)
{
    g_autofree char *stamp = ck_tuning_stamp(tuning->dir);
    const bool is_stale = tuning->brief || g_strcmp0(tuning->stamp, stamp) != 0 ||
                          g_strcmp0(tuning->home, tuning->dir) != 0;
    return is_stale ? ck_tuning_save(tuning, error) : save_brief(tuning, error);
}

/* Not the device, which differs between two mounts of one file system. */
char *ck_tuning_stamp(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, CK_TUNE_STATE_DIR, "config", NULL);
    struct stat info;
    if (stat(path, &info) != 0)
        return errno == ENOENT || errno == ENOTDIR ? NULL : g_strdup("out of reach");
    return g_strdup_printf("%ju %jd.%ld", (uintmax_t)info.st_ino, (intmax_t)info.st_ctime,
                           info.st_ctim.tv_nsec);
}

const char *ck_tuning_id(const CkTuning *tuning)
{
    return tuning->ids->pdata[tuning->ids->len - 1];
}

const CkTuningTask *ck_tuning_task(const CkTuning *tuning, guint task)
{
    return &g_array_index(tuning->tasks, CkTuningTask, task);
}

char *ck_tuning_path(const CkTuning *tuning, const char *name)
{
    return g_build_filename(tuning->dir, name, NULL);
}

char *ck_tuning_state_path(const CkTuning *tuning, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *name = g_strdup_vprintf(format, args);
    va_end(args);
    return g_build_filename(tuning->dir, CK_TUNE_STATE_DIR, name, NULL);
}

char *ck_tuning_task_dir(const CkTuning *tuning, const char *area, guint task)
{
    return g_build_filename(tuning->dir, area, ck_tuning_task(tuning, task)->name, NULL);
}

char *ck_tuning_task_config(const CkTuning *tuning, guint task)
{
    const char *name = ck_tuning_task(tuning, task)->name;
    return g_strdup_printf("%s/Tasks/%s/%s.yaml", tuning->dir, name, name);
}

char *ck_tuning_task_log(const CkTuning *tuning, guint task)
{
    g_autofree char *dir = ck_tuning_task_dir(tuning, "Logs", task);
    return g_build_filename(dir, "runlog.log", NULL);
}

bool ck_tuning_lock(const CkTuning *tuning, double seconds, CkFd *lock, GError **error)
{
    g_autofree char *path = ck_tuning_state_path(tuning, "lock");
    g_autofree char *busy =
        g_strdup_printf("another ck is already running the tasks of %s\n"
                        "Watch it with 'ck tune status', or stop it with 'ck tune cancel'.",
                        tuning->dir);
    const gint64 deadline = g_get_monotonic_time() + (gint64)(seconds * G_TIME_SPAN_SECOND);
    while (g_get_monotonic_time() < deadline && !ck_signals_caught()) {
        if (ck_lock_try(path, busy, lock, NULL))
            return true;
        ck_signals_sleep(50);
    }
    return ck_lock_try(path, busy, lock, error);
}

bool ck_tuning_is_locked(const CkTuning *tuning)
{
    g_autofree char *path = ck_tuning_state_path(tuning, "lock");
    return ck_lock_is_held(path);
}

static char *mark_path(const CkTuning *tuning, CkTuningMark mark)
{
    return ck_tuning_state_path(tuning, mark == CK_MARK_CANCELLED ? "cancelled" : "merged");
}

bool ck_tuning_marked(const CkTuning *tuning, CkTuningMark mark)
{
    g_autofree char *path = mark_path(tuning, mark);
    return ck_is_file(path);
}

bool ck_tuning_mark(const CkTuning *tuning, CkTuningMark mark, bool set, GError **error)
{
    g_autofree char *path = mark_path(tuning, mark);
    return ck_dry_run() || (set ? ck_file_write(path, "", 0, error) : ck_remove_tree(path, error));
}

static bool fail_displaced(const CkTuning *tuning, GError **error)
{
    return ck_fail(error, CK_ERROR_FAILED,
                   "%s was moved or removed\n'ck tune run' resumes it from its new place.",
                   tuning->dir);
}

bool ck_tuning_check_in_place(const CkTuning *tuning, GError **error)
{
    const gint64 saved = time_of_manifest(tuning);
    if (saved == GONE)
        return fail_displaced(tuning, error);
    g_autoptr(CkTuning) present = saved == tuning->saved ? NULL : ck_tuning_open(tuning->dir, NULL);
    return !present || ck_strings_contain(present->ids, ck_tuning_id(tuning)) ||
           fail_displaced(tuning, error);
}

bool ck_tuning_check_going(const CkTuning *tuning, GError **error)
{
    if (!ck_signals_check(error))
        return false;
    if (ck_dry_run())
        return true;
    if (!ck_tuning_check_in_place(tuning, error))
        return false;
    return !ck_tuning_marked(tuning, CK_MARK_CANCELLED) ||
           ck_fail(error, CK_ERROR_FAILED, "the run was cancelled");
}

GStrv ck_tuning_task_log_end(const CkTuning *tuning, guint task, size_t lines)
{
    g_autofree char *path = ck_tuning_task_log(tuning, task);
    g_autofree char *text = lines ? ck_file_read_tail(path, lines, NULL) : NULL;
    return g_strsplit(text ? g_strchomp(text) : "", "\n", -1);
}
