#include "tune/run/slurm_jobs.h"

#include "base/file.h"
#include "base/path.h"
#include "slurm/partitions.h"
#include "slurm/sbatch_options.h"
#include "slurm/submit.h"
#include "tune/run/batches.h"
#include "tune/run/launch.h"

#include <sys/stat.h>

/* Every name reaches it as an argument, so none needs quoting. */
static const char script[] = "#!/bin/sh\n"
                             "# Each job of this tuning run starts here, with its command.\n"
                             "exec \"$@\"\n";

static bool copy_self(const char *self, off_t size, const char *copy, GError **error)
{
    struct stat info;
    if (stat(copy, &info) == 0 && info.st_size == size)
        return true;
    return ck_file_copy(self, copy, error) && ck_file_sync(copy, error);
}

bool ck_tuning_slurm_prepare(const CkTuning *tuning, CkTuningOptions *options, GError **error)
{
    /* Each build of ck gets its own copy, since jobs may be running the one before. */
    g_autofree char *self = ck_self_path();
    struct stat info;
    if (stat(self, &info) != 0)
        return ck_fail_errno(error, "cannot read %s", self);
    g_autofree char *dir = ck_tuning_state_path(tuning, "bin/%jx-%jx", (uintmax_t)info.st_mtime,
                                                (uintmax_t)info.st_size);
    ck_tuning_option_take(&options->program, g_build_filename(dir, "ck", NULL));
    g_autofree char *logs = ck_tuning_path(tuning, "Logs/SLURM");
    g_autofree char *path = ck_tuning_path(tuning, CK_TUNE_JOB_SCRIPT);
    if (!ck_dir_make(logs, error) || !ck_dir_make(dir, error) ||
        !copy_self(self, info.st_size, options->program, error))
        return false;
    /* The user may have added to the script, as to load a module. */
    return !ck_tuning_file_is_lost(path) || ck_file_write(path, script, -1, error);
}

static void add_option(CkProc *sbatch, const char *name, const char *value)
{
    if (value)
        ck_proc_addf(sbatch, "--%s=%s", name, value);
}

/* The user's options come after the defaults, which they may change, and before what ck relies on.
 * ck retries by itself: a job that Slurm requeues waits for minutes. */
static CkProc *new_job(const CkTuning *tuning, const CkTuningOptions *options, unsigned batch,
                       bool gpu)
{
    CkProc *sbatch = ck_slurm_sbatch_new(options->cluster);
    ck_launch_unset_masks(sbatch);
    ck_proc_add(sbatch, "--nodes=1", "--ntasks=1", NULL);
    if (!g_getenv("SBATCH_REQUEUE"))
        ck_proc_add(sbatch, "--no-requeue", NULL);
    add_option(sbatch, "chdir", tuning->dir);
    add_option(sbatch, "partition", options->partition);
    add_option(sbatch, "account", options->account);
    add_option(sbatch, "time", options->time);
    if (batch && options->cpus)
        ck_proc_addf(sbatch, "--cpus-per-task=%" G_GINT64_FORMAT, options->cpus);
    ck_proc_add_all(sbatch, options->sbatch_args);
    /* A last option that lacks its value takes the next argument. */
    if (options->sbatch_args->len > 0)
        ck_proc_add(sbatch, "--parsable", NULL);
    g_autofree char *gres = gpu ? ck_sbatch_gres(options->sbatch_args, options->gres) : NULL;
    add_option(sbatch, "gres", gres);
    g_autofree char *name = ck_batch_job_name(tuning, batch);
    add_option(sbatch, "job-name", name);
    return sbatch;
}

static void add_command(CkProc *sbatch, const CkTuning *tuning, const CkTuningOptions *options)
{
    g_autofree char *path = ck_tuning_path(tuning, CK_TUNE_JOB_SCRIPT);
    ck_proc_add(sbatch, path, options->program, "tune-task", tuning->dir, NULL);
    add_option(sbatch, "run", ck_tuning_id(tuning));
}

bool ck_tuning_slurm_can_avoid(const CkTuning *tuning, const CkTuningOptions *options,
                               const char *avoided, bool *can, GError **error)
{
    g_autoptr(CkProc) sbatch = new_job(tuning, options, 1, true);
    ck_slurm_add_exclude(sbatch, options->sbatch_args, avoided);
    ck_proc_add(sbatch, "--test-only", NULL);
    add_command(sbatch, tuning, options);
    return ck_slurm_could_run(sbatch, can, error);
}

bool ck_tuning_slurm_may_start(const CkTuning *tuning, const CkTuningOptions *options,
                               const CkSlurmJob *job, bool *may, GError **error)
{
    g_autofree char *open = ck_slurm_open_partitions(options->cluster, job);
    *may = *open != '\0';
    if (!*may)
        return true;
    g_autoptr(CkProc) sbatch = new_job(tuning, options, 1, true);
    add_option(sbatch, "partition", open);
    ck_proc_add(sbatch, "--test-only", NULL);
    add_command(sbatch, tuning, options);
    return ck_slurm_could_run(sbatch, may, error);
}

char *ck_tuning_slurm_submit_array(const CkTuning *tuning, const CkTuningOptions *options,
                                   unsigned batch, guint count, const GPtrArray *earlier,
                                   const char *avoided, GError **error)
{
    g_autoptr(CkProc) sbatch = new_job(tuning, options, batch, true);
    ck_slurm_add_exclude(sbatch, options->sbatch_args, avoided);
    /* A lone task needs no array, and some sites allow none. */
    if (count > 1 && options->throttle)
        ck_proc_addf(sbatch, "--array=0-%u%%%" G_GINT64_FORMAT, count - 1, options->throttle);
    else if (count > 1)
        ck_proc_addf(sbatch, "--array=0-%u", count - 1);
    if (options->throttle && earlier && earlier->len > 0) {
        g_autofree char *dependency = ck_slurm_after_any(earlier);
        add_option(sbatch, "dependency", dependency);
    }
    if (!ck_sbatch_value(options->sbatch_args, CK_SBATCH_OUTPUT))
        ck_slurm_add_output(sbatch, tuning->dir,
                            count > 1 ? "Logs/SLURM/slurm-%A_%a.out" : "Logs/SLURM/slurm-%j_0.out");
    add_command(sbatch, tuning, options);
    ck_proc_addf(sbatch, "--batch=%u", batch);
    return ck_slurm_submit(sbatch, error);
}

static char *submit_continuation(const CkTuning *tuning, const CkTuningOptions *options, bool gpu,
                                 GError **error)
{
    g_autoptr(CkProc) sbatch = new_job(tuning, options, 0, gpu);
    ck_proc_add(sbatch, "--hold", "--open-mode=append", NULL);
    ck_slurm_add_output(sbatch, tuning->dir, CK_TUNE_DRIVER_LOG);
    add_command(sbatch, tuning, options);
    ck_proc_add(sbatch, "--follow", NULL);
    return ck_slurm_submit(sbatch, error);
}

char *ck_tuning_slurm_submit_continuation(const CkTuning *tuning, const CkTuningOptions *options,
                                          GError **error)
{
    g_autoptr(GError) refusal = NULL;
    char *id = submit_continuation(tuning, options, false, &refusal);
    if (id)
        return id;
    if (ck_slurm_did_not_answer(refusal)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    /* It needs no GPU, but some partitions admit no job without one. */
    return submit_continuation(tuning, options, true, error);
}
