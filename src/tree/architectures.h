/* Lists of GPU architectures, as CMake takes them: "gfx90a;gfx942", or "80;90" for CUDA. */
#pragma once

#include "host/gpu.h"
#include "tree/tree.h"

/* From what people type: commas, semicolons or blanks between, and "sm_90" for "90". Fails on a
 * name that is no architecture, and on a mix of vendors. The caller frees the list. */
char *ck_architectures_parse(const char *text, CkVendor *vendor, GError **error);

/* The machine's own, with a note on any GPU left out; NULL when it has none of this vendor. */
char *ck_architectures_detect(const CkGpus *gpus, CkVendor vendor);

/* Whether code built for `list` runs on a GPU, whose `target` is as in CkGpu. */
bool ck_architectures_cover(const char *list, const char *target);

/* The list that a tree's cache builds for, borrowed; NULL when it names none for this vendor. */
const char *ck_architectures_of_cache(GHashTable *cache, CkVendor vendor);

/* When the tree is built for none of the machine's GPUs, their names as for --gpu, and in
 * `*built_for` the cache's list; else NULL. The caller frees the names. */
char *ck_architectures_find_mismatch(const CkTree *tree, const char **built_for);
