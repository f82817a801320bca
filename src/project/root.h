/* Which project a command is about. */
#pragma once

#include "base/error.h"
#include "project/markers.h"

/* The root's real path: the nearest marker at or above the working directory; else the one above
 * `invoked_as` (argv[0]); else the outermost CMakeLists.txt up to the git top. Fails with
 * CK_ERROR_NOT_FOUND. */
char *ck_project_find_root(const char *invoked_as, GError **error);
