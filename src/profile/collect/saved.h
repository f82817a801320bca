/* The saved profiles in a workload folder, called `workloads` here, which may be NULL or missing.
 */
#pragma once

#include "format/json.h"

typedef struct {
    char *name;
    char *path;
    bool has_data;
    uint64_t bytes;
    int64_t modified; /* seconds since 1970 */
    CkJson *record;   /* NULL unless ck recorded it, in a format that it can read */
} CkSavedProfile;

/* The names of its visible folders, sorted. */
GPtrArray *ck_saved_profiles_names(const char *workloads);
/* The same, of CkSavedProfile. */
GPtrArray *ck_saved_profiles_list(const char *workloads);

/* Names hold only letters, digits, '_' and '-', so that they cannot lead anywhere else. */
bool ck_profile_check_name(const char *name, GError **error);
/* The path of the saved profile with this name, which must exist. The name need not be valid, as a
 * profiler that ran without ck may have chosen it. */
char *ck_saved_profiles_find(const char *workloads, const char *name, GError **error);
/* The same, or else `profile` itself when something has that path. */
char *ck_saved_profiles_resolve(const char *workloads, const char *profile, GError **error);

/* Whether a folder is the work of a profiler, finished or not. */
bool ck_is_profile(const char *path);
/* Fails unless `path` is a profile, an empty folder or nothing at all. */
bool ck_profile_check_removable(const char *path, GError **error);

/* The paths to remove for these names. Fails for one that is missing, or no profile. */
GPtrArray *ck_saved_profiles_named_removable(const char *workloads, const GPtrArray *names,
                                             GError **error);
/* The paths of all profiles. Says which other folders it leaves out. */
GPtrArray *ck_saved_profiles_all_removable(const char *workloads);
