/* Giving the machine's GPUs to a container. Honours CK_SYSROOT. */
#pragma once

#include "container/engine.h"
#include "host/gpu.h"

/* Adds to a `run` of a probed engine what every GPU container needs: a large private /dev/shm, and
 * no seccomp filter or SELinux label in the way. */
void ck_devices_add_basics(CkProc *run);
/* Its two halves. */
void ck_devices_add_shared_memory(CkProc *run);
void ck_devices_add_security(CkProc *run);

/* Keeps the caller's secondary groups, as far as the engine can. */
void ck_devices_add_caller_groups(const CkEngine *engine, CkProc *run);

/* Adds the devices of `chosen` (of CkGpu from `gpus`; NULL for all that exist) and the groups that
 * own them. Inside, the chosen ones are numbered from 0. Warns of what will not work. */
void ck_devices_add(const CkEngine *engine, const CkGpus *gpus, const GPtrArray *chosen,
                    CkProc *run);

/* The host's render devices of the AMD GPUs that such a container has, in the order that
 * ROCR_VISIBLE_DEVICES counts them there. One that is present but not chosen is "". */
GPtrArray *ck_devices_numbering(const CkEngine *engine, const CkGpus *gpus,
                                const GPtrArray *chosen);

/* Adds "NAME=value" to `env` so that a command in a container with this `numbering` sees the GPUs
 * that the caller's *_VISIBLE_DEVICES leave. Does nothing when none of them is set. */
void ck_devices_translate_masks(const GPtrArray *numbering, GPtrArray *env);

/* Why the engine cannot pass on these GPUs, with the cure on a second line; NULL when it can. */
const char *ck_devices_nvidia_obstacle(const CkEngine *engine);
const char *ck_devices_amd_obstacle(const CkEngine *engine);
