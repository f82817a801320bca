/* One attempt at one task, on the machine that has its GPU. */
#pragma once

#include "tune/run/options.h"
#include "tune/run/task_record.h"

/* What others are told of the holder of a GPU. */
#define CK_TUNE_GPU_PURPOSE "tune run"

/* Runs the tuner on the first visible GPU and leaves the outcome in the task's record and in
 * `record`. A task that is done, or was given up, is left alone. False only when nothing could be
 * recorded. */
bool ck_attempt_run(const CkTuning *tuning, const CkTuningOptions *options, guint task,
                    unsigned batch, CkTaskRecord *record, GError **error);

/* Waits, for a short while at most, until no attempt at the task is alive. */
void ck_attempt_await(const CkTuning *tuning, guint task);
