/* Keeps a tuning to one Tensile and one benchmark client. */
#pragma once

#include "tune/run/options.h"
#include "tune/run/progress.h"

/* Sets `tuner` in options that ck_tuning_image_resolve has passed. */
void ck_tuner_identify(CkTuningOptions *options);
/* For a task that is about to begin: a checkout or a file may have changed since. */
CkTunerIdentity ck_tuner_look_again(const CkTuningOptions *options);

/* For each tuner that a finished or running task has, in task order, a line such as
 * "image 0a1b2c3d4e5f (commit 6789abcdef01): 5 tasks". */
GPtrArray *ck_tuners_describe(const CkTuningProgress *progress);

/* Fails when the tasks that are left would not have the tuner of those that are kept. */
bool ck_tuner_check_same(const CkTuningProgress *progress, const CkTuningOptions *options,
                         GError **error);
