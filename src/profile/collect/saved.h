/* The saved runs in a workload folder, called `runs` here, which may be NULL or missing. */
#pragma once

#include "format/json.h"

typedef struct {
    char *name;
    char *path;
    bool has_data;
    uint64_t bytes;
    int64_t modified; /* seconds since 1970 */
    CkJson *record;   /* NULL unless ck recorded it, in a format that it can read */
} CkSavedRun;

/* The names of its visible folders, sorted. */
GPtrArray *ck_runs_names(const char *runs);
/* The same, of CkSavedRun. */
GPtrArray *ck_runs_list(const char *runs);

/* Names hold only letters, digits, '_' and '-', so that they cannot lead anywhere else. */
bool ck_run_check_name(const char *name, GError **error);
/* The path of the saved run with this name, which must exist. The name need not be valid, as a
 * profiler that ran without ck may have chosen it. */
char *ck_runs_find(const char *runs, const char *name, GError **error);
/* The same, or else `run` itself when something has that path. */
char *ck_runs_resolve(const char *runs, const char *run, GError **error);

/* Whether a folder is the work of a profiler, finished or not. */
bool ck_is_run(const char *path);
/* Fails unless `path` is a run, an empty folder or nothing at all. */
bool ck_run_check_removable(const char *path, GError **error);
