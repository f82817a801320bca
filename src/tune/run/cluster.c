#include "tune/run/cluster.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/signals.h"
#include "base/text.h"
#include "slurm/submit.h"
#include "tune/run/batches.h"
#include "tune/run/outcome.h"
#include "tune/run/slurm_jobs.h"

/* Polls in a row through which Slurm may be out of reach, or refuse a user who has no jobs. */
enum {
    PATIENCE = 20,
    /* Polls between two questions to Slurm about a job that may never start. */
    DOUBT_POLLS = 10
};

typedef struct {
    CkTuningProgress *progress;
    const CkTuningOptions *options;
    CkBatches *batches;
    unsigned array_limit;
    unsigned *settled;   /* for each task: the last batch whose end was dealt with */
    GArray *todo;        /* of guint: tasks to submit */
    unsigned queued;     /* the user's jobs, those submitted since the poll included */
    unsigned full_at;    /* how many of them there were when Slurm refused one more, or 0 */
    unsigned unanswered; /* the batch for which sbatch gave no answer, or 0 */
    unsigned doubts;     /* polls in a row that found a job which may never start */
    GPtrArray *told;     /* the reasons for waiting that the user has heard of */
    bool stuck;          /* Slurm will never start the jobs */
    bool has_submitted;
    bool told_of_limit;
} Driver;

gint64 ck_cluster_poll_interval(const CkTuningOptions *options, gint64 since)
{
    if (options->poll_ms)
        return options->poll_ms * G_TIME_SPAN_MILLISECOND;
    const gint64 share = (g_get_monotonic_time() - since) / 20;
    return CLAMP(share, 2 * G_TIME_SPAN_SECOND, 30 * G_TIME_SPAN_SECOND);
}

/* Records and reports, once, how a task's latest job came to end without finishing it. */
static bool settle(Driver *driver, guint task, GError **error)
{
    const CkTaskSubmission *slurm_job = &driver->batches->tasks[task];
    CkTaskRecord *record = &driver->progress->tasks[task];
    if (record->state != CK_TASK_RUNNING &&
        (!slurm_job->tries || driver->settled[task] == slurm_job->batch))
        return true;
    driver->settled[task] = slurm_job->batch;
    g_autofree char *reason = ck_batches_why_ended(driver->batches, task, record);
    record->batch = slurm_job->batch;
    if (reason && !ck_outcome_record_lost(driver->progress->tuning, task, record, reason, error))
        return false;
    if (record->state != CK_TASK_DONE && slurm_job->tries)
        ck_tuning_progress_warn(driver->progress, task, slurm_job->tries,
                                driver->options->retries + 1);
    return true;
}

/* Slurm may have taken the jobs whose sbatch timed out. Any that it takes even later find no list
 * of tasks, and do nothing. */
static void settle_unanswered(Driver *driver)
{
    if (ck_batches_was_seen(driver->batches, driver->unanswered)) {
        ck_batches_accept(driver->batches, driver->unanswered);
        driver->has_submitted = true;
    } else {
        ck_batches_withdraw(driver->batches, driver->unanswered);
    }
    driver->unanswered = 0;
}

static bool find_stuck(Driver *driver, const CkSlurmJob **stuck, unsigned *batch, GError **error)
{
    *stuck = ck_batches_find_stuck(driver->batches, CK_SLURM_NEVER_STARTS, batch);
    if (*stuck)
        return true;
    const CkSlurmJob *doubtful = ck_batches_find_stuck(driver->batches, CK_SLURM_IN_DOUBT, batch);
    driver->doubts = doubtful ? driver->doubts + 1 : 0;
    if (!doubtful || driver->doubts % DOUBT_POLLS != 0)
        return true;
    bool could = true;
    if (!ck_tuning_slurm_may_start(driver->batches->tuning, driver->options, doubtful, &could,
                                   error))
        return false;
    *stuck = could ? NULL : doubtful;
    return true;
}

static bool fail_waiting_tasks(Driver *driver, const char *reason, GError **error)
{
    for (guint task = 0; task < driver->batches->tuning->tasks->len; task++) {
        CkTaskRecord *record = &driver->progress->tasks[task];
        if (record->state == CK_TASK_DONE || record->state == CK_TASK_RUNNING)
            continue;
        ck_task_record_fail_unstarted(record, reason);
        record->batch = driver->batches->tasks[task].batch;
        if (!ck_task_record_write(driver->batches->tuning, task, record, error))
            return false;
    }
    return true;
}

/* Jobs that can never start leave the queue. That fails the tuning, unless they were submitted
 * with earlier options, which the user may since have corrected. */
static bool check_jobs_can_start(Driver *driver, GError **error)
{
    const CkSlurmJob *stuck = NULL;
    unsigned batch = 0;
    if (!find_stuck(driver, &stuck, &batch, error))
        return false;
    if (!stuck)
        return true;
    const char *cluster = driver->options->cluster;
    if (batch < driver->options->first_batch) {
        g_autoptr(GPtrArray) ids = ck_strings_new();
        g_ptr_array_add(ids, g_strdup(stuck->id));
        return ck_slurm_cancel_pending(cluster, ids, error);
    }
    g_autofree char *reason = ck_batches_why_stuck(stuck);
    if (!ck_slurm_cancel_pending(cluster, driver->batches->live, error) ||
        !fail_waiting_tasks(driver, reason, error))
        return false;
    driver->stuck = true;
    return ck_fail(error, CK_ERROR_FAILED,
                   "%s\nThe waiting jobs are cancelled. Run this again with options that the "
                   "cluster allows.",
                   reason);
}

/* They would do nothing, after a wait for a GPU. */
static bool cancel_given_up(const Driver *driver, GError **error)
{
    g_autoptr(GPtrArray) ids = ck_strings_new();
    for (guint task = 0; task < driver->batches->tuning->tasks->len; task++) {
        const CkTaskRecord *record = &driver->progress->tasks[task];
        if (record->repeats && (record->state == CK_TASK_QUEUED || record->state == CK_TASK_HELD))
            g_ptr_array_add(ids, ck_batches_element_id(driver->batches, task));
    }
    return ck_slurm_cancel_pending(driver->options->cluster, ids, error);
}

static bool is_news(Driver *driver, const char *reason)
{
    if (ck_strings_contain(driver->told, reason))
        return false;
    g_ptr_array_add(driver->told, g_strdup(reason));
    return true;
}

/* Without a terminal, nothing else would show why nothing happens. */
static void tell_why_jobs_wait(Driver *driver)
{
    static const char *const usual[] = {"Priority",          "Resources",  "Dependency",
                                        "JobArrayTaskLimit", "SchedDefer", "Prolog",
                                        "CONFIGURING",       NULL};
    const CkTuningProgress *progress = driver->progress;
    const guint held = ck_tuning_progress_count(progress, CK_TASK_HELD);
    const char *hold = progress->hold_reason ?: "no reason given";
    if (held > 0 && is_news(driver, hold))
        ck_warn("the job%s of %u task%s %s held: %s\nThe run waits for 'scontrol release', or 'ck "
                "tune cancel'.",
                ck_plural(held), held, ck_plural(held), held == 1 ? "is" : "are", hold);
    const char *reason = progress->queue_reason;
    if (reason && !g_strv_contains(usual, reason) && is_news(driver, reason))
        ck_note("Jobs wait in Slurm's queue: %s", reason);
}

static bool poll_slurm(Driver *driver, GError **error)
{
    const char *cluster = driver->options->cluster;
    if (!driver->array_limit && !ck_slurm_array_limit(cluster, &driver->array_limit, error))
        return false;
    if (!ck_batches_poll(driver->batches, cluster, error))
        return false;
    if (driver->unanswered)
        settle_unanswered(driver);
    return true;
}

/* Records are read after the poll, so a job that has ended has said all that it will. */
static bool survey(Driver *driver, GError **error)
{
    CkTuningProgress *progress = driver->progress;
    if (!poll_slurm(driver, error) || !ck_tuning_progress_read(progress, error))
        return false;
    driver->queued = driver->batches->queue->live;
    ck_batches_show_live(driver->batches, progress);
    if (!check_jobs_can_start(driver, error) || !cancel_given_up(driver, error))
        return false;
    tell_why_jobs_wait(driver);
    g_array_set_size(driver->todo, 0);
    for (guint task = 0; task < progress->tuning->tasks->len; task++) {
        CkTaskRecord *record = &progress->tasks[task];
        if (record->state == CK_TASK_DONE || ck_batches_task_is_live(driver->batches, task))
            continue;
        if (!settle(driver, task, error))
            return false;
        if (record->state == CK_TASK_DONE)
            continue;
        const bool retry =
            !record->repeats && driver->batches->tasks[task].tries <= driver->options->retries;
        record->state = retry ? CK_TASK_WAITING : CK_TASK_FAILED;
        if (retry)
            g_array_append_val(driver->todo, task);
    }
    return true;
}

/* Where the task's latest job runs or ran, or NULL. Slurm knows even of one that never began. */
static const char *node_of(const Driver *driver, guint task)
{
    const CkTaskSubmission *latest = &driver->batches->tasks[task];
    const CkTaskRecord *record = &driver->progress->tasks[task];
    if (latest->slurm_job && *latest->slurm_job->node)
        return latest->slurm_job->node;
    return record->batch == latest->batch ? record->host : NULL;
}

/* Those that the task has failed on, as "a,b". */
static char *failed_nodes(const Driver *driver, guint task)
{
    if (!driver->batches->tasks[task].tries)
        return g_strdup("");
    const char *before = ck_batches_avoided(driver->batches, task);
    const char *last = node_of(driver, task);
    return g_strconcat(before, *before && last ? "," : "", last, NULL);
}

/* An array has one list of nodes to avoid. Moves the tasks that share the first one's to the front
 * of `todo`, and returns how many they are. */
static guint gather_alike(Driver *driver)
{
    guint *tasks = &g_array_index(driver->todo, guint, 0);
    g_autofree char *wanted = failed_nodes(driver, tasks[0]);
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(guint));
    guint count = 0;
    for (guint i = 0; i < driver->todo->len; i++) {
        g_autofree char *nodes = failed_nodes(driver, tasks[i]);
        if (g_str_equal(nodes, wanted))
            tasks[count++] = tasks[i];
        else
            g_array_append_val(others, tasks[i]);
    }
    g_array_set_size(driver->todo, count);
    g_array_append_vals(driver->todo, others->data, others->len);
    return count;
}

/* A broken node is always free, and would use up every retry. So a task avoids the nodes that it
 * failed on. Where that leaves none to run it, the earliest of them are forgiven. */
static char *nodes_to_avoid(const Driver *driver, guint task, GError **error)
{
    g_autofree char *nodes = failed_nodes(driver, task);
    const char *rest = nodes;
    while (*rest) {
        bool can = false;
        if (!ck_tuning_slurm_can_avoid(driver->batches->tuning, driver->options, rest, &can, error))
            return NULL;
        if (can)
            break;
        rest += strcspn(rest, ",");
        rest += *rest == ',';
    }
    return g_strdup(rest);
}

/* The arrays that one of `count` tasks must wait for, to keep the throttle. May be NULL. */
static const GPtrArray *arrays_to_await(const Driver *driver, guint count)
{
    const guint live = ck_tuning_progress_count(driver->progress, CK_TASK_QUEUED) +
                       ck_tuning_progress_count(driver->progress, CK_TASK_HELD) +
                       ck_tuning_progress_count(driver->progress, CK_TASK_RUNNING);
    return live + count > driver->options->throttle ? driver->batches->arrays : NULL;
}

static bool submit_batch(Driver *driver, guint count, GError **error)
{
    CkBatches *batches = driver->batches;
    const guint *tasks = &g_array_index(driver->todo, guint, 0);
    g_autofree char *avoided = nodes_to_avoid(driver, tasks[0], error);
    const unsigned batch = avoided ? ck_batches_offer(batches, tasks, count, avoided, error) : 0;
    if (!batch)
        return false;
    g_autoptr(GError) refusal = NULL;
    char *id = ck_tuning_slurm_submit_array(batches->tuning, driver->options, batch, count,
                                            arrays_to_await(driver, count), avoided, &refusal);
    if (!id) {
        /* An sbatch that timed out or was interrupted may have been heard. */
        if (ck_signals_caught() || ck_slurm_did_not_answer(refusal))
            driver->unanswered = batch;
        else
            ck_batches_withdraw(batches, batch);
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    ck_batches_accept(batches, batch);
    g_ptr_array_add(batches->arrays, id);
    for (guint i = 0; i < count; i++)
        driver->progress->tasks[tasks[i]].state = CK_TASK_QUEUED;
    g_array_remove_range(driver->todo, 0, count);
    driver->queued += count;
    driver->has_submitted = true;
    if (!ck_dry_run())
        ck_note("Submitted %u task%s as job %s", count, ck_plural(count), id);
    return true;
}

static unsigned room_in_queue(const Driver *driver)
{
    unsigned limit = driver->options->max_submit ? (unsigned)driver->options->max_submit : G_MAXINT;
    if (driver->full_at && driver->batches->arrays->len > 0)
        limit = MIN(limit, driver->full_at);
    return limit > driver->queued ? limit - driver->queued : 0;
}

/* Without accounting, the only way to learn a submit limit is to be refused. */
static bool submit_what_fits(Driver *driver, GError **error)
{
    const bool throttled = driver->options->throttle > 0;
    /* Throttled arrays run one after another, so they had better be few and large. */
    if (throttled && driver->batches->pending)
        return true;
    unsigned most = driver->array_limit;
    while (driver->todo->len > 0 && room_in_queue(driver) > 0) {
        const guint alike = gather_alike(driver);
        const guint count = MIN(MIN(alike, most), room_in_queue(driver));
        g_autoptr(GError) refusal = NULL;
        if (submit_batch(driver, count, &refusal)) {
            if (throttled && most < driver->array_limit)
                break;
            continue;
        }
        if (!g_error_matches(refusal, CK_ERROR, CK_ERROR_LIMIT) ||
            (count == 1 && !driver->queued)) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return false;
        }
        if (!driver->told_of_limit)
            ck_note("Slurm limits the jobs in its queue; tasks will be submitted as room appears");
        driver->told_of_limit = true;
        if (count == 1) {
            driver->full_at = driver->queued;
            break;
        }
        most = count / 2;
    }
    return true;
}

/* The continuation goes in first, while the queue has room for it. Clears `*left` when it had none,
 * or none for any task, and ck must stay for now. */
static bool submit_with_continuation(Driver *driver, bool *left, GError **error)
{
    CkBatches *batches = driver->batches;
    if (!ck_slurm_cancel(driver->options->cluster, batches->continuations, error))
        return false;
    driver->queued -= batches->continuations->len;
    g_ptr_array_set_size(batches->continuations, 0);
    g_autoptr(GError) refusal = NULL;
    char *id = ck_tuning_slurm_submit_continuation(batches->tuning, driver->options, &refusal);
    if (!id && !g_error_matches(refusal, CK_ERROR, CK_ERROR_LIMIT)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    if (id) {
        g_ptr_array_add(batches->continuations, id);
        driver->queued++;
        const bool submitted = submit_what_fits(driver, error);
        if (submitted && batches->arrays->len > 0)
            return *left = ck_slurm_release(driver->options->cluster, id, batches->arrays, error);
        ck_slurm_cancel(driver->options->cluster, batches->continuations, NULL);
        driver->queued--;
        if (!submitted)
            return false;
    }
    return submit_what_fits(driver, error);
}

static bool has_ended(const CkTuningProgress *progress)
{
    return ck_tuning_progress_count(progress, CK_TASK_DONE) +
               ck_tuning_progress_count(progress, CK_TASK_FAILED) ==
           progress->tuning->tasks->len;
}

static bool pause_until(const Driver *driver, gint64 time, CkTuningProgressFunc show,
                        GError **error)
{
    do {
        show(driver->progress);
        const gint64 left = (time - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND + 1;
        ck_signals_sleep((int)CLAMP(left, 0, 500));
        if (!ck_tuning_check_going(driver->progress->tuning, error))
            return false;
    } while (g_get_monotonic_time() < time);
    return true;
}

/* A controller that restarts must not end a tuning of days, but a bad option should at once. */
static bool may_pass(const Driver *driver, const GError *trouble, unsigned troubles)
{
    const bool under_way = driver->has_submitted || driver->batches->arrays->len > 0 ||
                           g_error_matches(trouble, CK_ERROR, CK_ERROR_LIMIT) ||
                           ck_slurm_did_not_answer(trouble);
    return under_way && !driver->stuck && troubles < PATIENCE && !ck_signals_caught() &&
           !ck_dry_run();
}

/* Slurm often knows at once that a job will never start, and nobody would be there to see it. */
static bool check_before_leaving(Driver *driver, GError **error)
{
    driver->doubts = DOUBT_POLLS - 1;
    g_autoptr(GError) trouble = NULL;
    if (survey(driver, &trouble) || !driver->stuck)
        return true;
    g_propagate_error(error, g_steal_pointer(&trouble));
    return false;
}

static bool drive(Driver *driver, bool *detach, CkTuningProgressFunc show, GError **error)
{
    const gint64 began = g_get_monotonic_time();
    for (unsigned troubles = 0;;) {
        g_autoptr(GError) trouble = NULL;
        bool left = false;
        if (survey(driver, &trouble)) {
            if (has_ended(driver->progress)) {
                *detach = false;
                show(driver->progress);
                return ck_slurm_cancel(driver->options->cluster, driver->batches->continuations,
                                       error);
            }
            if (*detach)
                submit_with_continuation(driver, &left, &trouble);
            else
                submit_what_fits(driver, &trouble);
        }
        troubles = trouble ? troubles + 1 : 0;
        if (trouble && !may_pass(driver, trouble, troubles)) {
            g_propagate_error(error, g_steal_pointer(&trouble));
            return false;
        }
        if (troubles == 1)
            ck_warn("%s\nTrying again.", trouble->message);
        if (ck_dry_run())
            return true;
        if (left)
            return check_before_leaving(driver, error);
        const gint64 interval = ck_cluster_poll_interval(driver->options, began);
        if (!pause_until(driver, g_get_monotonic_time() + interval, show, error))
            return false;
    }
}

bool ck_cluster_drive(CkTuningProgress *progress, const CkTuningOptions *options, bool *detach,
                      CkTuningProgressFunc show, GError **error)
{
    const CkTuning *tuning = progress->tuning;
    g_autoptr(CkBatches) batches = ck_batches_load(tuning, (unsigned)options->first_batch, error);
    g_autofree unsigned *settled = g_new0(unsigned, tuning->tasks->len);
    g_autoptr(GArray) todo = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GPtrArray) told = ck_strings_new();
    Driver driver = {progress, options, batches, .settled = settled, .todo = todo, .told = told};
    if (!batches)
        return false;
    driver.has_submitted = batches->last >= options->first_batch; /* true in a continuation */
    ck_signals_hold();
    const bool driven = drive(&driver, detach, show, error);
    ck_signals_release();
    const bool jobs_left = driver.stuck ? ck_tuning_progress_count(progress, CK_TASK_RUNNING) > 0
                                        : batches->arrays->len > 0;
    if (!driven && jobs_left && !ck_tuning_marked(tuning, CK_MARK_CANCELLED))
        ck_note("The submitted jobs go on. Run this again to take them up, or stop them with "
                "'ck tune cancel'.");
    return driven;
}
