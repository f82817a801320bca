#include "tune/run/drive.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/text.h"
#include "tune/run/cluster.h"
#include "tune/run/control.h"
#include "tune/run/gpu_model.h"
#include "tune/run/image.h"
#include "tune/run/launch.h"
#include "tune/run/local.h"
#include "tune/run/outcome.h"
#include "tune/run/tuner.h"

#include <fcntl.h>
#include <unistd.h>

/* The ck that submitted a continuation may not have exited yet. */
enum {
    CONTINUATION_WAIT_SECONDS = 60
};

/* ck opens all its own descriptors with O_CLOEXEC. */
static bool is_own_or_standard(int fd)
{
    return fd <= STDERR_FILENO || fcntl(fd, F_GETFD) != 0;
}

/* Forks. The child shares the tuning's lock, has left the terminal, and writes to the tuning's log.
 */
static bool go_to_background(const CkTuning *tuning, bool *is_child, GError **error)
{
    g_autofree char *path = ck_tuning_path(tuning, CK_TUNE_DRIVER_LOG);
    g_autofree char *logs = g_path_get_dirname(path);
    if (!ck_dir_make(logs, error))
        return false;
    g_auto(CkFd) nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    g_auto(CkFd) log = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (log < 0)
        return ck_fail_errno(error, "cannot write %s", path);
    const pid_t child = fork();
    if (child < 0)
        return ck_fail_errno(error, "cannot go on in the background");
    *is_child = child == 0;
    if (!*is_child)
        return true;
    setsid();
    dup2(nothing, STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    /* Whoever started ck may be waiting for the end of some other pipe that it passed on. */
    ck_fd_close_all_except(is_own_or_standard);
    return true;
}

static void announce(const CkTuningProgress *progress, const CkTuningOptions *options, bool resumed,
                     const CkLocalSlots *slots)
{
    const guint total = progress->tuning->tasks->len;
    const guint left = total - ck_tuning_progress_count(progress, CK_TASK_DONE);
    if (resumed)
        ck_note("Resuming: %u of %u tasks are already done", total - left, total);
    g_autofree char *where =
        slots ? g_strdup_printf("here, %u at a time", slots->at_once) : g_strdup("on Slurm");
    if (left > 0)
        ck_note("%s %u task%s %s, with %s", ck_dry_run() ? "Would run" : "Running", left,
                ck_plural(left), where, options->tensile ?: options->image);
}

/* Finds out what earlier starts of the tuning have really finished. */
static bool take_stock(CkTuningSetup *setup, const CkTuningOptions *options,
                       CkTuningProgress *progress, GError **error)
{
    const CkTuning *tuning = setup->tuning;
    if (setup->before && !ck_control_check_no_jobs(setup->before, NULL, error))
        return false;
    if (!ck_tuning_setup_claim(setup, error) || !ck_control_check_no_jobs(tuning, options, error))
        return false;
    if (!ck_tuning_progress_read(progress, error))
        return false;
    for (guint task = 0; task < tuning->tasks->len; task++) {
        CkTaskRecord *record = &progress->tasks[task];
        if (record->state == CK_TASK_DONE && !ck_outcome_check_again(tuning, task, record, error))
            return false;
    }
    if (!options->slurm && !ck_local_settle(progress, error))
        return false;
    return ck_tuner_check_same(progress, options, error);
}

/* Until every check has passed, a new tuning writes nothing, and a copy is not saved as its own. */
static bool prepare(CkTuningSetup *setup, CkTuningOptions *options, CkTuningProgress *progress,
                    CkLocalSlots **slots, GError **error)
{
    if (!ck_tuning_image_resolve(options, error))
        return false;
    ck_tuner_identify(options);
    if (setup->resumed && !take_stock(setup, options, progress, error))
        return false;
    const bool has_work =
        ck_tuning_progress_count(progress, CK_TASK_DONE) < setup->tuning->tasks->len;
    if (has_work && !ck_launch_check_paths(setup->tuning, options, error))
        return false;
    if (!options->slurm) {
        *slots =
            ck_local_slots_new(options, has_work ? ck_gpu_model_in_use(progress) : NULL, error);
        if (!*slots)
            return false;
    }
    if (!(setup->resumed ? ck_tuning_refresh(setup->tuning, error)
                         : ck_tuning_setup_claim(setup, error)))
        return false;
    return ck_tuning_image_stage(setup->tuning, options, error) &&
           ck_control_take_over(progress, options, error);
}

bool ck_tuning_drive(CkTuningSetup *setup, CkTuningOptions *options, CkTuningProgress *progress,
                     bool *detach, CkTuningProgressFunc show, GError **error)
{
    g_autoptr(CkLocalSlots) slots = NULL;
    if (!prepare(setup, options, progress, &slots, error))
        return false;
    announce(progress, options, setup->resumed, slots);
    if (options->slurm)
        return ck_cluster_drive(progress, options, detach, show, error);
    if (*detach && !ck_dry_run()) {
        bool is_child = false;
        if (!go_to_background(setup->tuning, &is_child, error))
            return false;
        if (!is_child)
            return true;
        *detach = false;
    }
    return ck_local_drive(progress, options, slots, show, error);
}

bool ck_tuning_take_up(const CkTuning *tuning, CkFd *lock, CkTuningOptions **options,
                       GError **error)
{
    if (!ck_tuning_lock(tuning, CONTINUATION_WAIT_SECONDS, lock, error) ||
        !ck_tuning_check_going(tuning, error))
        return false;
    *options = ck_tuning_options_load(tuning, error);
    if (!*options)
        return false;
    if (!(*options)->slurm || ck_tuning_marked(tuning, CK_MARK_MERGED))
        g_clear_pointer(options, ck_tuning_options_free);
    return true;
}
