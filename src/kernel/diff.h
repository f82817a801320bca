/* The difference between two builds of a kernel. */
#pragma once

#include "kernel/assembly.h"

/* The difference is a shortest one if it has up to this many instructions. */
#define CK_DIFF_MAX_EXACT 1024

/* Of CkLine, as in a unified diff; empty when the instructions are the same. The numbers of labels
 * make no difference, but where a branch leads does. */
GArray *ck_assembly_diff(const CkAssembly *before, const CkAssembly *after);
