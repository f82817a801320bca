/* From a config and a folder to a tuning, new or resumed. */
#pragma once

#include "tune/run/folder.h"
#include "tune/split/split.h"

typedef struct {
    CkTuning *tuning;
    CkTuning *before; /* what it was, when this amends it */
    bool resumed;
    CkSplitPlan *plan; /* NULL when every task's file is in place */
    char *config_path;
    CkFd lock;
} CkTuningSetup;

/* Checks the config, and that the folder is free or holds a tuning of this same config; with
 * `may_amend`, of any. Writes nothing. */
CkTuningSetup *ck_tuning_setup_new(const char *config_path, const char *dir,
                                   const CkSplitOptions *split, bool may_amend, GError **error);
/* Takes the tuning's lock, which lasts as long as `setup`, and writes what the folder lacks. */
bool ck_tuning_setup_claim(CkTuningSetup *setup, GError **error);
void ck_tuning_setup_free(CkTuningSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTuningSetup, ck_tuning_setup_free)
