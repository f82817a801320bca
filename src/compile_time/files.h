/* The files that an analysis is to read. */
#pragma once

#include "base/error.h"

typedef struct {
    char *path;
    char *name;    /* in the ranking of files; traces with the same name are added up */
    bool expected; /* to be a trace: it was named, not merely found in a folder */
    GError *error; /* why the analysis left it out, or NULL */
} CkTimeTraceFile;

/* An array that owns its CkTimeTraceFile items. */
GPtrArray *ck_time_trace_files_new(void);
void ck_time_trace_files_add(GPtrArray *files, const char *path, const char *name);

/* Each of `paths` (strings) that is a file, and every *.json and *.json.gz below those that are
 * folders, once each. They are named from the folder that they have in common. */
GPtrArray *ck_time_trace_files_find(const GPtrArray *paths, GError **error);
