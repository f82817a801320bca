/* Removing a build tree, and nothing else. Saved profiles, other trees inside it, the history of
 * compile jobs, and whatever the folder held before it became a tree all stay. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *root;
    const char *build_dir;
    const char *workload_dir; /* saved profiles besides BUILD/workloads; may be NULL */
} CkTreeRemoval;

/* Fails unless the folder is a build tree of this project, or holds nothing to remove. */
bool ck_tree_check_removal(const CkTreeRemoval *removal, GError **error);

/* Checks again, removes, and names what it kept. The caller holds CK_TREE_LOCK, which stays. */
bool ck_tree_remove(const CkTreeRemoval *removal, GError **error);

/* Takes away the lock's file and the folder too, if nothing else is left. The last thing to do
 * before the lock is released. */
void ck_tree_remove_if_empty(const char *build_dir);
