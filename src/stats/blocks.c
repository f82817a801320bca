#include "stats/blocks.h"

#include "stats/summary.h"

#include <glib.h>
#include <math.h>

#define CONFIDENCE 0.99

enum {
    BLOCKS = 5,
};

/* Student's t for that confidence, by degrees of freedom. */
static const double critical_values[2 * BLOCKS - 1] = {
    [2] = 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355,
};

typedef struct {
    double mean;
    double variance; /* of that mean */
    size_t count;
} Blocks;

static double log_of_mean(const double *logs, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += exp(logs[i]);
    return log(sum / (double)count);
}

static Blocks summarise(const double *logs, size_t count)
{
    const size_t blocks = MIN(count, BLOCKS);
    double means[BLOCKS];
    for (size_t i = 0; i < blocks; i++) {
        const size_t start = i * count / blocks;
        means[i] = log_of_mean(logs + start, (i + 1) * count / blocks - start);
    }
    const double deviation = ck_standard_deviation(means, blocks);
    return (Blocks){ck_sum(means, blocks) / (double)blocks, deviation * deviation / (double)blocks,
                    blocks};
}

CkShift ck_block_shift(const double *a, size_t a_count, const double *b, size_t b_count)
{
    const Blocks first = summarise(a, a_count);
    const Blocks second = summarise(b, b_count);
    const double estimate = second.mean - first.mean;
    const size_t freedom = first.count + second.count - 2;
    g_assert(freedom >= 2 && freedom < G_N_ELEMENTS(critical_values));
    const double radius = critical_values[freedom] * sqrt(first.variance + second.variance);
    return (CkShift){estimate, estimate - radius, estimate + radius, CONFIDENCE};
}
