/* One recording: a workload folder, a CSV file of Nsight Compute, or a trace. It is never written
 * to. */
#pragma once

#include "format/json.h"
#include "host/gpu.h"
#include "profile/read/export.h"
#include "project/markers.h"

/* What ck adds to the folders that it records. */
#define CK_PROFILE_RECORD_FORMAT 1
#define CK_PROFILE_DEFINITIONS "definitions"
#define CK_PROFILE_NCU_CSV "ncu.csv"
#define CK_PROFILE_NCU_DETAILS "ncu-details.csv"
#define CK_PROFILE_NCU_TIMES "ncu-times.csv"
#define CK_PROFILE_NCU_TIMING_LOG "timing.log"
/* In the record: the user's own for the profiler, and the limit for each kernel or 0. */
#define CK_PROFILE_ARGUMENTS "profiler_args"
#define CK_PROFILE_LAUNCHES "launches"
/* In the record: whether another program used the GPU. Absent when that is not known. */
#define CK_PROFILE_SHARED_GPU "shared_gpu"

typedef struct {
    char *path;
    char *counters; /* rocprof-compute's folder, which may lie below `path`, or ncu's file */
    CkVendor vendor;
    GHashTable *system;     /* facts about the machine, by sysinfo.csv's names */
    GPtrArray *system_keys; /* those of sysinfo.csv, in its order */
    CkJson *record;         /* NULL unless ck recorded it */
    GPtrArray *warnings;
    CkDispatches *dispatches; /* once read */
    bool timed_apart;         /* ncu's times are from a run that left the caches alone */
    GPtrArray *files;         /* of CkTraceFile, where their content told the kind; else NULL */
    CkGpuTrace *trace;        /* NULL unless it is one; it is then read whole when it is opened */
} CkWorkload;

/* Where the counters of the recording at `path` are, or NULL. */
char *ck_workload_find_counters(const char *path);

/* Reads all but the counters. */
CkWorkload *ck_workload_open(const char *path, GError **error);
/* The same, and a report of NVIDIA's too. */
CkWorkload *ck_workload_open_exporting(const char *path, const CkExporters *exporters,
                                       GError **error);
/* A part of that, for when the record was written since. */
bool ck_workload_read_record(CkWorkload *workload, GError **error);
/* Reads the dispatches, with the counters in the set `wanted`. Fails when there are none. */
bool ck_workload_read(CkWorkload *workload, GHashTable *wanted, GError **error);
void ck_workload_free(CkWorkload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkWorkload, ck_workload_free)

/* A file that ck keeps beside ncu's counters, or NULL. */
char *ck_workload_ncu_file(const CkWorkload *workload, const char *name);
/* Whether it is a trace with no counters. */
bool ck_workload_has_only_times(const CkWorkload *workload);
/* Whether another program is known to have used the GPU meanwhile. */
bool ck_workload_shared_gpu(const CkWorkload *workload);
/* "gfx942", "sm_90" or NULL. On NVIDIA it is known once the dispatches are read. */
const char *ck_workload_arch(const CkWorkload *workload);
/* "MI300X (gfx942)", or as much of that as is known. */
char *ck_workload_gpu(const CkWorkload *workload);
/* The report blocks that collection was limited to, as text; empty when it was not. */
GPtrArray *ck_workload_collected_blocks(const CkWorkload *workload);

/* The start of a record's commit, or NULL. */
char *ck_profile_record_commit(const CkJson *record);
/* A record's command as a line of shell, or NULL. */
char *ck_profile_record_command(const CkJson *record);
