#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

size_t ck_drop_nan(double *values, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            values[kept++] = values[i];
    return kept;
}

static int by_value(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

void ck_sort_numbers(double *values, size_t count)
{
    if (count > 1)
        qsort(values, count, sizeof *values, by_value);
}

double ck_sum(const double *values, size_t count)
{
    double sum = count ? 0 : NAN;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

double ck_standard_deviation(const double *values, size_t count)
{
    if (count < 2)
        return NAN;
    const double mean = ck_sum(values, count) / (double)count;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return sqrt(squares / (double)(count - 1));
}

double ck_quantile(const double *sorted, size_t count, double share)
{
    if (count == 0 || !(share >= 0 && share <= 1))
        return NAN;
    const double position = (double)(count - 1) * share;
    const size_t below = (size_t)position;
    const double beyond = position - (double)below;
    if (beyond == 0 || sorted[below] == sorted[below + 1])
        return sorted[below];
    return sorted[below] + (sorted[below + 1] - sorted[below]) * beyond;
}

double ck_median(double *values, size_t count)
{
    ck_sort_numbers(values, count);
    return ck_quantile(values, count, 0.5);
}
