/* Makes rocprof-compute ready to collect counters. This may download packages and source. */
#pragma once

#include "profile/collect/profiler.h"

/* Takes the profiler from a source tree: a folder, used where it is, or with a `ref` or as a URL,
 * a git repository that is fetched into the environment's folder. `*profiler` stays NULL when
 * --dry-run left it unfetched. */
bool ck_setup_from_source(const CkProfilePlaces *places, const char *source, const char *ref,
                          CkProfiler **profiler, GError **error);

/* Makes the Python environment where the profiler needs one, and checks that it then starts. */
bool ck_setup_installed(const CkProfilePlaces *places, CkProfiler *profiler, GError **error);
