/* What `ck build-analysis` prints with --json. compile_time/baseline.c reads it back. */
#pragma once

#include "cli/costs_view.h"

/* Every ranking is whole, except that of single instantiations. */
void ck_json_print_costs(const CkCostsView *view);
