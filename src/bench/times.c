#include "bench/times.h"

#include <math.h>

/* In ns. A search that found no kernel prints the largest float as its best time. */
#define LONGEST_TIME 1e18

bool ck_figure_has_time(const CkFigure *figure)
{
    return figure->time.value > 0 && figure->time.value < LONGEST_TIME;
}

/* A time of "0.01 ms" says little, but the throughput beside it is the work over the exact time.
 * Returns that work; NAN unless one amount fits all runs, and the throughput is the more exact. */
static double find_work(const CkCase *item)
{
    if (item->names[CK_BEFORE] && g_strcmp0(item->names[CK_BEFORE], item->names[CK_AFTER]) != 0)
        return NAN;
    double least = 0;
    double most = INFINITY;
    for (int side = 0; side < 2; side++) {
        for (guint i = 0; i < item->figures[side]->len; i++) {
            const CkFigure *figure = &g_array_index(item->figures[side], CkFigure, i);
            const CkPrinted time = figure->time;
            const CkPrinted rate = figure->rate;
            if (!(rate.value > 0 && rate.rounding / rate.value < time.rounding / time.value))
                return NAN;
            least = fmax(least, (time.value - time.rounding) * (rate.value - rate.rounding));
            most = fmin(most, (time.value + time.rounding) * (rate.value + rate.rounding));
        }
    }
    return least <= most ? (least + most) / 2 : NAN;
}

double ck_case_work_out_times(CkCase *item)
{
    const double work = find_work(item);
    double rounding = 0;
    for (int side = 0; side < 2; side++) {
        /* The least, since a program may drop trailing zeros. */
        double finest = NAN;
        g_array_set_size(item->times[side], 0);
        for (guint i = 0; i < item->figures[side]->len; i++) {
            const CkFigure *figure = &g_array_index(item->figures[side], CkFigure, i);
            if (!ck_figure_has_time(figure)) {
                g_array_set_size(item->times[side], 0);
                break;
            }
            const CkPrinted used = isnan(work) ? figure->time : figure->rate;
            const double time = isnan(work) ? used.value : work / used.value;
            g_array_append_val(item->times[side], time);
            finest = fmin(finest, used.rounding / used.value);
        }
        rounding -= isnan(finest) ? 0 : log1p(-fmin(finest, 0.5));
    }
    return rounding;
}
