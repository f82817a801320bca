/* Tuning runs as inputs of a merge: those of ck, and those of Tensile's own cluster driver. */
#pragma once

#include "tune/logic/merge.h"

/* ck_merge, where an input that is a tuning's folder, or the Results in one, stands for the results
 * of its finished tasks. Other tasks, and sizes with no result, fail it unless `partial`; the
 * tasks' names join `missing`. */
CkMergeSummary *ck_merge_with_tunings(const GPtrArray *inputs, const char *output,
                                      const CkMergeOptions *options, bool partial,
                                      GPtrArray *missing, GError **error);
