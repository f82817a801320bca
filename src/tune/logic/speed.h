/* What the speeds in a size table can tell. */
#pragma once

#include "format/yaml.h"

/* False for what only a broken timer gives. 0 is possible: it stands for "not recorded". */
bool ck_speed_is_possible(double speed);

/* Whether two recorded speeds for `size` are too far apart to be in one unit. */
bool ck_speeds_differ_in_unit(const CkYaml *size, double first, double second);

/* How much faster `after` is. NAN when the two cannot be compared: one is 0 or impossible, or they
 * are in different units. */
double ck_speed_gain_percent(const CkYaml *size, double before, double after);
