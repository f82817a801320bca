/* AMD GPUs from the kernel's KFD topology. */
#pragma once

#include "host/gpu_list.h"

#include <stdint.h>

#define CK_KFD_NODES "/sys/class/kfd/kfd/topology/nodes"

typedef struct {
    uint64_t cpu_cores;
    uint64_t simds; /* 0 for a CPU */
    uint64_t simds_per_cu;
    uint64_t target_version; /* 90402 for gfx942; 0 when an old kernel does not say */
    uint64_t device_id;
    uint64_t render_minor;
    uint64_t unique_id; /* 0 when it has none */
    uint64_t gpu_id;    /* from the file of that name, beside the properties */
} CkKfdNode;

/* Reads the text of a node's `properties` file. */
bool ck_kfd_parse_node(const char *text, CkKfdNode *node, GError **error);

/* "gfx90a" for 9, 0, 10. */
char *ck_gfx_name(unsigned major, unsigned minor, unsigned stepping);

/* The GPUs that the ROCm runtime would number, in its order. When none has a device file, as in a
 * container that was given none, they are all listed: they still say what to build for. */
GPtrArray *ck_kfd_gpus(GPtrArray *problems);
