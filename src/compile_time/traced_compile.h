/* One compile with -ftime-trace, keeping the trace of every pass. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The hidden command that does this. */
#define CK_TRACED_COMPILE_COMMAND "trace-compile"

/* An object's traces are in a folder named after it. The host's appears last, on success. */
#define CK_TRACES_SUFFIX ".traces"
#define CK_HOST_TRACE "host.json"

/* Runs `command` (strings), and fails with its status. */
bool ck_traced_compile(const GPtrArray *command, int64_t clang_version, int64_t granularity_us,
                       GError **error);
