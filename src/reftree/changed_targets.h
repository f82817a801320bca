/* The targets that the changes in a checkout can affect, tests or not. */
#pragma once

#include "builder/builder.h"

/* As ck_builder_make, but for the programs and libraries that changes since `ref` can affect, and
 * whatever else of `all`; or of the targets that the request names, for those affected. `ref` is as
 * for ck_changes_find. */
bool ck_build_changed(CkTree *tree, const char *ref, const CkBuildRequest *request,
                      CkNinjaResult *result, GError **error);
