/* From the operands and the baseline of `ck kernels` to their kernels, building where need be. */
#pragma once

#include "cli/context.h"
#include "kernel/kernel.h"

typedef struct {
    CkKernelSet *now;
    CkKernelSet *before; /* NULL with no baseline */
} CkKernelInputs;

void ck_kernel_inputs_clear(CkKernelInputs *inputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkKernelInputs, ck_kernel_inputs_clear)

/* `inputs` starts as {0}. Under --dry-run, what would have to be built is not read. */
bool ck_kernels_read_inputs(CkContext *context, CkKernelInputs *inputs, GError **error);

/* Whether the command line builds in a tree, or needs its disassembler. */
bool ck_kernels_need_tree(CkContext *context);

/* The paths of the tree's compilers, if there is a tree, and then of the machine's. */
GPtrArray *ck_kernels_find_compilers(CkContext *context);
