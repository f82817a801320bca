/* The kernels to show: chosen, in order, and each beside its counterpart in an earlier build. */
#pragma once

#include "kernel/pairing.h"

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

/* Keeps the rows for `gpu` ("gfx90a" keeps "gfx90a:xnack+" too, and "sm_90" "sm_90a") whose symbol
 * is `filter`, or whose short or full name holds it, as text or as an extended regular expression.
 * Either may be NULL. Fails when no row is left, with what `kernels` has. */
bool ck_listing_choose(GArray *rows, const GPtrArray *kernels, const char *gpu, const char *filter,
                       GError **error);
void ck_listing_sort(GArray *rows, CkKernelOrder order);

guint ck_listing_count_spilling(const GArray *rows);
