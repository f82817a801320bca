/* Making targets in a tree, which is configured first if need be. */
#pragma once

#include "builder/ninja.h"
#include "tree/configure.h"

typedef struct {
    CkConfigureRequest configure;
    CkNinjaRequest ninja;
    bool cleans_first;
} CkBuildRequest;

/* Takes the tree's lock, and leaves it held. `result` is as for ck_ninja_build, and stays {0} if
 * the build does not get that far. */
bool ck_builder_make(CkTree *tree, const CkBuildRequest *request, CkNinjaResult *result,
                     GError **error);

/* Removes what ninja built. Takes the lock. */
bool ck_builder_clean(CkTree *tree, bool to_stderr, GError **error);
