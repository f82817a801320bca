#include "tune/run/attempt.h"

#include "base/lock.h"
#include "base/signals.h"
#include "base/text.h"
#include "host/gpu_lease.h"
#include "tune/run/diagnosis.h"
#include "tune/run/gpu_model.h"
#include "tune/run/launch.h"
#include "tune/run/outcome.h"
#include "tune/run/reaper.h"
#include "tune/run/task_output.h"
#include "tune/run/tuner.h"

#include <fcntl.h>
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
    unsigned batch;
    CkGpus *gpus;
    const CkGpu *gpu;  /* NULL when it has none */
    CkGpuWatch *watch; /* NULL under Slurm, which hands the GPUs out */
    bool shared_gpu;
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
        if (attempt->watch)
            ck_gpu_watch_look(attempt->watch);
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
    /* What an engine leaves behind is its own, such as the process that holds Podman's namespaces.
     */
    const bool started = ck_runtime_is_engine(attempt->options->runtime)
                             ? ck_proc_start(proc, error)
                             : ck_reaper_start(proc, lifeline, error);
    if (!started)
        return false;
    wait_for_tuner(attempt, proc);
    ck_fd_close(&lifeline); /* which tells the tuner to stop */
    ck_proc_kill_after(proc, STOP_WAIT_SECONDS * 1000);
    attempt->status = proc->status;
    if (proc->status != 0 || ck_signals_caught())
        ck_launch_clean_up(launch);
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
    g_autoptr(CkLaunch) launch = ck_launch_new(attempt->tuning, attempt->options, attempt->task,
                                               attempt->gpus, attempt->gpu, error);
    if (!launch)
        return false;
    if (attempt->record->attempt > 1)
        ck_launch_clean_up_earlier(launch);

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

static bool measure(Attempt *attempt, GError **error)
{
    if (attempt->record->gpu && !ck_gpu_model_claim(attempt->tuning, attempt->record->gpu, error))
        return false;
    if (!attempt->gpu || attempt->batch)
        return run_tuner(attempt, error);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_ptr_array_add(own, (void *)attempt->gpu);
    const CkGpuRequest request = {CK_TUNE_GPU_PURPOSE, attempt->options->gpu_wait};
    g_autoptr(CkGpuLease) lease = ck_gpu_lease_take(own, &request, error);
    if (!lease)
        return false;
    attempt->watch = lease->watch;
    if (ck_runtime_is_engine(attempt->options->runtime))
        ck_gpu_watch_expect_container(attempt->watch);
    const bool ran = run_tuner(attempt, error);
    attempt->shared_gpu = ck_gpu_watch_finish(g_steal_pointer(&attempt->watch)) == CK_GPU_SHARED;
    return ran;
}

/* Those that are at work will meet the fault by themselves. */
static void give_up_others(const Attempt *attempt, bool all)
{
    g_autoptr(CkTuning) tuning = ck_tuning_open(attempt->tuning->dir, NULL);
    if (!tuning || tuning->tasks->len != attempt->tuning->tasks->len)
        return;
    const CkTuningTask *own = ck_tuning_task(tuning, attempt->task);
    g_autofree char *reason = g_strdup_printf("expected to fail as %s did", own->name);
    for (guint task = 0; task < tuning->tasks->len; task++) {
        if (task == attempt->task ||
            (!all && (own->group < 0 || ck_tuning_task(tuning, task)->group != own->group)))
            continue;
        g_auto(CkTaskRecord) other = {0};
        if (ck_task_record_read(tuning, task, &other, NULL) && !other.repeats &&
            (other.state == CK_TASK_WAITING || other.state == CK_TASK_FAILED))
            ck_task_record_give_up(tuning, task, reason, true, NULL);
    }
}

/* Where that cannot be recorded, tasks are only tried in vain. */
static void give_up(const Attempt *attempt, CkFault fault)
{
    if (!ck_tuning_check_in_place(attempt->tuning, NULL))
        return;
    ck_task_record_give_up(attempt->tuning, attempt->task, attempt->record->reason, false, NULL);
    /* What the tasks of a group do not share. */
    const CkFault own = attempt->tuning->by_kernels ? CK_FAULT_OF_CANDIDATE : CK_FAULT_OF_SIZES;
    if (fault != own)
        give_up_others(attempt, fault == CK_FAULT_OF_INSTALLATION);
}

static void explain_failure(const Attempt *attempt)
{
    g_autofree char *log = ck_tuning_task_log(attempt->tuning, attempt->task);
    g_auto(CkDiagnosis) diagnosis = ck_diagnose_log(log);
    if (!diagnosis.message)
        return;
    if (diagnosis.fault == CK_FAULT_OF_NO_KERNEL && attempt->tuning->by_kernels) {
        ck_outcome_check_barren(attempt->tuning, attempt->task, attempt->record, diagnosis.message);
        return;
    }
    g_autofree char *outcome = g_steal_pointer(&attempt->record->reason);
    ck_task_record_fail(attempt->record, "%s: %s", outcome, diagnosis.message);
    /* Without a container, each node has an installation of its own. */
    const bool of_node = diagnosis.fault == CK_FAULT_OF_INSTALLATION && attempt->batch &&
                         attempt->options->runtime == CK_RUNTIME_NONE;
    if (diagnosis.fault != CK_FAULT_OF_CHANCE && !of_node)
        give_up(attempt, diagnosis.fault);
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
    if (record->state == CK_TASK_DONE && attempt->shared_gpu)
        ck_task_record_fail(record, "another program used its GPU, so its speeds do not count");
    if (record->state == CK_TASK_DONE)
        return;
    if (stopped) {
        record->state = CK_TASK_WAITING;
        g_clear_pointer(&record->reason, g_free);
    } else if (attempt->timed_out) {
        ck_task_record_fail(record, "it timed out after %" G_GINT64_FORMAT " s",
                            attempt->options->timeout);
    } else if (!failure) {
        explain_failure(attempt);
    }
}

/* `failure` is set when the task has no GPU that it could use. */
static void work(Attempt *attempt, GError **failure)
{
    CkTaskRecord *record = attempt->record;
    const char *change = ck_identity_difference(&record->tuner, &attempt->options->tuner);
    if (change) {
        ck_task_record_fail(record, "%s has changed since the run was started", change);
        give_up(attempt, CK_FAULT_OF_INSTALLATION);
        return;
    }
    const gint64 started = g_get_monotonic_time();
    if (!*failure)
        measure(attempt, failure);
    record->seconds = (double)(g_get_monotonic_time() - started) / G_TIME_SPAN_SECOND;
    judge(attempt, *failure);
}

static bool record_start(const Attempt *attempt, GError **error)
{
    CkTaskRecord *record = attempt->record;
    const unsigned number = record->attempt + 1;
    ck_task_record_clear(record);
    *record = (CkTaskRecord){
        .state = CK_TASK_RUNNING,
        .attempt = number,
        .batch = attempt->batch,
        .started = g_get_real_time(),
        .host = g_strdup(ck_getenv("SLURMD_NODENAME") ?: g_get_host_name()),
        .tuner = ck_tuner_look_again(attempt->options),
        .gpu = attempt->gpu ? ck_gpu_model(attempt->gpu) : NULL,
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
    if (record->state == CK_TASK_DONE || record->repeats)
        return true;
    if (!ck_task_output_renew(tuning, task, record->attempt, error))
        return false;
    g_autoptr(GError) failure = NULL;
    g_autoptr(CkGpus) gpus = ck_launch_find_gpus(&failure);
    g_autoptr(GPtrArray) usable = gpus ? ck_gpus_for_work(gpus, CK_VENDOR_AMD) : g_ptr_array_new();
    Attempt attempt = {
        tuning, options, task, record, batch, gpus, .gpu = usable->len ? usable->pdata[0] : NULL};

    ck_signals_hold();
    bool recorded = record_start(&attempt, error);
    if (recorded) {
        work(&attempt, &failure);
        recorded = record_end(&attempt, error);
    }
    ck_signals_release();
    return recorded;
}
