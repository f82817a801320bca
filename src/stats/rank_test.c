#include "stats/rank_test.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>

/* Each side of a 99% interval, and the normal quantile that goes with it. */
#define TAIL 0.005
#define TAIL_DEVIATIONS 2.5758293035489

enum {
    MOST_EXACT_PAIRS = 400, /* up to here, a double counts the orderings exactly */
};

typedef struct {
    const double *a, *b;
    size_t a_count, b_count;
} Pairs;

/* Counts the differences up to `limit`, and finds the largest of them and the next above. */
static uint64_t count_up_to(const Pairs *pairs, double limit, double *largest, double *next)
{
    uint64_t count = 0;
    *largest = -INFINITY;
    *next = INFINITY;
    for (size_t i = 0, j = 0; i < pairs->a_count; i++) {
        while (j < pairs->b_count && pairs->b[j] - pairs->a[i] <= limit)
            j++;
        count += j;
        if (j > 0)
            *largest = MAX(*largest, pairs->b[j - 1] - pairs->a[i]);
        if (j < pairs->b_count)
            *next = MIN(*next, pairs->b[j] - pairs->a[i]);
    }
    return count;
}

/* The difference at `rank`, from 0, by bisection: there can be too many to list. */
static double difference_at(const Pairs *pairs, uint64_t rank)
{
    double low = pairs->b[0] - pairs->a[pairs->a_count - 1];
    double high = pairs->b[pairs->b_count - 1] - pairs->a[0];
    while (low < high) {
        const double middle = low + (high - low) / 2;
        double largest = 0;
        double next = 0;
        if (count_up_to(pairs, middle < high ? middle : low, &largest, &next) > rank)
            high = largest;
        else
            low = next;
    }
    return low;
}

/* The chances of U are the coefficients of the Gaussian binomial, over their sum. */
static uint64_t exact_cut(size_t fewer, size_t more, double *confidence)
{
    const size_t top = fewer * more;
    double ways[MOST_EXACT_PAIRS + 1] = {1};
    double all = 1;
    for (size_t i = 1; i <= fewer; i++) {
        for (size_t u = top; u >= more + i; u--)
            ways[u] -= ways[u - more - i];
        for (size_t u = i; u <= top; u++)
            ways[u] += ways[u - i];
        all = all * (double)(more + i) / (double)i;
    }
    size_t cut = 0;
    double tail = ways[0];
    while (cut < top && (tail + ways[cut + 1]) / all <= TAIL)
        tail += ways[++cut];
    *confidence = 1 - 2 * tail / all;
    return cut;
}

/* How many differences the interval leaves out at each end. */
static uint64_t find_cut(size_t n, size_t m, double *confidence)
{
    if ((uint64_t)n * m <= MOST_EXACT_PAIRS)
        return exact_cut(MIN(n, m), MAX(n, m), confidence);
    const double pairs = (double)n * (double)m;
    const double deviation = sqrt(pairs * (double)(n + m + 1) / 12);
    *confidence = 1 - 2 * TAIL;
    return (uint64_t)fmax(pairs / 2 - TAIL_DEVIATIONS * deviation - 0.5, 0);
}

CkShift ck_rank_shift(const double *a, size_t a_count, const double *b, size_t b_count)
{
    CkShift shift = {NAN, NAN, NAN, NAN};
    if (a_count == 0 || b_count == 0)
        return shift;
    const Pairs pairs = {a, b, a_count, b_count};
    const uint64_t last = (uint64_t)a_count * b_count - 1;
    const uint64_t cut = find_cut(a_count, b_count, &shift.confidence);
    shift.estimate = (difference_at(&pairs, last / 2) + difference_at(&pairs, last - last / 2)) / 2;
    shift.low = difference_at(&pairs, cut);
    shift.high = difference_at(&pairs, last - cut);
    return shift;
}
