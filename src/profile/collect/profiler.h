/* Finding rocprof-compute and Nsight Compute, and what belongs to them. */
#pragma once

#include "host/gpu.h"
#include "profile/collect/places.h"

/* In the Python environment: what `setup` found, and the launcher that it writes last. */
#define CK_SETUP_RECORD "ck-setup.json"
#define CK_SETUP_RECORD_FORMAT 1
#define CK_SETUP_LAUNCHER "bin/rocprof-compute"

typedef struct {
    CkVendor vendor;
    char *path;
    char *version; /* NULL until ck_profiler_read_version */
    char *python;  /* the prepared environment's, when the profiler is to run with that */
    bool traces;   /* it is rocprofv3 or nsys */
} CkProfiler;

/* "rocprof-compute" and "ncu", by CkVendor; ends with NULL. */
extern const char *const ck_profiler_names[];

/* Starts no program. The error lists where it looked. */
CkProfiler *ck_profiler_find(const CkProfilePlaces *places, CkVendor vendor, GError **error);
CkVendor ck_profiler_likely_vendor(const CkSettings *settings);
/* The one that a setting names, else the one for this machine's GPU, else any. */
CkProfiler *ck_profiler_choose(const CkProfilePlaces *places, GError **error);
/* On PATH, else the newest version at the first of the shell `patterns` that has any; or NULL. */
char *ck_profiler_search(const char *name, const GPtrArray *patterns);
CkProfiler *ck_profiler_new(CkVendor vendor, const char *path);
void ck_profiler_free(CkProfiler *profiler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkProfiler, ck_profiler_free)

/* From its VERSION file, else by asking it. */
bool ck_profiler_read_version(CkProfiler *profiler, GError **error);
bool ck_profiler_is_at_least(const CkProfiler *profiler, int major, int minor);

/* Whether it needs packages to collect counters. Its version must have been read. */
bool ck_profiler_needs_packages(const CkProfiler *profiler);
bool ck_venv_is_ready(const char *venv);

/* The start of a command that runs it. */
CkProc *ck_profiler_command(const CkProfiler *profiler);

/* The path of a file that ships with it, such as requirements.txt, or NULL. */
char *ck_profiler_file(const CkProfiler *profiler, const char *name);
/* Its folder of metric definitions for `arch`, or NULL. `arch` may be NULL. */
char *ck_profiler_definitions(const CkProfiler *profiler, const char *arch);
