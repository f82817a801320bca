/* Costs as JSON, which is also the form in which a baseline is kept. */
#pragma once

#include "compile_time/costs.h"
#include "format/json.h"

/* Every ranking whole and in `order`, except that single instantiations stop at `instantiations`.
 */
CkJson *ck_costs_to_json(const CkCosts *costs, CkRankOrder order, guint instantiations);

/* Adds to `parent` the baseline's totals and what has changed since, in one pass or both. */
void ck_costs_add_changes(CkJson *parent, const CkCosts *before, const CkCosts *after, CkPass pass);

/* Reads back what ck_costs_to_json made, without the single instantiations. */
CkCosts *ck_costs_load(const char *path, GError **error);
