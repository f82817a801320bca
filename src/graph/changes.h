/* The files of a checkout that differ from a commit: committed since, staged, edited, deleted or
 * untracked. Files in build trees are left out. */
#pragma once

#include "base/error.h"

#define CK_IGNORED_CHANGE "is ignored by git, and may have changed"

typedef struct {
    char *top;          /* the work tree's; NULL outside git */
    char *since;        /* for people: "HEAD", "the merge base with origin/main" */
    char *ref;          /* the same as ck_git_find_commit takes it; NULL when `unknown` is set */
    char *commit;       /* its whole id; likewise */
    GPtrArray *paths;   /* of strings, absolute; a submodule counts as one */
    GPtrArray *ignored; /* the same for graph/ignored.h. Most are output, which nothing uses */
    char *unknown;      /* why the changes cannot be told, or NULL */
} CkChanges;

/* `ref` is a commit, or "REF..." for its merge base with HEAD. NULL means the merge base with the
 * remote's default branch; with no remote, with the upstream branch; else HEAD. Fails only for a
 * `ref` that is none, or when git does. */
CkChanges *ck_changes_find(const char *root, const char *build_dir, const char *ref,
                           GError **error);
void ck_changes_free(CkChanges *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkChanges, ck_changes_free)
