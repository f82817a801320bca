/* One compile by clang or nvcc, keeping the time trace of every pass. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The hidden command that does this. */
#define CK_TRACED_COMPILE_COMMAND "trace-compile"

/* An object's traces are in a folder named after it. */
#define CK_TRACES_SUFFIX ".traces"

/* In place of a version of clang. */
#define CK_TRACED_NVCC 0

/* The path of the trace that appears last in such a folder, and only on success. */
char *ck_traced_compile_last_trace(const char *folder);

/* Runs `command` (strings), and fails with its status. */
bool ck_traced_compile(const GPtrArray *command, int64_t clang_version, int64_t granularity_us,
                       GError **error);
