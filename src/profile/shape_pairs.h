/* One kernel's launches in two profiles, matched by shape. */
#pragma once

#include "profile/hot_kernels.h"
#include "stats/verdict.h"

typedef struct {
    const CkHotKernel *launches[2];
    CkJudgement judgement;
} CkShapePair;

/* Of CkShapePair, the longest total before first. Equal shapes pair. Tuning changes them, so where
 * both kernels have equally many but not the same, they pair in the order of their first launches.
 */
GArray *ck_shape_pairs_match(const CkHotKernel *before, const CkHotKernel *after);

/* Judges each pair, and returns the judgement of all of them together. */
CkJudgement ck_shape_pairs_judge(GArray *pairs, const CkDispatches *const dispatches[2],
                                 double threshold);

bool ck_shape_pair_is_alike(const CkShapePair *pair);
