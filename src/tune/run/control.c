#include "tune/run/control.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "format/json.h"
#include "format/yaml.h"
#include "tune/run/attempt.h"
#include "tune/run/batches.h"
#include "tune/run/cluster.h"
#include "tune/run/gpu_model.h"
#include "tune/run/launch.h"
#include "tune/run/results.h"
#include "tune/run/slurm_jobs.h"

#define FINAL_RECORD "final.json"

enum {
    FINAL_FORMAT = 1,
    STOP_WAIT_SECONDS = 120
};

const char *ck_tuning_state_name(CkTuningState state)
{
    static const char *const names[] = {"running", "done", "failed", "cancelled", "stopped"};
    return names[state];
}

/* A task whose job Slurm does not list may be just about to get one, so it counts as lost only
 * when it had begun. */
static void show_ended_jobs(const CkBatches *batches, CkTuningProgress *progress, bool cancelled)
{
    for (guint task = 0; task < progress->tuning->tasks->len; task++) {
        CkTaskRecord *record = &progress->tasks[task];
        if (record->state == CK_TASK_DONE || ck_batches_task_is_live(batches, task) ||
            record->batch > batches->last)
            continue;
        if (cancelled && record->state != CK_TASK_FAILED) {
            record->state = CK_TASK_WAITING;
        } else if (!cancelled &&
                   (batches->tasks[task].slurm_job || record->state == CK_TASK_RUNNING)) {
            g_autofree char *reason = ck_batches_why_ended(batches, task, record);
            if (reason)
                ck_task_record_fail(record, "%s", reason);
        }
    }
}

/* No ck may be there to end jobs that cannot start, and what waits behind them never comes. */
static bool show_stuck_jobs(const CkBatches *batches, const CkTuningOptions *options,
                            CkTuningProgress *progress)
{
    unsigned batch = 0;
    const CkSlurmJob *stuck = ck_batches_find_stuck(batches, CK_SLURM_NEVER_STARTS, &batch);
    const CkSlurmJob *doubtful = ck_batches_find_stuck(batches, CK_SLURM_IN_DOUBT, &batch);
    bool may_start = true;
    if (!stuck && doubtful &&
        ck_tuning_slurm_may_start(progress->tuning, options, doubtful, &may_start, NULL))
        stuck = may_start ? NULL : doubtful;
    if (!stuck)
        return false;
    g_autofree char *reason = ck_batches_why_stuck(stuck);
    for (guint task = 0; task < progress->tuning->tasks->len; task++)
        if (progress->tasks[task].state == CK_TASK_QUEUED ||
            progress->tasks[task].state == CK_TASK_WAITING)
            ck_task_record_fail_unstarted(&progress->tasks[task], reason);
    return true;
}

static bool look_at_slurm(CkTuningProgress *progress, const CkTuningOptions *options,
                          bool *attended, GError **error)
{
    const CkTuning *tuning = progress->tuning;
    g_autoptr(CkBatches) batches = ck_batches_load(tuning, 0, error);
    if (!batches)
        return false;
    g_autoptr(GError) failure = NULL;
    if (!ck_batches_poll(batches, options->cluster, &failure))
        ck_warn("cannot ask Slurm, so this is only what the tasks recorded: %s", failure->message);
    if (!ck_tuning_progress_read(progress, error))
        return false;
    if (!failure) {
        ck_batches_show_live(batches, progress);
        show_ended_jobs(batches, progress, ck_tuning_marked(tuning, CK_MARK_CANCELLED));
    }
    const bool stuck = show_stuck_jobs(batches, options, progress);
    *attended |= (batches->continuation_waits && !stuck) || batches->continuation_running;
    return true;
}

static bool look_here(CkTuningProgress *progress, GError **error)
{
    if (!ck_tuning_progress_read(progress, error))
        return false;
    for (guint task = 0; task < progress->tuning->tasks->len; task++) {
        CkTaskRecord *record = &progress->tasks[task];
        g_autofree char *lock = ck_task_lock_path(progress->tuning, task);
        if (record->state != CK_TASK_RUNNING || ck_lock_is_held(lock))
            continue;
        /* It may have ended in good order since it was read. */
        const unsigned attempt = record->attempt;
        if (!ck_task_record_read(progress->tuning, task, record, error))
            return false;
        if (record->state == CK_TASK_RUNNING && record->attempt == attempt)
            ck_task_record_fail(record, "it was killed");
    }
    return true;
}

/* Names the merged files, so that a tuning does not pass for done once they are gone. */
static bool record_merge(const CkTuning *tuning, const CkMergeSummary *summary, GError **error)
{
    g_autoptr(CkJson) json = ck_json_new_stored(FINAL_FORMAT);
    CkJson *files = ck_json_add_array(json, "files");
    CkJson *checksums = ck_json_add_array(json, "checksums");
    for (guint i = 0; i < summary->files->len; i++) {
        const CkMergedFile *file = &g_array_index(summary->files, CkMergedFile, i);
        g_autofree char *name = g_path_get_basename(file->path);
        ck_json_add_string(files, NULL, name);
        ck_json_add_string(checksums, NULL, file->checksum);
    }
    g_autofree char *path = ck_tuning_state_path(tuning, FINAL_RECORD);
    for (guint i = 0; i < summary->files->len; i++)
        if (!ck_file_sync(g_array_index(summary->files, CkMergedFile, i).path, error))
            return false;
    return ck_tuning_store(json, path, error);
}

static bool is_written(const CkMergeSummary *summary, const char *path)
{
    for (guint i = 0; i < summary->files->len; i++)
        if (ck_same_file(g_array_index(summary->files, CkMergedFile, i).path, path))
            return true;
    return false;
}

/* After an amendment the last merge may have files that this one has not. Those that the user has
 * changed stay. */
static bool remove_outdated(const char *final, const CkJson *last_merge,
                            const CkMergeSummary *summary, GError **error)
{
    g_autoptr(GPtrArray) names = ck_json_strings(last_merge, "files");
    g_autoptr(GPtrArray) checksums = ck_json_strings(last_merge, "checksums");
    for (guint i = 0; i < MIN(names->len, checksums->len); i++) {
        g_autofree char *path = g_build_filename(final, names->pdata[i], NULL);
        if (strchr(names->pdata[i], '/') || is_written(summary, path))
            continue;
        size_t length = 0;
        g_autofree char *text = ck_file_read(path, CK_YAML_MAX_FILE_BYTES, &length, NULL);
        g_autofree char *checksum =
            text ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, (gssize)length) : NULL;
        if (g_strcmp0(checksum, checksums->pdata[i]) == 0 && !ck_remove_tree(path, error))
            return false;
    }
    return true;
}

static bool has_merged_files(const CkTuning *tuning)
{
    g_autofree char *path = ck_tuning_state_path(tuning, FINAL_RECORD);
    g_autofree char *final = ck_tuning_path(tuning, CK_TUNE_FINAL_DIR);
    g_autoptr(CkJson) json = ck_json_load_stored(path, FINAL_FORMAT, NULL);
    g_autoptr(GPtrArray) names = ck_json_strings(json, "files");
    for (guint i = 0; i < names->len; i++)
        if (!ck_dir_has(final, names->pdata[i]))
            return false;
    return ck_is_dir(final);
}

static CkTuningState state_of(const CkTuningProgress *progress, bool attended)
{
    const CkTuning *tuning = progress->tuning;
    const guint left = tuning->tasks->len - ck_tuning_progress_count(progress, CK_TASK_DONE);
    if (left == 0 && (!tuning->makes_logic ||
                      (ck_tuning_marked(tuning, CK_MARK_MERGED) && has_merged_files(tuning))))
        return CK_TUNING_DONE;
    if (attended || ck_tuning_progress_count(progress, CK_TASK_RUNNING) > 0 ||
        ck_tuning_progress_count(progress, CK_TASK_QUEUED) > 0 ||
        ck_tuning_progress_count(progress, CK_TASK_HELD) > 0)
        return CK_TUNING_RUNNING;
    if (ck_tuning_marked(tuning, CK_MARK_CANCELLED))
        return CK_TUNING_CANCELLED;
    return left > 0 && left == ck_tuning_progress_count(progress, CK_TASK_FAILED)
               ? CK_TUNING_FAILED
               : CK_TUNING_STOPPED;
}

bool ck_control_look(CkTuningProgress *progress, const CkTuningOptions *options,
                     CkTuningStatus *status, GError **error)
{
    const CkTuning *tuning = progress->tuning;
    status->attended = ck_tuning_is_locked(tuning);
    const bool ask_slurm = options->slurm && !ck_tuning_marked(tuning, CK_MARK_MERGED);
    if (!(ask_slurm ? look_at_slurm(progress, options, &status->attended, error)
                    : look_here(progress, error)))
        return false;
    status->state = state_of(progress, status->attended);
    if (status->state == CK_TUNING_RUNNING)
        return true;
    if (!ck_results_find_missing(progress, error))
        return false;
    status->state = state_of(progress, status->attended);
    const bool all_done = ck_tuning_progress_count(progress, CK_TASK_DONE) == tuning->tasks->len;
    if (all_done && progress->missing_sizes->len > 0)
        status->state = CK_TUNING_FAILED;
    return true;
}

/* Between polls of Slurm only the clocks on show move. */
static bool watch(CkTuningProgress *progress, const CkTuningOptions *options,
                  CkTuningStatus *status, CkTuningProgressFunc show, GError **error)
{
    const gint64 began = g_get_monotonic_time();
    while (status->state == CK_TUNING_RUNNING) {
        const gint64 next = g_get_monotonic_time() +
                            (options->slurm ? ck_cluster_poll_interval(options, began) : 0);
        do {
            show(progress);
            ck_signals_sleep(500);
            if (!ck_signals_check(error))
                return false;
        } while (g_get_monotonic_time() < next);
        if (!ck_control_look(progress, options, status, error))
            return false;
    }
    return true;
}

bool ck_control_watch(CkTuningProgress *progress, const CkTuningOptions *options,
                      CkTuningStatus *status, CkTuningProgressFunc show, GError **error)
{
    ck_signals_hold();
    const bool ended = watch(progress, options, status, show, error);
    ck_signals_release();
    return ended;
}

static bool cancel_jobs(const CkTuning *tuning, const char *cluster, GError **error)
{
    g_autoptr(CkBatches) batches = ck_batches_load(tuning, 0, error);
    if (!batches || !ck_batches_poll(batches, cluster, error) ||
        !ck_slurm_cancel(cluster, batches->live, error))
        return false;
    for (int waited = 0; batches->live->len > 0 && !ck_dry_run(); waited++) {
        if (waited == STOP_WAIT_SECONDS)
            return ck_fail(error, CK_ERROR_FAILED,
                           "the jobs are cancelled, but some are still running\nSee 'squeue'.");
        g_usleep(G_USEC_PER_SEC);
        if (!ck_batches_poll(batches, cluster, error))
            return false;
    }
    return true;
}

bool ck_control_cancel(const CkTuning *tuning, const CkTuningOptions *options, GError **error)
{
    /* A ck that has only just taken the lock clears the mark, so it is set again and again. */
    g_auto(CkFd) lock = -1;
    for (int waited = 0; waited < STOP_WAIT_SECONDS && lock < 0 && !ck_dry_run(); waited++) {
        if (!ck_tuning_mark(tuning, CK_MARK_CANCELLED, true, error))
            return false;
        ck_tuning_lock(tuning, 1, &lock, NULL);
    }
    if (lock < 0 && !ck_dry_run())
        return ck_fail(error, CK_ERROR_FAILED, "the ck that runs the tasks of %s does not stop",
                       tuning->dir);
    if (options->slurm && !cancel_jobs(tuning, options->cluster, error))
        return false;
    for (guint task = 0; task < tuning->tasks->len && !options->slurm && !ck_dry_run(); task++)
        ck_attempt_await(tuning, task);
    ck_launch_remove_containers(tuning, options);
    return true;
}

/* Two tries of one task at once would write over each other's results. */
static bool must_hear_from_slurm(const CkBatches *batches)
{
    const CkTuning *tuning = batches->tuning;
    if (batches->last == 0 || tuning->is_new_copy || ck_tuning_marked(tuning, CK_MARK_MERGED))
        return false;
    /* A machine without Slurm can only go by a cancel from one that has it. */
    return ck_is_installed("squeue") || !ck_tuning_marked(tuning, CK_MARK_CANCELLED);
}

bool ck_control_check_no_jobs(const CkTuning *tuning, const CkTuningOptions *options,
                              GError **error)
{
    g_autoptr(CkTuningOptions) before = ck_tuning_options_load(tuning, error);
    if (!before || !before->slurm)
        return before != NULL;
    if (options && options->slurm &&
        (!before->cluster || g_str_equal(before->cluster, options->cluster)))
        return true;
    g_autoptr(CkBatches) batches = ck_batches_load(tuning, 0, error);
    if (!batches)
        return false;
    g_autoptr(GError) failure = NULL;
    if (!ck_batches_poll(batches, before->cluster, &failure) && must_hear_from_slurm(batches))
        return ck_fail(error, CK_ERROR_FAILED,
                       "cannot tell whether the run still has Slurm jobs: %s\n"
                       "%s, or go on in a copy of the folder.",
                       failure->message,
                       ck_is_installed("squeue")
                           ? "Try again when Slurm answers"
                           : "Run 'ck tune cancel' on a machine that has Slurm");
    if (failure)
        ck_warn("cannot ask for the run's Slurm jobs: %s", failure->message);
    if (batches->live->len == 0)
        return true;
    const bool elsewhere = before->cluster && *before->cluster;
    return ck_fail(error, CK_ERROR_FAILED,
                   "the run in %s still has Slurm jobs%s%s\n"
                   "Resume it as it was to take them up, or stop them with 'ck tune cancel'.",
                   tuning->dir, elsewhere ? " on the cluster " : "",
                   elsewhere ? before->cluster : "");
}

bool ck_control_take_over(const CkTuningProgress *progress, CkTuningOptions *options,
                          GError **error)
{
    const CkTuning *tuning = progress->tuning;
    g_autoptr(CkBatches) batches = ck_batches_load(tuning, 0, error);
    if (!batches)
        return false;
    options->first_batch = batches->last + 1;
    if (!ck_task_records_try_again(tuning, error) || !ck_gpu_model_reset(progress, error))
        return false;
    if (options->slurm && !ck_tuning_slurm_prepare(tuning, options, error))
        return false;
    if (!ck_tuning_options_save(options, tuning, error))
        return false;
    return ck_tuning_mark(tuning, CK_MARK_CANCELLED, false, error) &&
           ck_tuning_mark(tuning, CK_MARK_MERGED, false, error);
}

bool ck_control_merge(const CkTuning *tuning, const CkTuningOptions *options,
                      CkMergeSummary **summary, GError **error)
{
    g_autoptr(GPtrArray) files = ck_strings_new();
    g_autoptr(GPtrArray) missing = ck_strings_new();
    g_autoptr(GPtrArray) sizes = ck_strings_new();
    if (!ck_tuning_results(tuning, files, missing, sizes, error))
        return false;
    const bool whole = missing->len == 0 && sizes->len == 0;
    if (files->len == 0 || (!whole && !options->partial))
        return true;
    g_autofree char *final = ck_tuning_path(tuning, CK_TUNE_FINAL_DIR);
    g_autofree char *record_path = ck_tuning_state_path(tuning, FINAL_RECORD);
    g_autoptr(CkJson) record = ck_json_load_stored(record_path, FINAL_FORMAT, NULL);
    g_autoptr(GPtrArray) checksums = ck_json_strings(record, "checksums");
    *summary = ck_merge_tasks(files, final, &options->merge, checksums, error);
    if (!*summary)
        return false;
    /* Every task has every size, so the contest among them says nothing of a gain or a loss. */
    for (guint i = 0; tuning->by_kernels && i < (*summary)->files->len; i++) {
        const CkMergedFile *file = &g_array_index((*summary)->files, CkMergedFile, i);
        g_array_set_size(file->lost, 0);
        g_array_set_size(file->changes, 0);
    }
    if (tuning->amendments && !remove_outdated(final, record, *summary, error))
        return false;
    return record_merge(tuning, *summary, error) &&
           ck_tuning_mark(tuning, CK_MARK_MERGED, whole, error);
}
