/* Getting hold of a build tree, and knowing that it can be used from here. */
#pragma once

#include "base/fd.h"
#include "tree/tree.h"

/* Takes CK_TREE_LOCK, making the folder if need be. Waits for another holder, and says so. */
bool ck_tree_lock(const char *build_dir, CkFd *lock, GError **error);

/* Whether ck configured the tree in a container and this is the host, or the reverse. */
bool ck_tree_is_from_other_side(const char *build_dir);

/* Fails, with the way out, when `cache` is for another generator, another source folder or another
 * place, or names tools that are not here. A NULL `root` stands for any source folder. */
bool ck_tree_check(const char *root, const char *build_dir, GHashTable *cache, GError **error);

/* The names of CMake's targets, sorted. Loads build.ninja only in a tree that is not CMake's. */
GPtrArray *ck_tree_targets(const char *build_dir, GError **error);

/* Removes what ninja built. The caller holds CK_TREE_LOCK. */
bool ck_tree_clean(const char *build_dir, bool to_stderr, GError **error);
