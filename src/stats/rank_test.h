/* How far one sample lies above another: the Hodges-Lehmann estimate, with the interval of the
 * Mann-Whitney test. Neither assumes a distribution, and outliers hardly move them. */
#pragma once

#include <stddef.h>

typedef struct {
    double estimate; /* the median of all differences b - a */
    double low, high;
    double confidence; /* at least 0.99, unless the samples are too small for that */
} CkShift;

/* Both are sorted and finite. Everything is NAN when one is empty. */
CkShift ck_rank_shift(const double *a, size_t a_count, const double *b, size_t b_count);
