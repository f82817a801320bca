/* PyTorch's operators share a few kernels, and only a functor deep in the arguments tells which
 * operator one is. */
#pragma once

#include "names/parse.h"

/* If `tree`, parsed from `qualified`, is such a kernel, leaves out the plumbing around the functor.
 * Returns whether it is one, and now short enough to be written whole. */
bool ck_name_simplify_pytorch(CkNameForest *forest, CkNameNode *tree, const char *qualified);
