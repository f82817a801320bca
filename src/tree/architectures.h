/* Lists of GPU architectures, as CMake takes them: "gfx90a;gfx942", or "80;90" for CUDA. */
#pragma once

#include "host/gpu.h"
#include "tree/tree.h"

/* The cache variables that usually hold such a list, the strongest first; ends with NULL. */
extern const char *const ck_architecture_variables[];
CkVendor ck_architecture_variable_vendor(const char *variable);

/* Fails, with the nearest real names, on a family such as gfx94X, and on a name that looks like a
 * GPU's but is known neither to ck nor to the compiler. `name` is in lower case. */
bool ck_architectures_check_name(const char *name, GError **error);

/* A list as --gpu takes it: "sm_80,sm_90". The caller frees it. */
char *ck_architectures_as_typed(const char *list);

/* From what people type: commas, semicolons or blanks between, and "sm_90" for "90". Fails on a
 * name that is no architecture, and on a mix of vendors. The caller frees the list. */
char *ck_architectures_parse(const char *text, CkVendor *vendor, GError **error);

/* The machine's own, with a note on any GPU left out; NULL when it has none of this vendor. */
char *ck_architectures_detect(const CkGpus *gpus, CkVendor vendor);

/* Whether code built for `list` runs on a GPU, whose `target` is as in CkGpu. */
bool ck_architectures_cover(const char *list, const char *target);

/* The list that a tree's cache builds for, borrowed; NULL when it names none for this vendor. */
const char *ck_architectures_of_cache(GHashTable *cache, CkVendor vendor);

/* Fills `lists`, for each CkVendor, with what the tree's commands compile for; in a tree with no
 * GPU code, with what its cache says. Each may be NULL, and the caller frees them. */
void ck_architectures_of_tree(const CkTree *tree, char *lists[2]);

/* The vendor whose code the tree compiles, or whose toolkit CMake has looked for. False when that
 * is neither, or both. */
bool ck_architectures_vendor_in_use(const CkTree *tree, CkVendor *vendor);

/* When the tree is built for none of the machine's GPUs, their names as for --gpu, and in
 * `*built_for` its own list; else NULL. The caller frees both. */
char *ck_architectures_find_mismatch(const CkTree *tree, char **built_for);

/* Whether the machine has a GPU that the tree could be built for. */
bool ck_architectures_machine_has_gpu(const CkTree *tree);
