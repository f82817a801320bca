/* One commit of a git repository that the user named, with --source and --ref. */
#pragma once

#include "base/error.h"

typedef struct {
    char *origin; /* to show and to store: the folder, or the URL less any credentials */
    char *commit; /* of a URL, known only once it is checked out */
    char *prefix; /* where the folder lies in its repository; "" at the top, and for a URL */

    char *url; /* private from here on */
    char *ref;
    char *upstream; /* what relative URLs of submodules start from; NULL for `url` */
} CkGitSource;

/* Whether `location` is a folder to be taken as it is: one with files, and no `ref` to replace
 * them. */
bool ck_git_source_is_plain_folder(const char *location, const char *ref);

/* `location` is a URL, or a folder in a repository. `ref` is a branch, tag or commit id, whole or
 * shortened, with any ~ or ^ after it; NULL for HEAD. Writes and downloads nothing. */
CkGitSource *ck_git_source_new(const char *location, const char *ref, GError **error);
void ck_git_source_free(CkGitSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkGitSource, ck_git_source_free)

/* Makes `dir` a repository with that commit checked out. It holds no credentials. */
bool ck_git_source_check_out(CkGitSource *source, const char *dir, GError **error);
/* After which its .git may hold some. */
bool ck_git_source_add_submodules(const CkGitSource *source, const char *dir, GError **error);
