/* Where all the tasks of a tuning stand. */
#pragma once

#include "tune/run/task_record.h"

typedef struct {
    guint task;
    const char *size; /* borrowed from its record */
} CkMissingSize;

typedef struct {
    const CkTuning *tuning;
    CkTaskRecord *tasks;   /* one for each task */
    char *queue_reason;    /* why the queued ones wait; may be NULL */
    char *hold_reason;     /* and the held ones */
    GArray *missing_sizes; /* of CkMissingSize, after ck_results_find_missing */
    guint shown_percent;   /* kept by whoever shows the progress */
} CkTuningProgress;

/* Every task waiting. */
CkTuningProgress *ck_tuning_progress_new(const CkTuning *tuning);
/* Reads the records of the tasks that are not done yet. */
bool ck_tuning_progress_read(CkTuningProgress *progress, GError **error);
void ck_tuning_progress_free(CkTuningProgress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTuningProgress, ck_tuning_progress_free)

guint ck_tuning_progress_count(const CkTuningProgress *progress, CkTaskState state);
/* From the finished tasks' time for their cost. NAN until one has finished, or when none runs. */
double ck_tuning_progress_seconds_left(const CkTuningProgress *progress);
/* How long a running task has run, or else how long its last attempt took. */
double ck_tuning_progress_task_seconds(const CkTuningProgress *progress, guint task);

/* Warns that the task failed on try `tries` of `limit`, unless it was never started. */
void ck_tuning_progress_warn(const CkTuningProgress *progress, guint task, unsigned tries,
                             int64_t limit);

typedef void (*CkTuningProgressFunc)(CkTuningProgress *progress);
