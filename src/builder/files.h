/* `ck build FILE`: sources and headers among the targets. */
#pragma once

#include "builder/builder.h"

/* Whether a name could mean such a file: there is one, and CMake has no target of that name. */
bool ck_builder_may_be_file(const CkTree *tree, const char *name);

/* Adds to `objects` (strings) ninja's names for all that are compiled from `source`. The tree is
 * configured, or regenerated, first. Takes the lock. */
bool ck_builder_find_objects(CkTree *tree, const CkBuildRequest *request, const char *source,
                             GPtrArray *objects, GError **error);

/* As ck_ninja_build. A source stands for all of its objects. Any other file stands for the object
 * that reads it and was quickest to compile, and fails unless the compiler did read it. */
bool ck_builder_build_files(CkTree *tree, const CkNinjaRequest *request, CkNinjaResult *result,
                            GError **error);
