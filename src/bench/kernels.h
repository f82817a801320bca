/* Which kernels differ between a program and its baseline. */
#pragma once

#include "base/proc.h"
#include "kernel/pairing.h"
#include "tree/tree.h"

typedef struct {
    CkKernelSet *now;
    CkKernelSet *before;
    GArray *rows;  /* of CkKernelRow, by name */
    bool has_gaps; /* some GPU code could not be read */
} CkKernelChanges;

/* Reads each side's program, the libraries that its tree built for it, the built files among its
 * arguments, and `outputs` (ninja's names). NULL when neither has GPU code or, with a warning, a
 * file is damaged. */
CkKernelChanges *ck_kernel_changes_read(const CkTree *tree, const CkProc *command,
                                        const CkTree *baseline_tree, const CkProc *baseline_command,
                                        const GPtrArray *outputs);
void ck_kernel_changes_free(CkKernelChanges *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkKernelChanges, ck_kernel_changes_free)
