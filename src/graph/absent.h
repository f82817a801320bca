/* A target that the project has, and that this configuration leaves out, is no typo. */
#pragma once

#include "tree/tree.h"

/* Adds to `error` where the CMake code adds `name`, and what CMake said of leaving it out. False
 * when the code does not show it, so that it may be a typo still. */
bool ck_absent_target_explain(const CkTree *tree, const char *name, GError **error);
