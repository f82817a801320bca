/* The files that a tree has made so far, and that a program could have use for. */
#pragma once

#include "tree/tree.h"

/* Each one's absolute path -> ninja's name for what to build. A copy that a POST_BUILD command
 * makes of its output has the output's name. The caller frees the table. */
GHashTable *ck_built_files_list(const CkTree *tree);
