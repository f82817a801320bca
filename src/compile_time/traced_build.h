/* Building a target in a tracing tree, for its traces. */
#pragma once

#include "builder/ninja.h"

/* Builds in a tree that ck_traced_tree_prepare has readied, and returns the traces
 * (CkTimeTraceFile) of the request's one target. They stay as they are while the tree is locked. */
GPtrArray *ck_traced_build(CkTree *tree, const CkNinjaRequest *request, double *seconds,
                           GError **error);
