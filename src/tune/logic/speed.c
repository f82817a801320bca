#include "tune/logic/speed.h"

#include <math.h>

/* 100 PFLOPS, several times what any GPU reaches in its narrowest type. */
#define MOST_GFLOPS 1e8

bool ck_speed_is_possible(double speed)
{
    return speed >= 0 && speed <= MOST_GFLOPS;
}

/* Nothing marks the files that hold percent of peak in place of GFLOPS. The two are a hundredth of
 * the peak apart, which is far more than tuning gains. A wrong peak gives percentages above 100. */
static bool differ_in_unit(double low, double high)
{
    return high / low >= (low <= 100 ? 20 : 100);
}

double ck_speed_gain_percent(double before, double after)
{
    if (!ck_speed_is_possible(before) || !ck_speed_is_possible(after) || before == 0 || after == 0)
        return NAN;
    return differ_in_unit(fmin(before, after), fmax(before, after)) ? NAN
                                                                    : 100 * (after / before - 1);
}
