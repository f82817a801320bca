#include "stats/summary.h"

#include <glib.h>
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

/* The value at `rank` in sorted order, by Hoare's selection, which takes linear time. */
static double select_rank(double *values, int count, int rank)
{
    for (int first = 0, last = count - 1; first < last;) {
        const double pivot = values[g_random_int_range(first, last + 1)];
        int left = first;
        int right = last;
        while (left <= right) {
            if (values[left] < pivot) {
                left++;
            } else if (values[right] > pivot) {
                right--;
            } else {
                const double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        first = right < rank ? left : first;
        last = rank < left ? right : last;
    }
    return values[rank];
}

double ck_median(double *values, size_t count)
{
    if (count == 0)
        return NAN;
    const int length = (int)count;
    const double middle[] = {select_rank(values, length, (length - 1) / 2),
                             select_rank(values, length, length / 2)};
    return ck_quantile(middle, 2, 0.5);
}
