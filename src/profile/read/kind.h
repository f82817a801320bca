/* Tells from its content which profiler wrote a file, plain or gzipped. */
#pragma once

#include "base/error.h"

/* Of several files from one run, the earlier kind tells more. */
typedef enum {
    CK_KIND_DATABASE, /* rocpd or nsys, or any other */
    CK_KIND_COUNTER_CSV,
    CK_KIND_DISPATCH_CSV,
    CK_KIND_ROCPROF_V1_CSV,
    CK_KIND_ROCPROFV3_JSON,
    CK_KIND_CHROME_JSON,
    CK_KIND_STATISTICS_CSV,
    CK_KIND_NCU_CSV,
    CK_KIND_NSYS_REPORT,
    CK_KIND_NCU_REPORT,
    CK_KIND_OTHER_JSON, /* whose start does not tell */
    CK_KIND_OTHER,
} CkProfileKind;

typedef struct {
    CkProfileKind kind;
    const char *seems; /* for CK_KIND_OTHER: what it is instead, or NULL */
} CkFileKind;

/* Unless `thorough`, it looks only at the start, and so misses a header below very long output. */
bool ck_profile_kind_of(const char *path, bool thorough, CkFileKind *kind, GError **error);

/* Fails, saying what the file `seems` to be and what is read. */
bool ck_profile_kind_refuse(const char *path, const char *seems, GError **error);
void ck_profile_kind_hint(GError **error);

/* A file's name or path less the endings that tell a run's files apart: "7" for "7_results.db". */
char *ck_profile_file_stem(const char *name);
