/* Reads one time trace of clang, lld or nvcc. Different files may be read by different threads at
 * once. */
#pragma once

#include "base/error.h"
#include "compile_time/costs.h"

#define CK_TIME_TRACE_MAX_EVENTS 50000000
#define CK_TIME_TRACE_MAX_THREADS 1024

/* The trace's costs, with `name` as their one file. Sound JSON that is not a compiler's trace
 * gives CK_ERROR_NOT_FOUND, as a missing file does. */
CkCosts *ck_time_trace_read(const char *path, const char *name, GError **error);
