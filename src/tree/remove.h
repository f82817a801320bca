/* Removing a build tree, and nothing else. Saved profiles, other trees inside it, the history of
 * compile jobs, and whatever the folder held before it became a tree all stay. */
#pragma once

#include "tree/tree.h"

/* Whether CMake or ck has begun a build in the folder, even if its cache has since been deleted. */
bool ck_tree_holds_build(const CkTree *tree);

/* Fails unless the folder is a build tree of its project, or holds nothing to remove.
 * `workload_dir` has saved profiles besides BUILD/workloads, and may be NULL. */
bool ck_tree_check_removal(const CkTree *tree, const char *workload_dir, GError **error);

/* Takes the lock, checks again, removes, and names what it kept. The lock's file stays. */
bool ck_tree_remove(CkTree *tree, const char *workload_dir, GError **error);

/* Takes away the lock's file and the folder too, if nothing else is left. The last thing to do
 * before the lock is released. */
void ck_tree_remove_if_empty(const CkTree *tree);

/* The rest need the lock, and reload the tree. */

/* Removes what CMake and ninja made, as far as that is known, and no other file. */
bool ck_tree_remove_generated(CkTree *tree, const char *workload_dir, GError **error);

/* Removes CMakeCache.txt and build.ninja; `with_files` the top CMakeFiles too, as cmake --fresh. */
bool ck_tree_remove_cache(CkTree *tree, bool with_files, GError **error);

/* The files that lie directly in CMake's own folders, relative to the tree. Give those from before
 * a CMake run to ck_tree_record_generated after it: CMake keeps no list of what it wrote. */
GPtrArray *ck_tree_list_top_files(const CkTree *tree);
bool ck_tree_record_generated(const CkTree *tree, const GPtrArray *files_before, GError **error);
