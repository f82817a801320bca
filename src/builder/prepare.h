/* Getting a tree ready to be built. */
#pragma once

#include "tree/configure.h"

/* Takes the tree's lock; configures the tree if it is not, has another preset or build type than
 * the request, has a guessed GPU where there is now a real one, or the request's mode says so; and
 * checks it. */
bool ck_builder_prepare(CkTree *tree, const CkConfigureRequest *request, GError **error);

/* For a tree that is used as it is: fails unless it can be, and warns of what does not fit. */
bool ck_builder_check(const CkTree *tree, const CkConfigureRequest *request, GError **error);

/* Says which compilers, build type and GPUs the tree's commands have. */
void ck_builder_report(const CkTree *tree);

/* Whether the request calls for another preset than ck filled the tree with. */
bool ck_builder_switches_preset(const CkTree *tree, const CkConfigureRequest *request);
