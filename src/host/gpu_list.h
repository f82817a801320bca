/* What the sources of GPUs in this folder share. */
#pragma once

#include "host/gpu.h"

/* An array that owns its CkGpu. */
GPtrArray *ck_gpu_list_new(void);
/* Appends a blank GPU, whose index is its place in the list. */
CkGpu *ck_gpu_list_add(GPtrArray *list, CkVendor vendor);
/* The GPU that `item` names: by its place in the list, or by a UUID or a prefix that fits only one.
 * NULL when there is none. */
CkGpu *ck_gpu_list_find(const GPtrArray *list, const char *item);

/* Adds one printable sentence, unless it is there already. */
void ck_gpu_problem(GPtrArray *problems, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether a *_VISIBLE_DEVICES variable is empty or -1, which then becomes a problem. */
bool ck_gpu_mask_hides_all(const char *variable, const char *mask, GPtrArray *problems);
/* Adds the problem that `item` names none of the `count` GPUs. */
void ck_gpu_mask_ends_at(const char *variable, const char *mask, const char *item, guint count,
                         GPtrArray *problems);

typedef enum {
    CK_DEVICE_USABLE,
    CK_DEVICE_MISSING,
    CK_DEVICE_HIDDEN, /* by a device cgroup */
    CK_DEVICE_DENIED, /* by its owner and mode */
} CkDeviceState;

/* Does not open the device, which would wake a sleeping GPU. A denied one becomes a problem. */
CkDeviceState ck_gpu_device_state(const char *device, GPtrArray *problems);

/* A vendor tool's stdout, even when it fails: that is where they explain why. NULL, and a problem,
 * when it fails and prints nothing there. */
char *ck_gpu_ask(CkProc *tool, GPtrArray *problems);
