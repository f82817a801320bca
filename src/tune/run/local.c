#include "tune/run/local.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "tune/run/attempt.h"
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

/* Logic for one architecture is no use for another, and each kind would see only some sizes. */
static void choose_alike_gpus(CkLocalSlots *slots)
{
    g_autoptr(GPtrArray) usable = ck_gpus_for_work(slots->gpus, CK_VENDOR_AMD);
    g_autoptr(GPtrArray) targets = ck_gpus_targets(slots->gpus, CK_VENDOR_AMD, NULL);
    for (guint i = 0; i < usable->len; i++) {
        CkGpu *gpu = usable->pdata[i];
        if (targets->len < 2 || g_strcmp0(gpu->target, targets->pdata[0]) == 0)
            g_ptr_array_add(slots->slots, gpu);
    }
    if (slots->slots->len < usable->len)
        ck_warn("the GPUs are of several kinds: using only %s (choose others with --gpus)",
                (const char *)targets->pdata[0]);
}

CkLocalSlots *ck_local_slots_new(const CkTuningOptions *options, GError **error)
{
    g_autoptr(CkLocalSlots) slots = g_new0(CkLocalSlots, 1);
    slots->slots = g_ptr_array_new();
    slots->gpus = ck_launch_find_gpus(error);
    if (!slots->gpus)
        return NULL;
    if (!options->gpus || g_str_equal(options->gpus, "all"))
        choose_alike_gpus(slots);
    else if (!choose_gpus(slots, options->gpus, error))
        return NULL;
    if (slots->slots->len == 0) {
        ck_warn("this machine has no AMD GPU, so tasks get none (for a cluster, add --slurm)");
        g_ptr_array_set_size(slots->slots, (gint)MAX(options->throttle, 1));
    } else if (options->throttle && options->throttle < slots->slots->len) {
        g_ptr_array_set_size(slots->slots, (gint)options->throttle);
    }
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
                          slots->pdata[turn++ % slots->len], error);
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
 * so a retry goes to a GPU that the task has not had. */
static bool take_next(Driver *driver, const CkGpu *gpu, guint *task)
{
    for (GList *link = driver->todo.head; link; link = link->next) {
        *task = GPOINTER_TO_UINT(link->data);
        if (!g_slist_find(driver->tries[*task].gpus, gpu)) {
            g_queue_delete_link(&driver->todo, link);
            return true;
        }
    }
    return false;
}

static void count_try(Tries *tries, const CkGpu *gpu, guint gpu_count)
{
    tries->count++;
    if (g_slist_length(tries->gpus) + 1 == gpu_count)
        g_clear_slist(&tries->gpus, NULL);
    if (gpu && gpu_count > 1)
        tries->gpus = g_slist_prepend(tries->gpus, (void *)gpu);
}

static bool start_next(Driver *driver, guint slot, GError **error)
{
    Worker *worker = &driver->workers[slot];
    const CkGpu *gpu = driver->slots->slots->pdata[slot];
    if (!take_next(driver, gpu, &worker->task))
        return true;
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
    count_try(&driver->tries[worker->task], gpu, driver->slots->slots->len);
    CkTaskRecord *record = &driver->progress->tasks[worker->task];
    record->state = CK_TASK_RUNNING;
    record->started = g_get_real_time();
    return true;
}

static bool collect(Driver *driver, Worker *worker, GError **error)
{
    g_autoptr(CkProc) proc = g_steal_pointer(&worker->proc);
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
    if (tries <= driver->options->retries) {
        record->state = CK_TASK_WAITING;
        g_queue_push_tail(&driver->todo, GUINT_TO_POINTER(task));
    }
    return true;
}

static bool work(Driver *driver, CkTuningProgressFunc show, GError **error)
{
    for (bool busy = true; busy;) {
        if (!ck_tuning_check_going(driver->progress->tuning, error))
            return false;
        busy = false;
        for (guint slot = 0; slot < driver->slots->slots->len; slot++) {
            Worker *worker = &driver->workers[slot];
            if (worker->proc && ck_proc_reap(worker->proc) && !collect(driver, worker, error))
                return false;
            if (!worker->proc && !start_next(driver, slot, error))
                return false;
            busy |= worker->proc != NULL;
        }
        show(driver->progress);
        if (busy)
            ck_signals_sleep(200);
        busy |= driver->todo.length > 0;
    }
    return true;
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
    Driver driver = {progress, options, slots, workers, tries, G_QUEUE_INIT};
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
