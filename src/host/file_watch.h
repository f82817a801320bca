/* Which of some files are read, loaded or run. inotify tells that without privileges, but only for
 * this machine, and not by which process. */
#pragma once

#include <glib.h>

typedef struct CkFileWatch CkFileWatch;

/* Of `paths` (strings), those are left out that are no regular files or that inotify refuses. */
CkFileWatch *ck_file_watch_new(const GPtrArray *paths);
void ck_file_watch_free(CkFileWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkFileWatch, ck_file_watch_free)

/* The set of paths that were opened and closed again, unless they were written first. Each is
 * reported only once. The caller frees it. */
GHashTable *ck_file_watch_read(CkFileWatch *watch);
