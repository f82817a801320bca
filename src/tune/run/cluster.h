/* Runs tasks as Slurm job arrays. */
#pragma once

#include "tune/run/options.h"
#include "tune/run/progress.h"

/* Submits, polls and resubmits until every task is done or out of retries. The caller holds the
 * run's lock. Jobs from an earlier ck are waited for, and all jobs outlive this one.
 *
 * If `*detach` is set, it returns as soon as a continuation stands in the queue behind the tasks,
 * and clears `*detach` when the tuning has ended instead. --dry-run prints the first submissions.
 */
bool ck_cluster_drive(CkTuningProgress *progress, const CkTuningOptions *options, bool *detach,
                      CkTuningProgressFunc show, GError **error);

/* The time until the next poll: as the options say, or longer the longer ck has been watching.
 * `since` is a monotonic time. */
gint64 ck_cluster_poll_interval(const CkTuningOptions *options, gint64 since);
