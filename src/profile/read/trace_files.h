/* Which files make up a recording that is no workload of rocprof-compute, and reading them. */
#pragma once

#include "profile/read/gpu_trace.h"
#include "profile/read/kind.h"

/* In a run that ck recorded: all that is below it comes from one command. */
#define CK_TRACE_FOLDER "ck-trace"

#define CK_TRACE_MAX_FILES 4096
#define CK_TRACE_NEAR_DEPTH 3
#define CK_TRACE_MAX_FAR_ENTRIES 65536

typedef struct {
    char *path;
    char *name; /* for messages: the report, if `path` is an export of one */
    CkProfileKind kind;
    char *temporary; /* a folder that goes with it, or NULL */
} CkTraceFile;

/* Of CkTraceFile: the file `path` itself, which must be of a kind that is read; or for each stem in
 * the folder `path` the file that tells most, which may be none. Fails if one beside those was
 * never finished. */
GPtrArray *ck_trace_files_find(const char *path, GPtrArray *warnings, GError **error);

/* Fails when they hold no dispatch, or are several that did not run together. */
bool ck_trace_files_read(const char *path, const GPtrArray *files, CkGpuTrace *trace,
                         GError **error);
