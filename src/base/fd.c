#include "base/fd.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

void ck_fd_close(CkFd *fd)
{
    const int cause = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
}

void ck_fd_close_all_except(bool (*is_kept)(int fd))
{
    GDir *dir = g_dir_open("/proc/self/fd", 0, NULL);
    int highest = STDERR_FILENO;
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        highest = MAX(highest, (int)g_ascii_strtoll(name, NULL, 10));
    g_clear_pointer(&dir, g_dir_close);
    for (int fd = 0; fd <= highest; fd++)
        if (!is_kept(fd))
            close(fd);
}

bool ck_fd_write(int fd, const char *data, size_t length)
{
    while (length > 0) {
        const ssize_t written = write(fd, data, length);
        if (written >= 0) {
            data += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool ck_stream_flush(FILE *stream)
{
    /* stdio remembers that a write failed, but not why; one more byte asks again. */
    if (ferror(stream))
        fputc('\n', stream);
    errno = EIO;
    return fflush(stream) == 0 && !ferror(stream);
}

bool ck_fd_peer_is_us(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

ssize_t ck_fd_read_some(int fd, GString *buffer)
{
    char chunk[65536];
    const ssize_t length = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
    if (length > 0)
        g_string_append_len(buffer, chunk, length);
    return length;
}
