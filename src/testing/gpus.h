/* Sharing the machine's GPUs out among tests. */
#pragma once

#include "testing/test.h"

/* For each GPU that tests should go to, the changes to the environment that leave only that one, as
 * lines of CkProc's `env`. Empty on a machine with fewer than two. Of strings. */
GPtrArray *ck_test_gpu_masks(const CkTree *tree);

/* Whether it chooses its GPUs itself, claims resources, or starts several ranks. */
bool ck_test_needs_all_gpus(const CkTest *test, const CkTree *tree);
