/* Runs tasks on this machine, one for each GPU at a time. */
#pragma once

#include "host/gpu.h"
#include "tune/run/options.h"
#include "tune/run/progress.h"

typedef struct {
    CkGpus *gpus;
    GPtrArray *slots; /* of borrowed CkGpu; on a machine with no GPU, of NULL */
    guint at_once;    /* how many of them may be in use */
} CkLocalSlots;

/* GPUs of one model: `model`, unless that is NULL. */
CkLocalSlots *ck_local_slots_new(const CkTuningOptions *options, const char *model, GError **error);
void ck_local_slots_free(CkLocalSlots *slots);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkLocalSlots, ck_local_slots_free)

/* Returns true once every task is done or out of retries. The caller holds the tuning's lock. When
 * ck is interrupted or the tuning cancelled, the tasks are stopped first. --dry-run prints each
 * task's command. */
bool ck_local_drive(CkTuningProgress *progress, const CkTuningOptions *options,
                    const CkLocalSlots *slots, CkTuningProgressFunc show, GError **error);

/* Before driving: the tasks of a ck that was killed may still be on their way out, and may even
 * have finished. Waits for them, and records each as done or failed. */
bool ck_local_settle(CkTuningProgress *progress, GError **error);
