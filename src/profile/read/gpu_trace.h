/* What the files of rocprofv3, rocprof, nsys and PyTorch hold besides the dispatches: when each GPU
 * was busy, and the kernels' resources. Their readers all fill it through ck_gpu_trace_add. */
#pragma once

#include "host/gpu.h"
#include "profile/read/dispatches.h"

#define CK_TRACE_MAX_NAME_BYTES (256 * CK_MIB) /* of all kernels together */
#define CK_TRACE_MAX_GPUS 4096
#define CK_TRACE_MAX_COUNTER_VALUES 250000000 /* counters times dispatches */

typedef enum {
    CK_TRACED_VGPRS, /* on NVIDIA, the registers of a thread */
    CK_TRACED_AGPRS,
    CK_TRACED_SGPRS,
    CK_TRACED_LDS_BYTES,     /* of a workgroup */
    CK_TRACED_SCRATCH_BYTES, /* of a thread */
    CK_TRACED_COUNT,
} CkTracedResource;

/* -1 where one was not recorded. */
typedef struct {
    int64_t amounts[CK_TRACED_COUNT];
} CkTracedResources;

/* Times are in ns, and what is unknown is -1. */
typedef struct {
    const char *name;
    int64_t id;
    int64_t gpu;
    int64_t start, end;
    double grid[3], workgroup[3];
    bool grid_counts_threads;
    CkTracedResources resources;
} CkLaunch;

/* One of which nothing is known. */
CkLaunch ck_launch_unknown(void);

/* Processes number GPUs in their own ways, so those of different files are kept apart. */
typedef struct {
    guint file; /* index into `files` */
    int64_t number;
    guint dispatches;
    int64_t busy;      /* ns in which at least one kernel ran */
    GArray *intervals; /* while it is read */
} CkTracedGpu;

typedef struct {
    CkDispatches *dispatches; /* borrowed, as are the next two */
    GHashTable *system;
    GPtrArray *warnings;

    const char *format; /* "PyTorch trace" */
    CkVendor vendor;
    GPtrArray *files;    /* the last is the one being read */
    GArray *gpus;        /* of CkTracedGpu */
    GArray *resources;   /* of CkTracedResources: for each kernel, the most that a launch had */
    GPtrArray *counters; /* the names of those recorded, in order */
    int64_t first, last; /* the start of the first kernel, and the end of the last */

    bool is_later_pass; /* the file adds counters to the dispatches of the first */
    guint untimed;
    size_t name_bytes;
} CkGpuTrace;

CkGpuTrace *ck_gpu_trace_new(CkDispatches *dispatches, GHashTable *system, GPtrArray *warnings);
void ck_gpu_trace_free(CkGpuTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkGpuTrace, ck_gpu_trace_free)

/* From `first` to `last`; 0 when no kernel has both times. */
int64_t ck_gpu_trace_span(const CkGpuTrace *trace);
/* The amounts of one of its kernels. */
const int64_t *ck_gpu_trace_resources(const CkGpuTrace *trace, const char *kernel);

/* The rest is for the readers. */

const char *ck_gpu_trace_file(const CkGpuTrace *trace);
bool ck_gpu_trace_add(CkGpuTrace *trace, const CkLaunch *launch, GError **error);
/* Adds to a counter of the dispatch in `row`: one may come in a part for each unit of the GPU. */
bool ck_gpu_trace_count(CkGpuTrace *trace, guint row, const char *counter, double value,
                        GError **error);
/* Whether the file being read has launches on this GPU. */
bool ck_gpu_trace_uses_gpu(const CkGpuTrace *trace, int64_t number);
/* The first call counts. Either may be NULL or empty. */
void ck_gpu_trace_name_gpu(CkGpuTrace *trace, const char *model, const char *arch);
/* Call it once, after the last file. */
void ck_gpu_trace_finish(CkGpuTrace *trace);
