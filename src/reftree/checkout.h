/* The files of one commit in a folder of ck's own. The user's repository is only read: it learns of
 * no work tree, and its index and hooks are not used. */
#pragma once

#include "project/git.h"

/* Makes `dir` hold `commit` and its submodules, and nothing else. Files that are right already keep
 * their times. It mends whatever a killed call left. The caller sees to it that no other runs. */
bool ck_ref_checkout(const CkGit *git, const char *commit, const char *dir, GError **error);

/* Whether `dir` holds a checkout, with each of its submodules that the user has at `top`. */
bool ck_ref_checkout_is_whole(const char *top, const char *dir);
