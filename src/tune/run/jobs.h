/* The Slurm jobs of a run: arrays of tasks, and the follower that carries on a detached run. */
#pragma once

#include "tune/run/options.h"

/* Writes the job script, and copies ck to where the nodes can run it. Sets `program`. */
bool ck_jobs_prepare(const CkTuneRun *run, CkRunOptions *options, GError **error);

/* ck_slurm_could_run, for a task that stays off the nodes in `avoided`. */
bool ck_jobs_can_avoid(const CkTuneRun *run, const CkRunOptions *options, const char *avoided,
                       bool *can, GError **error);

/* Each returns the job's id, and fails as ck_slurm_submit does. */
/* With a throttle, the array starts only after `earlier` (ids, or NULL), so that the limit is the
 * run's. It stays off the nodes in `avoided`. */
char *ck_jobs_submit_array(const CkTuneRun *run, const CkRunOptions *options, unsigned batch,
                           guint count, const GPtrArray *earlier, const char *avoided,
                           GError **error);
/* It is held, for ck_slurm_release. */
char *ck_jobs_submit_follower(const CkTuneRun *run, const CkRunOptions *options, GError **error);
