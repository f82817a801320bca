/* Runs a measurement on leased GPUs. */
#pragma once

#include "host/gpu_lease.h"

/* As ck_proc_run, while `leases` (CkGpuLease) are watched. All that `proc` started has ended when
 * this returns. Should ck be killed, a keeper process ends it, and holds the locks until then. */
bool ck_gpu_keeper_run(const GPtrArray *leases, CkProc *proc, GError **error);
/* The same, and calls `meanwhile` a few times a second. */
bool ck_gpu_keeper_run_with(const GPtrArray *leases, CkProc *proc, void (*meanwhile)(void *data),
                            void *data, GError **error);

/* Afterwards: whether another program used any of them. Unknown when there are none. */
CkGpuSharing ck_gpu_keeper_sharing(const GPtrArray *leases);
