#include "cli/treemap.h"

#include "stats/summary.h"

#include <math.h>
#include <stdbool.h>

/* The worst ratio of sides in a strip of `count` tiles. `square` is the size that a square on the
 * strip's length would stand for. */
static double worst_shape(const double *sizes, size_t count, double square)
{
    const double total = ck_sum(sizes, count);
    const double ideal = total / square * total;
    return fmax(sizes[0] / ideal, ideal / sizes[count - 1]);
}

void ck_treemap_lay_out(CkRectangle area, const double *sizes, size_t count, CkRectangle *tiles)
{
    if (count == 0)
        return;
    const bool wide = area.width >= area.height;
    const double length = wide ? area.height : area.width;
    const double depth = wide ? area.width : area.height;
    const double total = ck_sum(sizes, count);
    const double square = total * length / depth;

    size_t taken = 1;
    while (taken < count &&
           worst_shape(sizes, taken + 1, square) <= worst_shape(sizes, taken, square))
        taken++;

    const double strip = ck_sum(sizes, taken);
    const double thickness = depth * (strip / total);
    double along = 0;
    for (size_t i = 0; i < taken; i++) {
        const double part = length * (sizes[i] / strip);
        tiles[i] = wide ? (CkRectangle){area.x, area.y + along, thickness, part}
                        : (CkRectangle){area.x + along, area.y, part, thickness};
        along += part;
    }
    const CkRectangle rest =
        wide ? (CkRectangle){area.x + thickness, area.y, depth - thickness, length}
             : (CkRectangle){area.x, area.y + thickness, length, depth - thickness};
    ck_treemap_lay_out(rest, sizes + taken, count - taken, tiles + taken);
}
