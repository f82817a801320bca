/* Files that differ between the working tree and a ref, and that the ref's program opens by a path
 * of its own. Were both sides to read the working tree's, a change to one would read as "same". */
#pragma once

#include "base/proc.h"
#include "reftree/ref_tree.h"

typedef struct CkSharedFiles CkSharedFiles;

/* Both trees are built. `ref` is borrowed. */
CkSharedFiles *ck_shared_files_new(const CkTree *tree, const CkRefTree *ref, GError **error);
void ck_shared_files_free(CkSharedFiles *shared);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkSharedFiles, ck_shared_files_free)

/* A failed attempt to open a file cannot be seen. So for its first run, this moves the ref's
 * `command` to a folder from which it finds the files that the user has deleted. */
bool ck_shared_files_restore(CkSharedFiles *shared, CkProc *command, GError **error);

/* Call these around each run at the ref. An editor or git opens files too, so only those count
 * that every run has opened. */
void ck_shared_files_watch(CkSharedFiles *shared);
void ck_shared_files_look(CkSharedFiles *shared);
/* The runs so far do not count. */
void ck_shared_files_forget(CkSharedFiles *shared);

/* Moves the ref's `command` to a folder from which relative paths lead to its own versions of those
 * files, and to the user's of all others. If that is news, it sets `*moved`. Where none is needed,
 * the command goes back to the user's folder. */
bool ck_shared_files_separate(CkSharedFiles *shared, CkProc *command, bool *moved, GError **error);

/* The path of one that the sides still share, borrowed; or NULL. */
const char *ck_shared_files_first(const CkSharedFiles *shared);

/* Whether both files can be read, and hold different bytes. */
bool ck_files_differ(const char *first, const char *second);
