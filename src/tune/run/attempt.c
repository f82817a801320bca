#include "tune/run/attempt.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "tune/run/launch.h"
#include "tune/run/outcome.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum {
    LOCK_WAIT_SECONDS = 30,
    STOP_WAIT_SECONDS = 15
};

typedef struct {
    const CkTuning *tuning;
    const CkTuningOptions *options;
    guint task;
    CkTaskRecord *record;
    bool timed_out;
    int status;
} Attempt;

static gint64 seconds_from_now(int64_t seconds)
{
    return g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
}

void ck_attempt_await(const CkTuning *tuning, guint task)
{
    g_autofree char *path = ck_task_lock_path(tuning, task);
    const gint64 deadline = seconds_from_now(LOCK_WAIT_SECONDS);
    while (ck_lock_is_held(path) && g_get_monotonic_time() < deadline && !ck_signals_caught())
        ck_signals_sleep(50);
}

/* A node that died can keep a lock on a network file system for good, and some of those have no
 * locks, so the attempt goes ahead even without one. */
static CkFd lock_task(const CkTuning *tuning, guint task)
{
    ck_attempt_await(tuning, task);
    g_autofree char *path = ck_task_lock_path(tuning, task);
    CkFd lock = -1;
    for (int tries = 0; tries < 5 && !ck_lock_try(path, "busy", &lock, NULL); tries++)
        ck_signals_sleep(20);
    return lock;
}

static bool move_aside(const char *from, const char *to, GError **error)
{
    return rename(from, to) == 0 || errno == ENOENT ||
           ck_fail_errno(error, "cannot move %s to %s", from, to);
}

/* The outcome must rest on this attempt's files only. A container that outlived its job goes on
 * writing to the files that were moved, where it does no harm. */
static bool clear_the_way(const Attempt *attempt, GError **error)
{
    const CkTuning *tuning = attempt->tuning;
    g_autofree char *results = ck_tuning_task_dir(tuning, "Results", attempt->task);
    g_autofree char *logs = ck_tuning_task_dir(tuning, "Logs", attempt->task);
    g_autofree char *log = ck_tuning_task_log(tuning, attempt->task);
    g_autofree char *old_log = g_strdup_printf("%s/runlog.%u.log", logs, attempt->record->attempt);
    g_autofree char *old_results =
        ck_tuning_state_path(tuning, "tasks/%04u.previous", attempt->task);
    if (!ck_task_record_forget_success(tuning, attempt->task, error) ||
        !ck_remove_tree(old_results, error))
        return false;
    if (!move_aside(results, old_results, error) || !move_aside(log, old_log, error))
        return false;
    return ck_dir_make(results, error) && ck_dir_make(logs, error);
}

/* A container's mounts follow a folder that moves. Without one, Tensile writes by path. */
static bool writes_into_another_tuning(const Attempt *attempt)
{
    return attempt->options->runtime == CK_RUNTIME_NONE &&
           !ck_tuning_check_in_place(attempt->tuning, NULL) &&
           ck_tuning_is_folder(attempt->tuning->dir);
}

static void wait_for_tuner(Attempt *attempt, CkProc *proc)
{
    const int64_t timeout = attempt->options->timeout;
    const gint64 deadline = timeout ? seconds_from_now(timeout) : G_MAXINT64;
    while (!ck_proc_reap(proc) && !ck_signals_caught() && !attempt->timed_out &&
           !writes_into_another_tuning(attempt)) {
        ck_signals_sleep(250);
        attempt->timed_out = g_get_monotonic_time() > deadline;
    }
}

static bool supervise(Attempt *attempt, CkLaunch *launch, CkFd output, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return ck_fail_errno(error, "cannot make a pipe");
    g_auto(CkFd) input = ends[0];
    g_auto(CkFd) lifeline = ends[1];
    CkProc *proc = launch->proc;
    proc->own_group = true;
    proc->fds[0] = input;
    proc->fds[1] = proc->fds[2] = output;
    if (!ck_proc_start(proc, error))
        return false;
    const pid_t group = proc->pid;
    wait_for_tuner(attempt, proc);
    ck_fd_close(&lifeline); /* which tells the tuner to stop */
    ck_proc_kill_after(proc, STOP_WAIT_SECONDS * 1000);
    attempt->status = proc->status;
    ck_launch_clean_up(launch, group, proc->status != 0 || ck_signals_caught());
    return true;
}

/* What the runtime said, and an older image's stderr, go to the end of the log. They cannot go
 * there directly, since such an image writes the log from its start. */
static void append_to_log(CkFd output, const char *log_path)
{
    g_auto(CkFd) log = open(log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    g_autoptr(GString) chunk = g_string_new(NULL);
    lseek(output, 0, SEEK_SET);
    while (ck_fd_read_some(output, chunk) > 0 && ck_fd_write(log, chunk->str, chunk->len))
        g_string_truncate(chunk, 0);
}

static bool run_tuner(Attempt *attempt, GError **error)
{
    g_autoptr(CkGpus) gpus = ck_launch_find_gpus(error);
    if (!gpus)
        return false;
    g_autoptr(GPtrArray) usable = ck_gpus_for_work(gpus, CK_VENDOR_AMD);
    g_autoptr(CkLaunch) launch = ck_launch_new(attempt->tuning, attempt->options, attempt->task,
                                               gpus, usable->len ? usable->pdata[0] : NULL, error);
    if (!launch)
        return false;

    const bool contained = attempt->options->runtime != CK_RUNTIME_NONE;
    g_autofree char *log = ck_tuning_task_log(attempt->tuning, attempt->task);
    g_autofree char *logs = g_path_get_dirname(log);
    g_autofree char *path = contained ? g_build_filename(logs, "runtime.log", NULL) : g_strdup(log);
    g_auto(CkFd) output = open(path, O_RDWR | O_APPEND | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (output < 0)
        return ck_fail_errno(error, "cannot write %s", path);
    const bool ran = supervise(attempt, launch, output, error);
    if (contained && ck_tuning_check_in_place(attempt->tuning, NULL)) {
        append_to_log(output, log);
        unlink(path);
    }
    return ran;
}

static void judge(const Attempt *attempt, const GError *failure)
{
    CkTaskRecord *record = attempt->record;
    /* Slurm signals all of a job's processes, and the tuner may die before ck hears of it. */
    const bool stopped =
        ck_signals_caught() || ck_tuning_marked(attempt->tuning, CK_MARK_CANCELLED);
    if (failure)
        ck_task_record_fail(record, "%s", failure->message);
    else if (attempt->status == 0 || (stopped && attempt->tuning->makes_logic))
        ck_outcome_check(attempt->tuning, attempt->task, record);
    else
        ck_task_record_fail(record, "it exited with status %d", attempt->status);
    if (record->state == CK_TASK_DONE)
        return;
    if (stopped) {
        record->state = CK_TASK_WAITING;
        g_clear_pointer(&record->reason, g_free);
    } else if (attempt->timed_out) {
        ck_task_record_fail(record, "it timed out after %" G_GINT64_FORMAT " s",
                            attempt->options->timeout);
    }
}

static bool record_start(const Attempt *attempt, unsigned batch, GError **error)
{
    CkTaskRecord *record = attempt->record;
    const unsigned number = record->attempt + 1;
    ck_task_record_clear(record);
    *record = (CkTaskRecord){
        .state = CK_TASK_RUNNING,
        .attempt = number,
        .batch = batch,
        .started = g_get_real_time(),
        .host = g_strdup(ck_getenv("SLURMD_NODENAME") ?: g_get_host_name()),
        .tuner = g_strdup(attempt->options->tuner),
        .commit = g_strdup(attempt->options->commit),
    };
    return ck_task_record_write(attempt->tuning, attempt->task, record, error);
}

/* A node that Slurm gave up on may come to life again after a later attempt has begun. */
static bool record_end(const Attempt *attempt, GError **error)
{
    g_auto(CkTaskRecord) stored = {0};
    if (!ck_tuning_check_in_place(attempt->tuning, error) ||
        !ck_task_record_read(attempt->tuning, attempt->task, &stored, error))
        return false;
    if (stored.attempt != attempt->record->attempt)
        return ck_fail(error, CK_ERROR_FAILED, "a later attempt has taken this one's place");
    return ck_task_record_write(attempt->tuning, attempt->task, attempt->record, error);
}

bool ck_attempt_run(const CkTuning *tuning, const CkTuningOptions *options, guint task,
                    unsigned batch, CkTaskRecord *record, GError **error)
{
    g_auto(CkFd) lock = lock_task(tuning, task);
    if (!ck_task_record_read(tuning, task, record, error))
        return false;
    if (record->state == CK_TASK_DONE)
        return true;
    Attempt attempt = {tuning, options, task, record, false, 0};
    if (!clear_the_way(&attempt, error))
        return false;

    ck_signals_hold();
    bool recorded = record_start(&attempt, batch, error);
    if (recorded) {
        g_autoptr(GError) failure = NULL;
        const gint64 started = g_get_monotonic_time();
        run_tuner(&attempt, &failure);
        record->seconds = (double)(g_get_monotonic_time() - started) / G_TIME_SPAN_SECOND;
        judge(&attempt, failure);
        recorded = record_end(&attempt, error);
    }
    ck_signals_release();
    return recorded;
}
