/* From a case's printed figures to its times. */
#pragma once

#include "bench/cases.h"

/* Positive and finite. */
bool ck_figure_has_time(const CkFigure *figure);

/* Fills the case's `times`; a side with a figure that is no time gets none. Returns how far
 * rounding can have moved the logarithm of the ratio between the sides. */
double ck_case_work_out_times(CkCase *item);
