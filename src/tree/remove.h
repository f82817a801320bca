/* Removing a build tree, and nothing else. Saved profiles, other trees inside it, the history of
 * compile jobs, and whatever the folder held before it became a tree all stay. */
#pragma once

#include "tree/tree.h"

/* Fails unless the folder is a build tree of its project, or holds nothing to remove.
 * `workload_dir` has saved profiles besides BUILD/workloads, and may be NULL. */
bool ck_tree_check_removal(const CkTree *tree, const char *workload_dir, GError **error);

/* Takes the lock, checks again, removes, and names what it kept. The lock's file stays. */
bool ck_tree_remove(CkTree *tree, const char *workload_dir, GError **error);

/* Takes away the lock's file and the folder too, if nothing else is left. The last thing to do
 * before the lock is released. */
void ck_tree_remove_if_empty(const CkTree *tree);
