/* A profile's dispatches by kernel, and the filters that pick among them. */
#pragma once

#include "host/gpu.h"
#include "profile/read/dispatches.h"

/* A kernel's launches, or those of one shape. Times are in ns. What is unknown is NAN. */
typedef struct {
    const char *name; /* borrowed from the dispatches */
    GArray *rows;     /* of guint: its dispatches, in order */
    double total, mean, median;
    double percent;   /* of all kernels' time */
    double conflicts; /* bank conflicts for each access to LDS or shared memory */
    double scratch;   /* bytes for each work-item */
    bool selected;
    GPtrArray *shapes; /* of a kernel: CkHotKernel, the longest total first. Of a shape: NULL */
    CkShape shape;     /* of a shape, as is the next */
    double grid;
} CkHotKernel;

/* Adds the counters that the figures above need to a set. */
void ck_hot_kernels_list_counters(CkVendor vendor, GHashTable *names);

/* Of CkHotKernel, the longest total first and all selected. Unless `ids` is empty, only the
 * dispatches that these texts name count: "4", "4-7" or ">4". */
GPtrArray *ck_hot_kernels_find(const CkDispatches *dispatches, CkVendor vendor,
                               const GPtrArray *ids, GError **error);

/* The selected shape that takes the most time; of a kernel that is not selected, of all. */
const CkHotKernel *ck_hot_kernel_main_shape(const CkHotKernel *kernel);
/* Selects a kernel with all its shapes, or none of them. */
void ck_hot_kernel_select(CkHotKernel *kernel, bool selected);

/* Whether `filter` is the kernel's position, a part of its name, or a wildcard pattern of it. */
bool ck_kernel_filter_matches(const char *filter, guint position, const char *name);
/* Fails for a filter that matched none of the `count` kernels. */
bool ck_kernel_filter_fail(const char *filter, guint count, GError **error);

/* The dispatches of the selected kernels, in order. Of guint. */
GArray *ck_hot_kernels_selected_rows(const GPtrArray *kernels, const CkDispatches *dispatches);
