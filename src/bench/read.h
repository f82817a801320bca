/* Finding the times in a benchmark program's output. */
#pragma once

#include "base/error.h"
#include "bench/figure.h"

enum {
    CK_BENCH_MAX_OUTPUT_BYTES = 64 * 1024 * 1024, /* of one run */
    CK_BENCH_MAX_LINE_BYTES = 16 * 1024,          /* longer ones are read only as JSON */
    CK_BENCH_MAX_FIGURES = 100000,
};

typedef struct {
    GRegex *regex;
    double unit; /* for a time that none follows, in ns; may be NAN */
} CkTimePattern;

/* The group called "time", or else the first, is the time; one called "name" tells cases apart.
 * `unit` may be NULL. */
CkTimePattern *ck_time_pattern_new(const char *regex, const char *unit, GError **error);
void ck_time_pattern_free(CkTimePattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTimePattern, ck_time_pattern_free)

/* By `pattern` or, if that is NULL, in every format that ck knows. */
CkReading *ck_bench_read(const char *output, const CkTimePattern *pattern, GError **error);
