/* Names for a project's own headers that hold wherever its checkout lies. */
#pragma once

#include "compile_time/costs.h"

/* Renames the headers below `root` (absolute) to their paths from there. */
void ck_costs_name_headers_from(CkCosts *costs, const char *root);
