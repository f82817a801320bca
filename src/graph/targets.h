/* The files that a CMake target has built, found without loading build.ninja. */
#pragma once

#include "base/error.h"

/* Appends the path of its program or library to `paths`; when none bears its name, as with an
 * object library, those of its objects. */
bool ck_target_files(const char *build_dir, const char *target, GPtrArray *paths, GError **error);
