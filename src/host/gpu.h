/* The machine's GPUs. Honours CK_SYSROOT. */
#pragma once

#include "base/proc.h"

typedef enum {
    CK_VENDOR_AMD,
    CK_VENDOR_NVIDIA,
} CkVendor;

typedef struct {
    CkVendor vendor;
    unsigned index;         /* among its vendor's usable GPUs, before any *_VISIBLE_DEVICES */
    unsigned position;      /* its number in `ck gpus`, if it is visible; else `index` */
    char *target;           /* "gfx942", with any override applied; "sm_90"; NULL when unknown */
    char *name;             /* for people; may be NULL */
    char *uuid;             /* "GPU-..."; may be NULL */
    char *device;           /* "/dev/dri/renderD128", "/dev/nvidia0"; NULL when there is none */
    unsigned compute_units; /* 0 when unknown */
    unsigned device_id;     /* AMD's: the PCI id of its model; 0 when unknown */
    bool integrated;        /* shares the CPU's memory */
    unsigned node;          /* AMD's: its number among the runtime's nodes, CPUs included */
    unsigned kfd_id;        /* AMD's: what the driver's list of processes calls it */
} CkGpu;

typedef struct {
    GPtrArray *all;      /* of CkGpu, owned: AMD's, then NVIDIA's */
    GPtrArray *visible;  /* of CkGpu: what the *_VISIBLE_DEVICES variables leave, in their order */
    GPtrArray *problems; /* of strings: damaged files, hidden or denied devices, bad variables */
    GPtrArray *slices;   /* private: the MIG instances that `visible` holds */

    /* NVIDIA GPUs differ, and CUDA numbers them in an order of its own. */
    bool cuda_order_unknown;
    /* Of CkGpu: all of NVIDIA's when indices then pick only some. None of them is in `visible`. */
    GPtrArray *undecided;
} CkGpus;

typedef enum {
    CK_GPUS_FROM_FILES, /* starts no program; an NVIDIA GPU's target may then be unknown */
    CK_GPUS_THOROUGH,   /* asks rocminfo and nvidia-smi for what the files do not say */
} CkGpuSearch;

/* Never NULL: a machine with no GPU gives empty lists. */
CkGpus *ck_gpus_discover(CkGpuSearch search);
void ck_gpus_free(CkGpus *gpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkGpus, ck_gpus_free)

/* The visible GPUs that a user's list names, in its order: "all", or indices into `visible` and
 * UUIDs, as in "0,2". Of borrowed CkGpu; NULL on error. */
GPtrArray *ck_gpus_select(const CkGpus *gpus, const char *list, GError **error);

/* The vendor's visible GPUs that work should go to: an integrated one beside a larger discrete one
 * is left out. Of borrowed CkGpu. */
GPtrArray *ck_gpus_for_work(const CkGpus *gpus, CkVendor vendor);

/* The same, and the undecided ones: all that a program may end up on. */
GPtrArray *ck_gpus_possible(const CkGpus *gpus, CkVendor vendor);

/* Their distinct targets, the GPU with most compute units first. `skipped` (may be NULL) gets a
 * sentence on what was left out, or NULL. */
GPtrArray *ck_gpus_targets(const CkGpus *gpus, CkVendor vendor, char **skipped);

/* Makes the child see only `gpu`: sets the one variable that is right, and unsets the others. */
void ck_gpu_pin(const CkGpu *gpu, CkProc *proc);
