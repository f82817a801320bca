#include "stats/sequential.h"

#include <math.h>

/* The prior's precision. It makes the interval narrowest at some tens of values or fewer. */
#define PRECISION 0.1

/* The means that are left out are those against which the Bayes factor has reached 1 / risk. */
double ck_sequential_radius(size_t count, double deviation, double risk)
{
    if (count < 2)
        return INFINITY;
    const double n = (double)count;
    const double weight = n + PRECISION;
    const double ratio = pow(sqrt(weight / PRECISION) / risk, 2 / n);
    const double room = weight - ratio * PRECISION;
    if (room <= 0)
        return INFINITY;
    return deviation * sqrt((n - 1) / n * weight * (ratio - 1) / room);
}
