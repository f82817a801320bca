/* The events of a file in Chrome's trace format, which clang, lld and nvcc write. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define CK_TIME_TRACE_MAX_VALUE_BYTES ((size_t)16 * 1024 * 1024)
/* Times lie below this, which leaves room for microseconds since 1970. */
#define CK_TIME_TRACE_TIME_LIMIT (INT64_C(1) << 52)

/* Strings are empty when absent. Numbers are negative when absent or out of range. */
typedef struct {
    char type; /* "ph" */
    GString *name;
    GString *detail;
    int64_t start;
    int64_t duration;
    int64_t process;
    int64_t thread;
} CkTimeTraceEvent;

typedef bool (*CkTimeTraceEventFunc)(const CkTimeTraceEvent *event, void *data, GError **error);

/* Streams a plain or gzipped file. JSON of any other shape has no events, and is no error. */
bool ck_time_trace_each_event(const char *path, CkTimeTraceEventFunc on_event, void *data,
                              GError **error);
