/* What the speeds in a size table can tell. */
#pragma once

#include <stdbool.h>

/* False for what only a broken timer gives. 0 is possible: it stands for "not recorded". */
bool ck_speed_is_possible(double speed);

/* How much faster `after` is. NAN when the two cannot be compared: one is 0 or impossible, or they
 * are in different units. */
double ck_speed_gain_percent(double before, double after);
