/* Whether a build tree can be used from here. Each failure says the way out. */
#pragma once

#include "tree/tree.h"

/* Fails when the cache is for another generator, another source folder or another place, or names
 * tools that are not here. */
bool ck_tree_check_cache(const CkTree *tree, GError **error);

bool ck_tree_check_configured(const CkTree *tree, GError **error);

/* Both, except that a tree with `any_source` may be for any source folder. */
bool ck_tree_check_usable(const CkTree *tree, GError **error);

/* The command line that configures this tree, for hints. The caller frees it. */
char *ck_tree_configure_command(const CkTree *tree);
