/* Finds each kernel's counterpart in an earlier build. */
#pragma once

#include "kernel/kernel.h"

/* Among more leftover instances of one template than this makes pairs, none is sought. */
#define CK_PAIRING_MAX_COMPARISONS 250000

/* One of the two is NULL for a kernel that was added or removed, `before` also with no baseline. */
typedef struct {
    CkKernel *now;
    CkKernel *before;
} CkKernelRow;

typedef enum {
    CK_KERNEL_SAME,
    CK_KERNEL_CHANGED,
    CK_KERNEL_ADDED,
    CK_KERNEL_REMOVED,
    CK_KERNEL_UNKNOWN, /* the figures are the same, and one side has no hash */
    CK_KERNEL_CHANGE_COUNT,
} CkKernelChange;

/* Of CkKernelRow, borrowing from both lists. `baseline` may be NULL. Kernels for one target pair up
 * by symbol; then instances of one template by their code; then those that are each other's one
 * nearest by template arguments. */
GArray *ck_kernels_pair(const GPtrArray *kernels, const GPtrArray *baseline);

/* The kernel as it is now, or as it last was. */
const CkKernel *ck_row_kernel(const CkKernelRow *row);
CkKernelChange ck_row_change(const CkKernelRow *row);
