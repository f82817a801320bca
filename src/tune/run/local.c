#include "tune/run/local.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "host/gpu_lease.h"
#include "host/sysroot.h"
#include "tune/run/attempt.h"
#include "tune/run/gpu_model.h"
#include "tune/run/launch.h"
#include "tune/run/outcome.h"

#include <signal.h>

typedef struct {
    CkProc *proc; /* NULL while the slot is free */
    guint task;
} Worker;

typedef struct {
    unsigned count;
    GSList *gpus; /* those that it has tried, until it has tried them all */
} Tries;

typedef struct {
    CkTuningProgress *progress;
    const CkTuningOptions *options;
    const CkLocalSlots *slots;
    Worker *workers; /* one for each slot */
    Tries *tries;    /* for each task */
    GQueue todo;
    guint running;
    gint64 stalled_since; /* monotonic; 0 while a task runs */
    GPtrArray *obstacles; /* why the GPUs that were tried last could not be had */
} Driver;

static bool choose_gpus(CkLocalSlots *slots, const char *list, GError **error)
{
    g_autoptr(GPtrArray) chosen = ck_gpus_select(slots->gpus, list, error);
    if (!chosen) {
        g_prefix_error(error, "--gpus: ");
        return false;
    }
    for (guint i = 0; i < chosen->len; i++) {
        CkGpu *gpu = chosen->pdata[i];
        if (gpu->vendor != CK_VENDOR_AMD)
            return ck_fail(error, CK_ERROR_FAILED,
                           "--gpus: %s is not an AMD GPU\n'ck gpus' lists them.", gpu->name);
        g_ptr_array_add(slots->slots, gpu);
    }
    return true;
}

static char *model_of_largest(const GPtrArray *gpus)
{
    const CkGpu *largest = gpus->pdata[0];
    for (guint i = 1; i < gpus->len; i++) {
        const CkGpu *gpu = gpus->pdata[i];
        if (gpu->compute_units > largest->compute_units)
            largest = gpu;
    }
    return ck_gpu_model(largest);
}

/* GPUs that the user `named` are refused, not passed over. */
static bool keep_one_model(GPtrArray *gpus, const char *in_use, bool named, GError **error)
{
    g_autofree char *wanted = in_use ? g_strdup(in_use) : model_of_largest(gpus);
    g_autofree char *other = NULL;
    for (guint i = gpus->len; i-- > 0;) {
        g_autofree char *model = ck_gpu_model(gpus->pdata[i]);
        if (g_str_equal(model, wanted))
            continue;
        ck_tuning_option_take(&other, g_steal_pointer(&model));
        g_ptr_array_remove_index(gpus, i);
    }
    if (other && (named || gpus->len == 0))
        return ck_fail(
            error, CK_ERROR_FAILED,
            "speeds from two models of GPU cannot be compared: %s a %s, and here is a %s\n"
            "Choose one model with --gpus, and give each model a folder of its own.",
            in_use ? "the finished tasks had" : "one is", wanted, other);
    if (other)
        ck_warn("the GPUs are of several kinds: using only %s (choose others with --gpus)", wanted);
    return true;
}

CkLocalSlots *ck_local_slots_new(const CkTuningOptions *options, const char *model, GError **error)
{
    g_autoptr(CkLocalSlots) slots = g_new0(CkLocalSlots, 1);
    slots->slots = g_ptr_array_new();
    slots->gpus = ck_launch_find_gpus(error);
    if (!slots->gpus)
        return NULL;
    const bool named = options->gpus && !g_str_equal(options->gpus, "all");
    if (!named)
        g_ptr_array_extend_and_steal(slots->slots, ck_gpus_for_work(slots->gpus, CK_VENDOR_AMD));
    else if (!choose_gpus(slots, options->gpus, error))
        return NULL;
    if (slots->slots->len == 0 && slots->gpus->all->len == 0 && ck_sysroot_exists("/dev/dxg")) {
        g_ptr_array_add(slots->slots, NULL); /* under WSL every task has the same GPU */
    } else if (slots->slots->len == 0) {
        ck_warn("this machine has no AMD GPU, so tasks get none (for a cluster, add --slurm)");
        g_ptr_array_set_size(slots->slots, (gint)MAX(options->throttle, 1));
    } else if (!keep_one_model(slots->slots, model, named, error)) {
        return NULL;
    }
    slots->at_once = (guint)MIN(options->throttle ?: G_MAXINT, slots->slots->len);
    return g_steal_pointer(&slots);
}

void ck_local_slots_free(CkLocalSlots *slots)
{
    g_ptr_array_unref(slots->slots);
    g_clear_pointer(&slots->gpus, ck_gpus_free);
    g_free(slots);
}

static bool print_commands(const Driver *driver, GError **error)
{
    const CkTuning *tuning = driver->progress->tuning;
    const GPtrArray *slots = driver->slots->slots;
    for (guint task = 0, turn = 0; task < tuning->tasks->len; task++) {
        if (driver->progress->tasks[task].state == CK_TASK_DONE)
            continue;
        g_autoptr(CkLaunch) launch =
            ck_launch_new(tuning, driver->options, task, driver->slots->gpus,
                          slots->pdata[turn++ % driver->slots->at_once], error);
        if (!launch || !ck_proc_run(launch->proc, error))
            return false;
    }
    return true;
}

bool ck_local_settle(CkTuningProgress *progress, GError **error)
{
    const CkTuning *tuning = progress->tuning;
    for (guint task = 0; task < tuning->tasks->len && !ck_dry_run(); task++) {
        CkTaskRecord *record = &progress->tasks[task];
        if (record->state != CK_TASK_RUNNING)
            continue;
        ck_attempt_await(tuning, task);
        if (!ck_task_record_read(tuning, task, record, error) ||
            (record->state == CK_TASK_RUNNING &&
             !ck_outcome_record_lost(tuning, task, record, "it was killed", error)))
            return false;
    }
    return true;
}

static void queue_tasks(Driver *driver)
{
    const CkTuning *tuning = driver->progress->tuning;
    for (guint task = 0; task < tuning->tasks->len; task++) {
        CkTaskRecord *record = &driver->progress->tasks[task];
        if (record->state != CK_TASK_DONE) {
            record->state = CK_TASK_WAITING;
            g_queue_push_tail(&driver->todo, GUINT_TO_POINTER(task));
        }
    }
    ck_launch_remove_containers(tuning, driver->options);
}

/* A broken GPU fails tasks faster than the others finish them, and would use up all their retries:
 * so a retry goes to a GPU that the task has not had, unless none of those can be had. */
static GList *find_next(const Driver *driver, const CkGpu *gpu)
{
    for (GList *link = driver->todo.head; link; link = link->next)
        if (driver->stalled_since ||
            !g_slist_find(driver->tries[GPOINTER_TO_UINT(link->data)].gpus, gpu))
            return link;
    return NULL;
}

/* The task takes the GPU for itself, so that it holds the lock for just as long as it lives. */
static bool is_free(const Driver *driver, const CkGpu *gpu)
{
    char *obstacle = NULL;
    g_autoptr(CkGpuLease) lease = ck_gpu_lease_try(gpu, CK_TUNE_GPU_PURPOSE, false, &obstacle);
    if (!lease)
        g_ptr_array_add(driver->obstacles, obstacle);
    return lease != NULL;
}

static void count_try(Tries *tries, const CkGpu *gpu, guint gpu_count)
{
    tries->count++;
    if (g_slist_length(tries->gpus) + 1 >= gpu_count)
        g_clear_slist(&tries->gpus, NULL);
    if (gpu && gpu_count > 1)
        tries->gpus = g_slist_prepend(tries->gpus, (void *)gpu);
}

static bool start_next(Driver *driver, guint slot, GError **error)
{
    Worker *worker = &driver->workers[slot];
    const CkGpu *gpu = driver->slots->slots->pdata[slot];
    GList *next = driver->running < driver->slots->at_once ? find_next(driver, gpu) : NULL;
    if (!next || (gpu && !is_free(driver, gpu)))
        return true;
    worker->task = GPOINTER_TO_UINT(next->data);
    g_queue_delete_link(&driver->todo, next);
    g_autofree char *self = ck_self_path();
    g_autoptr(CkProc) proc = ck_proc_new(self, "tune-task", driver->progress->tuning->dir, NULL);
    ck_proc_addf(proc, "--task=%u", worker->task);
    proc->own_group = true;
    proc->fds[0] = CK_PROC_DEV_NULL;
    if (gpu)
        ck_gpu_pin(gpu, proc);
    if (!ck_proc_start(proc, error))
        return false;
    worker->proc = g_steal_pointer(&proc);
    driver->running++;
    count_try(&driver->tries[worker->task], gpu, driver->slots->slots->len);
    CkTaskRecord *record = &driver->progress->tasks[worker->task];
    record->state = CK_TASK_RUNNING;
    record->started = g_get_real_time();
    return true;
}

static bool drop_given_up(Driver *driver, GError **error)
{
    for (GList *link = driver->todo.head, *next = NULL; link; link = next) {
        next = link->next;
        const guint task = GPOINTER_TO_UINT(link->data);
        CkTaskRecord *record = &driver->progress->tasks[task];
        if (!ck_task_record_read(driver->progress->tuning, task, record, error))
            return false;
        if (record->repeats)
            g_queue_delete_link(&driver->todo, link);
        else
            record->state = CK_TASK_WAITING;
    }
    return true;
}

static bool collect(Driver *driver, Worker *worker, GError **error)
{
    g_autoptr(CkProc) proc = g_steal_pointer(&worker->proc);
    driver->running--;
    const CkTuning *tuning = driver->progress->tuning;
    const guint task = worker->task;
    CkTaskRecord *record = &driver->progress->tasks[task];
    if (!ck_task_record_read(tuning, task, record, error))
        return false;
    if (record->state == CK_TASK_RUNNING || record->state == CK_TASK_WAITING) {
        g_autofree char *reason = g_strdup_printf("it was cut off, with status %d", proc->status);
        if (!ck_outcome_record_lost(tuning, task, record, reason, error))
            return false;
    }
    if (record->state == CK_TASK_DONE)
        return true;
    const unsigned tries = driver->tries[task].count;
    ck_tuning_progress_warn(driver->progress, task, tries, driver->options->retries + 1);
    if (record->repeats)
        return drop_given_up(driver, error);
    if (tries <= driver->options->retries) {
        record->state = CK_TASK_WAITING;
        g_queue_push_tail(&driver->todo, GUINT_TO_POINTER(task));
    }
    return true;
}

/* A speed that is measured beside another program would not count, so no busy GPU will do. */
static bool check_stall(Driver *driver, GError **error)
{
    if (driver->running > 0 || driver->todo.length == 0) {
        driver->stalled_since = 0;
        return true;
    }
    const int64_t limit = driver->options->gpu_wait;
    g_autofree char *reasons = ck_strings_join(driver->obstacles, "\n  ");
    if (!driver->stalled_since) {
        driver->stalled_since = g_get_monotonic_time();
        if (driver->obstacles->len == driver->slots->slots->len)
            ck_note("Waiting up to %" G_GINT64_FORMAT " s (CK_GPU_WAIT) for a free GPU:\n  %s",
                    limit, reasons);
        return true;
    }
    if (g_get_monotonic_time() - driver->stalled_since < limit * G_TIME_SPAN_SECOND)
        return true;
    return ck_fail(error, CK_ERROR_FAILED,
                   "no GPU came free in %" G_GINT64_FORMAT " s:\n  %s\n"
                   "Run this again to resume. CK_GPU_WAIT sets the seconds to wait.",
                   limit, reasons);
}

static bool work(Driver *driver, CkTuningProgressFunc show, GError **error)
{
    while (ck_tuning_check_going(driver->progress->tuning, error)) {
        g_ptr_array_set_size(driver->obstacles, 0);
        for (guint slot = 0; slot < driver->slots->slots->len; slot++) {
            Worker *worker = &driver->workers[slot];
            if (worker->proc && ck_proc_reap(worker->proc) && !collect(driver, worker, error))
                return false;
        }
        for (guint slot = 0; slot < driver->slots->slots->len; slot++)
            if (!driver->workers[slot].proc && !start_next(driver, slot, error))
                return false;
        show(driver->progress);
        if (driver->running == 0 && driver->todo.length == 0)
            return true;
        if (!check_stall(driver, error))
            return false;
        ck_signals_sleep(200);
    }
    return false;
}

static void stop_workers(const Driver *driver)
{
    for (guint slot = 0; slot < driver->slots->slots->len; slot++)
        if (driver->workers[slot].proc)
            ck_proc_signal(driver->workers[slot].proc, SIGTERM);
    for (guint slot = 0; slot < driver->slots->slots->len; slot++) {
        g_autoptr(CkProc) proc = driver->workers[slot].proc;
        while (proc && !ck_proc_reap(proc))
            ck_signals_sleep(100);
    }
}

bool ck_local_drive(CkTuningProgress *progress, const CkTuningOptions *options,
                    const CkLocalSlots *slots, CkTuningProgressFunc show, GError **error)
{
    g_autofree Worker *workers = g_new0(Worker, slots->slots->len);
    g_autofree Tries *tries = g_new0(Tries, progress->tuning->tasks->len);
    g_autoptr(GPtrArray) obstacles = ck_strings_new();
    Driver driver = {
        progress, options, slots, workers, tries, G_QUEUE_INIT, .obstacles = obstacles};
    if (!ck_tuning_progress_read(progress, error))
        return false;
    if (ck_dry_run())
        return print_commands(&driver, error);
    ck_signals_hold();
    queue_tasks(&driver);
    const bool ended = work(&driver, show, error);
    stop_workers(&driver);
    ck_signals_release();
    g_queue_clear(&driver.todo);
    for (guint task = 0; task < progress->tuning->tasks->len; task++)
        g_slist_free(tries[task].gpus);
    return ended;
}
