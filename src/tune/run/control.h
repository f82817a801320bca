/* Looking at a tuning, and stopping it, from outside the ck that drives it. */
#pragma once

#include "tune/run/options.h"
#include "tune/run/progress.h"

typedef enum {
    CK_TUNING_RUNNING,
    CK_TUNING_DONE,
    CK_TUNING_FAILED, /* the tasks that are not done have failed, or sizes have no result */
    CK_TUNING_CANCELLED,
    CK_TUNING_STOPPED, /* nothing runs, and tasks or the merge are left to do */
} CkTuningState;

const char *ck_tuning_state_name(CkTuningState state);

typedef struct {
    CkTuningState state;
    bool attended; /* a ck or a continuation will retry and merge */
} CkTuningStatus;

/* Brings `progress` up to date, with at most one poll of the queue. Changes nothing. */
bool ck_control_look(CkTuningProgress *progress, const CkTuningOptions *options,
                     CkTuningStatus *status, GError **error);

/* Goes on looking until `status` is no longer that of a running tuning. */
bool ck_control_watch(CkTuningProgress *progress, const CkTuningOptions *options,
                      CkTuningStatus *status, CkTuningProgressFunc show, GError **error);

/* Stops the tuning's ck, jobs and containers, and waits until they are gone. Finished tasks stay.
 */
bool ck_control_cancel(const CkTuning *tuning, const CkTuningOptions *options, GError **error);

/* Fails when the tuning has Slurm jobs that `options` would not follow; with NULL, any. */
bool ck_control_check_no_jobs(const CkTuning *tuning, const CkTuningOptions *options,
                              GError **error);

/* Readies a tuning whose lock the caller holds for new `options`, and stores them: retries count
 * afresh. */
bool ck_control_take_over(const CkTuningProgress *progress, CkTuningOptions *options,
                          GError **error);

/* Merges the finished tasks into Results/Final. Leaves `*summary` NULL when there is nothing to
 * merge, or when tasks or sizes are missing and the options do not allow that. */
bool ck_control_merge(const CkTuning *tuning, const CkTuningOptions *options,
                      CkMergeSummary **summary, GError **error);
