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

/* Those of ninja's arguments that are neither options nor their values, as borrowed strings. */
GPtrArray *ck_builder_targets_among(const GPtrArray *arguments);

/* Has ninja run CMake if the project has changed. The request's arguments are left out, and nothing
 * happens under --dry-run. The caller holds the lock. */
bool ck_builder_regenerate(CkTree *tree, const CkNinjaRequest *request, GError **error);

/* Removes what ninja built. Takes the lock. */
bool ck_builder_clean(CkTree *tree, bool to_stderr, GError **error);
