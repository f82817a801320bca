/* Where all the tasks of a run stand. */
#pragma once

#include "tune/run/task_record.h"

typedef struct {
    const CkTuneRun *run;
    CkTaskRecord *tasks; /* one for each task */
    char *queue_reason;  /* why Slurm holds the queued ones back; may be NULL */
} CkRunProgress;

/* Every task waiting. */
CkRunProgress *ck_run_progress_new(const CkTuneRun *run);
/* Reads the records of the tasks that are not done yet. */
bool ck_run_progress_read(CkRunProgress *progress, GError **error);
void ck_run_progress_free(CkRunProgress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkRunProgress, ck_run_progress_free)

guint ck_run_progress_count(const CkRunProgress *progress, CkTaskState state);
/* From the finished tasks' time for their cost. NAN until one has finished, or when none runs. */
double ck_run_progress_seconds_left(const CkRunProgress *progress);
/* How long a running task has run, or else how long its last attempt took. */
double ck_run_progress_task_seconds(const CkRunProgress *progress, guint task);

/* Warns that the task failed on try `tries` of `limit`. */
void ck_run_progress_warn(const CkRunProgress *progress, guint task, unsigned tries, int64_t limit);

typedef void (*CkRunProgressFunc)(const CkRunProgress *progress);
