/* Resolves a ref that the user typed to a commit. */
#pragma once

#include "project/git.h"

#define CK_GIT_FORK_SUFFIX "..."

/* The whole id of `ref`, which is any revision, or "REF..." for where HEAD left REF. Fails with
 * CK_ERROR_NOT_FOUND, and says how to fetch what a shallow clone lacks. `git` is a checkout. */
char *ck_git_find_commit(const CkGit *git, const char *ref, GError **error);

/* The `ref` for where the work on this branch began: at the remote's default branch; with no
 * remote, at the upstream branch; else at HEAD. Fails where that would leave out commits of the
 * branch. */
char *ck_git_default_base(const CkGit *git, GError **error);

/* HEAD, the branches and the tags of the checkout around `dir`, as strings; none outside git. */
GPtrArray *ck_git_list_refs(const char *dir);

bool ck_git_is_shallow(const CkGit *git);
