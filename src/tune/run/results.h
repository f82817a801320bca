/* What the finished tasks of a tuning add up to. */
#pragma once

#include "tune/run/progress.h"

/* Sets the `missing_sizes` of `progress`: those that no finished task of their problem type has a
 * result for. It may read every result, and find that a task has failed after all. */
bool ck_results_find_missing(CkTuningProgress *progress, GError **error);

/* Appends the paths of the finished tasks' logic files to `files`, in task order; the names of all
 * other tasks to `missing_tasks`; and the sizes with no result to `missing_sizes`. All own their
 * strings. Fails when the tasks' speeds cannot be compared. */
bool ck_tuning_results(const CkTuning *tuning, GPtrArray *files, GPtrArray *missing_tasks,
                       GPtrArray *missing_sizes, GError **error);
