/* What the speeds in a size table can tell. */
#pragma once

#include "tune/logic/logic.h"

/* False for what only a broken timer gives. 0 is possible: it stands for "not recorded". */
bool ck_speed_is_possible(double speed);

/* Whether most of the file's speeds are too high to be percentages. */
bool ck_speeds_are_mostly_gflops(const CkLogic *logic);

/* Whether two recorded speeds for `size` are too far apart to be in one unit. `among_gflops`
 * says that the first is from such a file, where a low speed is likely that of a slow kernel. */
bool ck_speeds_differ_in_unit(const CkYaml *size, double first, double second, bool among_gflops);

/* How much faster `after` is. NAN when the two cannot be compared: one is 0 or impossible, or they
 * are in different units. */
double ck_speed_gain_percent(const CkYaml *size, double before, double after, bool among_gflops);
