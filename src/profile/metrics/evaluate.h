/* Works out formulas over some of a profile's dispatches. `rows` is of guint. Arithmetic is that of
 * doubles, with NAN for no value; what sums up dispatches skips those that have none. A formula
 * that reads a counter which was not recorded has no value at all. */
#pragma once

#include "profile/metrics/formula.h"
#include "profile/read/dispatches.h"

/* A formula that leaves a value for each dispatch gives their mean. */
double ck_evaluate(const CkFormula *formula, const CkDispatches *dispatches, const GArray *rows);

enum {
    CK_SPREAD_VALUES = 5,
};

/* The minimum, the three quartiles and the maximum of the dispatches' values. */
void ck_evaluate_spread(const CkFormula *formula, const CkDispatches *dispatches,
                        const GArray *rows, double spread[CK_SPREAD_VALUES]);
