/* One lock file for each GPU, shared by all of a user's ck processes, on the host and in its
 * containers. The kernel releases a lock however its holder ends. */
#pragma once

#include "base/fd.h"
#include "host/gpu.h"

/* Where every container has the host's ck_gpu_lock_dir. */
#define CK_GPU_LOCKS_INSIDE "/.ck/home/.ck-gpu-locks"

/* It need not exist. The caller frees it. */
char *ck_gpu_lock_dir(void);
/* The same in every container, and different on machines that share a home. */
char *ck_gpu_lock_machine_name(void);
/* Likewise, for one GPU. */
char *ck_gpu_lock_name(const CkGpu *gpu);

/* Does not wait: `*lock` stays -1 while another process has it. `purpose` is what others are told,
 * as in "rocprof run before". Fails when the folder cannot be written or has no locks. */
bool ck_gpu_lock_try(const CkGpu *gpu, const char *purpose, CkFd *lock, GError **error);

typedef struct {
    char *purpose;
    char *container; /* NULL on the host */
    pid_t pid;       /* as it is there; 0 when unknown */
    int64_t since;   /* seconds since 1970 */
} CkGpuHolder;

/* NULL while nobody has the lock. */
CkGpuHolder *ck_gpu_holder(const CkGpu *gpu);
/* "ck rocprof run before (pid 4711 in ck_ada_main)" */
char *ck_gpu_holder_describe(const CkGpuHolder *holder);
void ck_gpu_holder_free(CkGpuHolder *holder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkGpuHolder, ck_gpu_holder_free)
