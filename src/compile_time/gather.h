/* Reads many traces in parallel and adds them up. */
#pragma once

#include "compile_time/costs.h"
#include "compile_time/files.h"

/* The costs of one pass, or of both, in `files` (CkTimeTraceFile), with headers named from `root`,
 * which may be NULL. A file that cannot be read gets its `error` set and a warning, unless it is no
 * trace and was not expected to be one. Fails when none is left, naming the files as `where`. */
CkCosts *ck_costs_gather(const char *root, GPtrArray *files, CkPass pass, const char *where,
                         GError **error);
