/* Tuning runs as inputs of a merge: those of ck, and those of Tensile's own cluster driver. */
#pragma once

#include "base/error.h"

/* Appends `input` to `inputs`; or, when it is a run's folder or the Results in one, the results of
 * its finished tasks, with the other tasks' names going to `missing`. Both own their strings. */
bool ck_merge_expand_run(const char *input, GPtrArray *inputs, GPtrArray *missing, GError **error);
