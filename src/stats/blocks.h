/* How far the mean of one series lies above another's, when neighbouring values depend on each
 * other: the t interval of the means of a few long blocks, which are nearly independent. */
#pragma once

#include "stats/rank_test.h"

/* Both hold logarithms, in the order in which they were taken, and at least two each. The result is
 * the logarithm of the ratio of their plain means. */
CkShift ck_block_shift(const double *a, size_t a_count, const double *b, size_t b_count);
