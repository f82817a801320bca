/* The names of containers. The caller frees each. A NULL `branch` is a detached head. */
#pragma once

#include "project/git.h"

#include <stdbool.h>

/* Before the name of a container while `ck start --recreate` makes its successor. */
#define CK_ASIDE_PREFIX "ck_replaced_"

/* A branch as it appears in a name: '/' as '_', and little else than letters and digits. */
char *ck_naming_branch_part(const char *branch);

/* ck_USER_BRANCH as the scripts form it, which may be no valid name. */
char *ck_naming_plain(const char *user, const CkGit *git);

/* A valid, short name that no other user, checkout or branch gets. */
char *ck_naming_hashed(const char *user, const char *root, const CkGit *git);

bool ck_naming_is_valid(const char *name);

/* `text`, with the `ck start --recreate` and `ck exec --root` that it advises aimed at the
 * container `name`. Without that they would act on the branch's. NULL changes nothing. */
char *ck_naming_aim_advice(const char *text, const char *name);
