/* What the build tree that a program came from says about it. */
#pragma once

#include "base/proc.h"
#include "tree/tree.h"

/* The tree around `program`; else `fallback`, if that makes it; else NULL. Either may be NULL. */
CkTree *ck_origin_tree(const char *program, const CkTree *fallback);

/* The paths of the tree's shared libraries that `program` links. */
GPtrArray *ck_origin_libraries(const CkTree *tree, const char *program);

/* Puts the folders of the tree's libraries that `program` links first in LD_LIBRARY_PATH. That
 * variable beats a program's own run path, and may lead both sides to one copy. */
void ck_origin_prefer_libraries(const CkTree *tree, const char *program, CkProc *command);
