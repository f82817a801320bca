/* Which folders outside a checkout its container may see. The user's flags, settings and links can
 * ask for any. Files that came with a clone or an archive, as those that git tracks did, can ask
 * for none. Each function warns of what it refuses. */
#pragma once

#include "project/git.h"

/* What names a build directory. With neither field set, the project's files do, or nothing does. */
typedef struct {
    bool by_user;      /* a flag, a variable or the user's config.ini */
    const char *typed; /* then the flag's or variable's text, else NULL */
    const char *file;  /* or a file at the root, which is the user's unless git tracks it */
} CkDirChoice;

/* `dir` is a real path outside `root`. */
bool ck_trust_build_dir(const char *root, const char *dir, const CkDirChoice *choice);

/* A mount from the user's settings, which hold for every checkout, must not lead through a link
 * that this one brought along. `root` may be NULL. */
bool ck_trust_mount(const char *root, const char *value);

/* Whether the git folders are this work tree's own, and not just named by a file in it. Does not
 * warn. */
bool ck_trust_git_dirs(const CkGit *git);

/* Whether the checkout shares its history with the repository whose objects are in `lender`. */
bool ck_trust_lender(const CkGit *git, const char *lender);
