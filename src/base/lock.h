/* Exclusive locks on files. The kernel releases them however the holder ends. */
#pragma once

#include "base/fd.h"

/* Takes the lock at `path`, creating the file; closing `*lock` releases it. While another process
 * holds it, shows `waiting_note` (unless NULL) once and waits. --dry-run gives -1 and true.
 * On a file system with no locks, as some Lustre and NFS mounts are, other machines pass. */
bool ck_lock_take(const char *path, const char *waiting_note, CkFd *lock, GError **error);

/* The same, but fails with `busy_message` instead of waiting, and fails where there are no locks.
 */
bool ck_lock_try(const char *path, const char *busy_message, CkFd *lock, GError **error);

bool ck_lock_is_held(const char *path);
