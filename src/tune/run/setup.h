/* From a config and a folder to a run, new or resumed. */
#pragma once

#include "tune/run/folder.h"
#include "tune/split/split.h"

typedef struct {
    CkTuneRun *run;
    bool resumed;
    CkSplitPlan *plan; /* NULL when every task's file is in place */
    char *config_path;
    CkFd lock;
} CkRunSetup;

/* Checks the config, and that the folder is free or holds a run of this same config. Writes
 * nothing. */
CkRunSetup *ck_run_setup_new(const char *config_path, const char *dir, const CkSplitOptions *split,
                             GError **error);
/* Takes the run's lock, which lasts as long as `setup`, and writes what the folder lacks. */
bool ck_run_setup_claim(CkRunSetup *setup, GError **error);
void ck_run_setup_free(CkRunSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkRunSetup, ck_run_setup_free)
