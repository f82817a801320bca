/* Reads many traces in parallel and adds them up. */
#pragma once

#include "compile_time/costs.h"
#include "compile_time/files.h"

/* The costs of one pass, or of both, in `files` (CkTimeTraceFile). A file that cannot be read adds
 * nothing and gets its `error` set, unless it is no trace and was not expected to be one. */
CkCosts *ck_costs_of_traces(GPtrArray *files, CkPass pass);

/* The same, with headers named from `root`, which may be NULL. Warns of each file that it leaves
 * out, and fails when none is left; `where` names the files in that error. */
CkCosts *ck_costs_gather(const char *root, GPtrArray *files, CkPass pass, const char *where,
                         GError **error);
