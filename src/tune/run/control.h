/* Looking at a run, and stopping it, from outside the ck that drives it. */
#pragma once

#include "tune/run/options.h"
#include "tune/run/progress.h"

typedef enum {
    CK_RUN_RUNNING,
    CK_RUN_DONE,
    CK_RUN_FAILED, /* the tasks that are not done have failed */
    CK_RUN_CANCELLED,
    CK_RUN_STOPPED, /* nothing runs, and tasks or the merge are left to do */
} CkRunState;

typedef struct {
    CkRunState state;
    bool attended; /* a ck or a follower will retry and merge */
} CkRunStanding;

/* Brings `progress` up to date, with at most one poll of Slurm. Changes nothing. */
bool ck_control_look(CkRunProgress *progress, const CkRunOptions *options, CkRunStanding *standing,
                     GError **error);

/* Stops the run's ck, jobs and containers, and waits until they are gone. Finished tasks stay. */
bool ck_control_cancel(const CkTuneRun *run, const CkRunOptions *options, GError **error);

/* Readies a run whose lock the caller holds for new `options`, and stores them: retries count
 * afresh. Fails when tasks would run here while the run still has Slurm jobs. */
bool ck_control_take_over(const CkTuneRun *run, CkRunOptions *options, GError **error);

/* Merges the finished tasks into Results/Final. Leaves `*summary` NULL when there is nothing to
 * merge, or when tasks are missing and the options do not allow that. */
bool ck_control_merge(const CkTuneRun *run, const CkRunOptions *options, CkMergeSummary **summary,
                      GError **error);
