/* Reading, replacing and removing files. Errors name the file; a missing one gives
 * CK_ERROR_NOT_FOUND. What changes the disk does nothing under --dry-run. */
#pragma once

#include "base/error.h"

#include <stdio.h>
#include <sys/types.h>

#define CK_MIB ((size_t)1024 * 1024)

/* The whole file with a NUL after it, or NULL. More than `limit` bytes give CK_ERROR_LIMIT.
 * Pipes, /proc and /sys work too. `length` may be NULL. */
char *ck_file_read(const char *path, size_t limit, size_t *length, GError **error);
/* The same less a UTF-8 byte-order mark, with CRLF as LF. Refuses NUL bytes, as in UTF-16. */
char *ck_file_read_text(const char *path, size_t limit, GError **error);
/* The last `lines` lines, from the last 16 MiB at most. */
char *ck_file_read_tail(const char *path, size_t lines, GError **error);
/* The same from the open file `path`, which is left where those lines end. */
char *ck_file_read_tail_from(int fd, const char *path, size_t lines, GError **error);
/* Whether its first line is a "#!" that names Python. */
bool ck_file_is_python_script(const char *path);

/* Replaces the file whole, by rename. A `length` of -1 means a string. */
bool ck_file_write(const char *path, const char *data, gssize length, GError **error);
/* Replaces `to` with a copy of `from`, with its permissions. */
bool ck_file_copy(const char *from, const char *to, GError **error);

/* A file that is written piece by piece and appears only when committed. An existing file keeps
 * its permissions, and a symlink its place; a device or pipe is written in place. */
typedef struct {
    FILE *stream;
    char *path;
    char *temporary;
} CkAtomicFile;

CkAtomicFile *ck_atomic_file_open(const char *path, GError **error);
/* Reports any write to `stream` that failed, so callers need not check each. */
bool ck_atomic_file_commit(CkAtomicFile *file, GError **error);
void ck_atomic_file_free(CkAtomicFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkAtomicFile, ck_atomic_file_free)

/* Waits until a file or directory, and its name, would survive a power cut. */
bool ck_file_sync(const char *path, GError **error);

/* Makes a directory and its parents. */
bool ck_dir_make(const char *path, GError **error);
/* The names in a directory, sorted. */
GPtrArray *ck_dir_list(const char *path, GError **error);

/* Removes a file or a tree; follows no symlink and enters no other file system. A missing path
 * is fine. --dry-run prints the equivalent `rm`. */
bool ck_remove_tree(const char *path, GError **error);
/* The same for a temporary folder of ck's own, under --dry-run too. */
void ck_remove_temporary(const char *path);
