/* From a target's name to its program, built. */
#pragma once

#include "builder/builder.h"

/* Whether `name` is a target of a configured tree that makes a program, or that program's path. */
bool ck_builder_makes_program(const CkTree *tree, const char *name);

/* Builds the target `name`, or the program of the tree at that path, in place of the request's
 * arguments. A target that makes no program is refused, and is not built. The tree's lock is free
 * afterwards, so that the program holds up no build.
 *
 * Returns the program's absolute path, for the caller to free. For a --dry-run in a tree that is
 * not configured that cannot be known, and the name stands for it. */
char *ck_builder_make_program(CkTree *tree, const CkBuildRequest *request, const char *name,
                              GError **error);
