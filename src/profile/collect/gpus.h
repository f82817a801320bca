/* The GPUs that a program is profiled on. */
#pragma once

#include "host/gpu_lease.h"

typedef struct {
    CkGpus *machine;
    GPtrArray *leases;   /* of CkGpuLease; empty under --dry-run, and where no GPU is visible */
    const CkGpu *pinned; /* the one that the program is to see; NULL to leave it the user's masks */
} CkProfileGpus;

/* One free GPU of the kind that the program would use by itself, or with `all` every visible one.
 * `gpus` starts out zeroed. */
bool ck_profile_gpus_take(CkVendor vendor, bool all, const CkGpuRequest *request,
                          CkProfileGpus *gpus, GError **error);
void ck_profile_gpus_release(CkProfileGpus *gpus);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkProfileGpus, ck_profile_gpus_release)
