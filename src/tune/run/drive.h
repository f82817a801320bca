/* Starts, resumes and carries on a tuning, here or on Slurm. */
#pragma once

#include "tune/run/options.h"
#include "tune/run/progress.h"
#include "tune/run/setup.h"

/* Checks the options, claims the folder and runs its tasks until each is done or out of retries.
 * With `*detach` it returns once the tuning can go on alone, and clears `*detach` in the process
 * that sees the end instead. */
bool ck_tuning_drive(CkTuningSetup *setup, CkTuningOptions *options, CkTuningProgress *progress,
                     bool *detach, CkTuningProgressFunc show, GError **error);

/* For the Slurm job that carries on a detached tuning. Takes its lock and loads its options, which
 * stay NULL when nothing is left for such a job to do. */
bool ck_tuning_take_up(const CkTuning *tuning, CkFd *lock, CkTuningOptions **options,
                       GError **error);
