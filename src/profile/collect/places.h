/* Where profiling looks for things, from the settings and the project. */
#pragma once

#include "project/settings.h"

typedef struct {
    const CkSettings *settings;
    const char *root;  /* NULL outside a project; then so are the others, unless they are set */
    char *workloads;   /* the workload folder */
    char *venv;        /* the profiler's Python environment */
    bool search_first; /* prefer an installed profiler to the one that was set up before */
} CkProfilePlaces;

/* `root` and `build_dir` may be NULL. Borrows `settings` and `root`. */
CkProfilePlaces ck_profile_places(const CkSettings *settings, const char *root,
                                  const char *build_dir);
void ck_profile_places_clear(CkProfilePlaces *places);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkProfilePlaces, ck_profile_places_clear)
