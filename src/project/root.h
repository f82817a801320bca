/* Which project a command is about. */
#pragma once

#include "base/error.h"
#include "project/markers.h"

/* The root's real path: the nearest marker at or above the working directory; else the one above
 * `invoked_as` (argv[0]), unless we are in a project of another git checkout; else the outermost
 * CMakeLists.txt up to the git top; else the git top of a Make or setuptools project. Fails with
 * CK_ERROR_NOT_FOUND. */
char *ck_project_find_root(const char *invoked_as, GError **error);

/* The real path of the folder that -S names, which must exist. */
char *ck_project_named_root(const char *dir, GError **error);

/* The nearest folder at or above the working directory, and below `root`, whose CMakeLists.txt
 * starts a project of its own; or NULL. */
char *ck_project_find_inner(const char *root);

/* Fails unless `root` has a CMakeLists.txt, and says what ck can do there without one. */
bool ck_project_check_is_cmake(const char *root, GError **error);
