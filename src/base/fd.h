/* File descriptors. `g_auto(CkFd) fd = open(...)` closes with its scope; ck_fd_steal hands over. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef int CkFd;

/* Closes an open descriptor and sets it to -1. Keeps errno. */
void ck_fd_close(CkFd *fd);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkFd, ck_fd_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* For a forked child: closes every open descriptor for which `is_kept` is false. */
void ck_fd_close_all_except(bool (*is_kept)(int fd));

/* Writes all of `data`, waiting where needed. False leaves the cause in errno. */
bool ck_fd_write(int fd, const char *data, size_t length);

/* Whether all that was written to `stream` has arrived. False leaves the cause in errno. */
bool ck_stream_flush(FILE *stream);

/* Whether the process at the other end of a unix socket runs as our user. */
bool ck_fd_peer_is_us(int socket);

/* Appends one read's worth to `buffer`. Returns as read does, except for EINTR. */
ssize_t ck_fd_read_some(int fd, GString *buffer);

static inline CkFd ck_fd_steal(CkFd *fd)
{
    const CkFd stolen = *fd;
    *fd = -1;
    return stolen;
}
