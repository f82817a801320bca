/* Inside a container: turning from root into the caller. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* What the kernel shows for a group that has no number in this user namespace. */
#define CK_UNMAPPED_GROUP 65534

/* Gives the ids a name and a home in the image's user database, keeps the caller's groups and
 * those of the GPUs, gives up root, and sets HOME, USER and a PATH that starts with this program's
 * folder. */
bool ck_account_enter(uid_t uid, gid_t gid, const char *name, GError **error);

/* Puts this program's folder at the start of PATH. */
void ck_account_put_tools_first(void);
