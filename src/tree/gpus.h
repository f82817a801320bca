/* The machine's GPUs that a tree's programs should go to. */
#pragma once

#include "host/gpu.h"
#include "tree/tree.h"

/* Those that its kernels can run on, or all of one vendor when that leaves none. Of borrowed
 * CkGpu. */
GPtrArray *ck_tree_gpus(const CkTree *tree, const CkGpus *gpus);
