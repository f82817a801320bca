/* Where two profiles differ in total time, which is what a trace of a whole program asks. */
#pragma once

#include "profile/comparison.h"

bool ck_comparison_has_trace(const CkComparison *comparison);

/* In ns. 0 for a side that lacks the kernel, and NAN for one that has no times. */
double ck_kernel_pair_total(const CkKernelPair *pair, int side);
double ck_kernel_pair_difference(const CkKernelPair *pair);
/* Of the pairs from `first` on that have times; NAN if some lack them and none has any. */
double ck_comparison_total(const CkComparison *comparison, int side, guint first);

/* Puts the largest differences first, whichever way they go, and numbers the pairs again. */
void ck_kernel_pairs_sort_by_difference(GArray *pairs);
