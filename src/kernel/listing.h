/* The kernels to show: chosen, in order, and each beside its counterpart in an earlier build. */
#pragma once

#include "kernel/kernel.h"

/* One of the two is NULL for a kernel that was added or removed, `before` also with no baseline. */
typedef struct {
    const CkKernel *now;
    const CkKernel *before;
} CkKernelRow;

typedef enum {
    CK_KERNEL_SAME,
    CK_KERNEL_CHANGED,
    CK_KERNEL_ADDED,
    CK_KERNEL_REMOVED,
} CkKernelChange;

/* All but the first two put the most costly first. */
typedef enum {
    CK_ORDER_NAME,
    CK_ORDER_TARGET,
    CK_ORDER_VGPRS,
    CK_ORDER_AGPRS,
    CK_ORDER_SGPRS,
    CK_ORDER_SPILLS,
    CK_ORDER_SCRATCH,
    CK_ORDER_LDS,
    CK_ORDER_OCCUPANCY,
} CkKernelOrder;

/* Of CkKernelRow, borrowing from both lists. Kernels pair up by symbol and target. `baseline` may
 * be NULL. */
GArray *ck_listing_new(const GPtrArray *kernels, const GPtrArray *baseline);

/* Keeps the rows for `gpu` ("gfx90a" keeps "gfx90a:xnack+" too) whose symbol is `filter`, or whose
 * short or full name holds it, as text or as an extended regular expression. Either may be NULL.
 * Fails when no row is left, with what `kernels` has. */
bool ck_listing_choose(GArray *rows, const GPtrArray *kernels, const char *gpu, const char *filter,
                       GError **error);
void ck_listing_sort(GArray *rows, CkKernelOrder order);

/* The kernel as it is now, or as it last was. */
const CkKernel *ck_row_kernel(const CkKernelRow *row);
CkKernelChange ck_row_change(const CkKernelRow *row);
guint ck_listing_count_spilling(const GArray *rows);

/* Fails when every row is only in the baseline. */
bool ck_listing_check_some_built(const GArray *rows, GError **error);
/* Fails the check when a kernel spills registers. */
bool ck_listing_check_spills(const GArray *rows, GError **error);
