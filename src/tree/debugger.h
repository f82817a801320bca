/* The debugger for a tree's programs. */
#pragma once

#include "tree/tree.h"

/* The arguments to put in front of a command, as strings: rocgdb or cuda-gdb, by the tree's GPU
 * code; else gdb, with a note if that cannot see the kernels. */
GPtrArray *ck_tree_debugger(const CkTree *tree, GError **error);
