/* The values of a container's --env options. Whoever may use an engine sees a container's labels
 * and environment, and everyone the engine's command line. So the values go into a file that only
 * the user can read, which the container gets as CK_INSIDE_ENV_FILE.
 *
 * It has an entry for each option, in order, with a NUL after it: "NAME=value", or "NAME" for one
 * that had no value to pass on. */
#pragma once

#include "base/error.h"

bool ck_env_file_write(const char *path, const GPtrArray *entries, GError **error);
/* The entries, or NULL. */
GPtrArray *ck_env_file_read(const char *path, GError **error);
/* Does nothing for NULL. */
void ck_env_file_remove(const char *path);

/* Inside a container: puts its variables into this process's environment. */
bool ck_env_file_apply(GError **error);
