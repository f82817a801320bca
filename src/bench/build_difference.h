/* Whether two programs were built so differently that their times say nothing about their code. */
#pragma once

#include "tree/tree.h"

/* Each returns the difference, as "Debug against Release", for the caller to free; or NULL. The
 * side before comes first. */
char *ck_build_type_difference(const CkTree *const trees[2], const char *const programs[2]);
/* In the compilers, in the flags that set how they optimise, or in the GPUs that they compile for.
 */
char *ck_toolchain_difference(const CkTree *const trees[2]);
