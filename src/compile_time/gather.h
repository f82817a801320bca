/* Reads many traces in parallel and adds them up. */
#pragma once

#include "compile_time/costs.h"
#include "compile_time/files.h"

/* The costs of one pass, or of both, in `files` (CkTraceFile). A file that cannot be read adds
 * nothing and gets its `error` set, unless it is no trace and was not expected to be one. */
CkCosts *ck_trace_analyse(GPtrArray *files, CkPass pass);
