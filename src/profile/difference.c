#include "profile/difference.h"

#include <math.h>

bool ck_comparison_has_trace(const CkComparison *comparison)
{
    return comparison->sides[0]->workload->trace || comparison->sides[1]->workload->trace;
}

double ck_kernel_pair_total(const CkKernelPair *pair, int side)
{
    return pair->kernels[side] ? pair->kernels[side]->total : 0;
}

double ck_kernel_pair_difference(const CkKernelPair *pair)
{
    return ck_kernel_pair_total(pair, 1) - ck_kernel_pair_total(pair, 0);
}

double ck_comparison_total(const CkComparison *comparison, int side, guint first)
{
    double sum = 0;
    bool lacks_times = false;
    for (guint i = first; i < comparison->pairs->len; i++) {
        const double total =
            ck_kernel_pair_total(&g_array_index(comparison->pairs, CkKernelPair, i), side);
        lacks_times |= isnan(total);
        sum += isnan(total) ? 0 : total;
    }
    return lacks_times && sum == 0 ? NAN : sum;
}

static int largest_first(const void *left, const void *right)
{
    const double a = fmax(fabs(ck_kernel_pair_difference(left)), -1);
    const double b = fmax(fabs(ck_kernel_pair_difference(right)), -1);
    return (a < b) - (a > b);
}

void ck_kernel_pairs_sort_by_difference(GArray *pairs)
{
    g_array_sort(pairs, largest_first);
    for (guint i = 0; i < pairs->len; i++)
        g_array_index(pairs, CkKernelPair, i).position = i;
}
