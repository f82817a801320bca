/* Which Tensile a task ran. A name does not say: images are rebuilt, and source trees move on. */
#pragma once

#include "tune/run/options.h"
#include "tune/run/progress.h"

/* Sets `tuner` and `commit` in options that ck_tuning_image_resolve has passed. */
void ck_tuner_identify(CkTuningOptions *options);
/* The same for a task that is about to begin: a checkout or a file may have changed since. */
void ck_tuner_look_again(CkTuningOptions *options);

/* For each tuner that a finished or running task has, in task order, a line such as
 * "image 0a1b2c3d4e5f (commit 6789abcdef01): 5 tasks". */
GPtrArray *ck_tuners_describe(const CkTuningProgress *progress);

/* Warns when any of those is not the tuner of `options`. */
void ck_tuner_warn_of_change(const CkTuningProgress *progress, const CkTuningOptions *options);
