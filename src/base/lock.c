#include "base/lock.h"

#include "base/dry_run.h"
#include "base/error.h"
#include "base/message.h"
#include "base/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

/* The holder may have removed the file, and a lock on a removed file excludes nobody. */
static bool is_still_at(int fd, const char *path)
{
    struct stat held;
    struct stat named;
    return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

/* Where the file system has no locks, a socket named after the file excludes at least this
 * machine's other processes. `*held` stays -1 if there are no sockets either. */
static bool take_socket_instead(int file, const char *waiting_note, CkFd *held, GError **error)
{
    struct stat info;
    g_auto(CkFd) claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (claim < 0 || fstat(file, &info) != 0)
        return true;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "ck-lock-%jx-%jx",
               (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
    while (bind(claim, (const struct sockaddr *)&address, sizeof address) != 0) {
        if (errno != EADDRINUSE)
            return true;
        if (!ck_signals_check(error))
            return false;
        if (waiting_note)
            ck_note("%s", waiting_note);
        waiting_note = NULL;
        g_usleep(G_USEC_PER_SEC / 10);
    }
    *held = ck_fd_steal(&claim);
    return true;
}

static bool acquire(const char *path, bool wait, const char *message, CkFd *lock, GError **error)
{
    *lock = -1;
    while (!ck_dry_run()) {
        g_auto(CkFd) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (fd < 0)
            return ck_fail_errno(error, "cannot open the lock %s", path);
        g_auto(CkFd) substitute = -1;
        for (int mode = LOCK_EX | LOCK_NB; flock(fd, mode) != 0; mode = LOCK_EX) {
            if (wait && (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP)) {
                if (!take_socket_instead(fd, message, &substitute, error))
                    return false;
                break;
            }
            if (errno != EWOULDBLOCK && errno != EINTR)
                return ck_fail_errno(error, "cannot lock %s", path);
            if (!wait)
                return ck_fail(error, CK_ERROR_FAILED, "%s", message);
            if (!ck_signals_check(error))
                return false;
            if (message)
                ck_note("%s", message);
            message = NULL;
        }
        if (is_still_at(fd, path)) {
            *lock = ck_fd_steal(substitute >= 0 ? &substitute : &fd);
            break;
        }
    }
    return true;
}

bool ck_lock_take(const char *path, const char *waiting_note, CkFd *lock, GError **error)
{
    return acquire(path, true, waiting_note, lock, error);
}

bool ck_lock_try(const char *path, const char *busy_message, CkFd *lock, GError **error)
{
    return acquire(path, false, busy_message, lock, error);
}

bool ck_lock_is_held(const char *path)
{
    g_auto(CkFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}
