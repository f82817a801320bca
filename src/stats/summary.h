/* Figures that sum up a list of numbers. Each is NAN for an empty list. */
#pragma once

#include <stddef.h>

/* Moves the values that are not NAN to the front, and returns their count. */
size_t ck_drop_nan(double *values, size_t count);
/* The values hold no NAN, here and below. */
void ck_sort_numbers(double *values, size_t count);

double ck_sum(const double *values, size_t count);
/* Of a sample, so NAN for one value. */
double ck_standard_deviation(const double *values, size_t count);
/* Interpolates linearly; `share` runs from 0 to 1. */
double ck_quantile(const double *sorted, size_t count, double share);
/* Sorts the values. */
double ck_median(double *values, size_t count);
