/* An interval for a mean that stays valid however often one looks, and whenever one stops: the
 * confidence sequence of the t-test (Lai, 1976), with a normal prior on the size of the effect. */
#pragma once

#include <stddef.h>

/* Half of its width after `count` values with this standard deviation. The chance that it ever
 * misses the mean is at most `risk`. INFINITY while the values are too few. */
double ck_sequential_radius(size_t count, double deviation, double risk);
