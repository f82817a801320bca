/* The Slurm jobs of a tuning: arrays of tasks, and the continuation that carries on a detached
 * tuning. */
#pragma once

#include "slurm/queue.h"
#include "tune/run/options.h"

/* Writes the job script, and copies ck to where the nodes can run it. Sets `program`. */
bool ck_tuning_slurm_prepare(const CkTuning *tuning, CkTuningOptions *options, GError **error);

/* ck_slurm_could_run, for a task that stays off the nodes in `avoided`. */
bool ck_tuning_slurm_can_avoid(const CkTuning *tuning, const CkTuningOptions *options,
                               const char *avoided, bool *can, GError **error);

/* Settles a job that is CK_SLURM_IN_DOUBT. Fails as ck_slurm_could_run does. */
bool ck_tuning_slurm_may_start(const CkTuning *tuning, const CkTuningOptions *options,
                               const CkSlurmJob *job, bool *may, GError **error);

/* Each returns the job's id, and fails as ck_slurm_submit does. */
/* With a throttle, the array starts only after `earlier` (ids, or NULL), so that the limit is the
 * run's. It stays off the nodes in `avoided`. */
char *ck_tuning_slurm_submit_array(const CkTuning *tuning, const CkTuningOptions *options,
                                   unsigned batch, guint count, const GPtrArray *earlier,
                                   const char *avoided, GError **error);
/* It is held, for ck_slurm_release. */
char *ck_tuning_slurm_submit_continuation(const CkTuning *tuning, const CkTuningOptions *options,
                                          GError **error);
