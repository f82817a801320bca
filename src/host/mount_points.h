/* Where file systems, and folders of them, are mounted now. */
#pragma once

#include <glib.h>

/* Of real paths. Empty without /proc. */
GPtrArray *ck_mount_points(void);

/* The deepest one at or above the real `path`, which need not exist. */
char *ck_mount_point_of(const char *path);
