#include "tune/logic/speed.h"

#include <math.h>

/* 100 PFLOPS, several times what any GPU reaches in its narrowest type. */
#define MOST_GFLOPS 1e8
/* Files made with a wrong peak have percentages above 100. */
#define MOST_PERCENT 300
/* Multiply-adds that no tuned kernel does at under 100 GFLOPS, unless a matrix is narrow. */
#define LARGE_PROBLEM (512.0 * 512 * 512)

enum {
    GEMM_INDICES = 4,
    BATCH_INDEX = 2,
    NARROWEST_LARGE = 64,
};

bool ck_speed_is_possible(double speed)
{
    return speed >= 0 && speed <= MOST_GFLOPS;
}

static bool is_recorded(double speed)
{
    return speed > 0 && ck_speed_is_possible(speed);
}

static bool is_large(const CkYaml *size)
{
    double product = 1;
    for (size_t i = 0; i < GEMM_INDICES; i++) {
        const double length = ck_yaml_double(ck_yaml_at(size, i), NULL, 1);
        if (i != BATCH_INDEX && length < NARROWEST_LARGE)
            return false;
        product *= length;
    }
    return product >= LARGE_PROBLEM;
}

bool ck_speeds_are_mostly_gflops(const CkLogic *logic)
{
    int lead = 0;
    for (guint i = 0; i < logic->rows->len; i++) {
        const CkYaml *stored = g_array_index(logic->rows, CkLogicRow, i).speed;
        const double speed = ck_yaml_double(stored, NULL, 0);
        if (is_recorded(speed))
            lead += speed > MOST_PERCENT ? 1 : -1;
    }
    return lead > 0;
}

/* Nothing marks the files that hold percent of peak, or GFLOPS per MHz, in place of GFLOPS. The
 * units are mostly further apart than tuning gains. */
bool ck_speeds_differ_in_unit(const CkYaml *size, double first, double second, bool among_gflops)
{
    if (!is_recorded(first) || !is_recorded(second))
        return false;
    const double low = fmin(first, second);
    const double high = fmax(first, second);
    const bool may_be_percent = low <= MOST_PERCENT && !(among_gflops && low == first);
    if (low < 100 && high > MOST_PERCENT && is_large(size))
        return true;
    return high / low >= (may_be_percent ? 20 : 100);
}

double ck_speed_gain_percent(const CkYaml *size, double before, double after, bool among_gflops)
{
    if (!is_recorded(before) || !is_recorded(after))
        return NAN;
    return ck_speeds_differ_in_unit(size, before, after, among_gflops) ? NAN
                                                                       : 100 * (after / before - 1);
}
