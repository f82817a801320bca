#include "base/lock.h"

#include "base/dry_run.h"
#include "base/error.h"
#include "base/message.h"
#include "base/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

/* The holder may have removed the file, and a lock on a removed file excludes nobody. */
static bool is_still_at(int fd, const char *path)
{
    struct stat held;
    struct stat named;
    return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

static bool acquire(const char *path, bool wait, const char *message, CkFd *lock, GError **error)
{
    *lock = -1;
    while (!ck_dry_run()) {
        g_auto(CkFd) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (fd < 0)
            return ck_fail_errno(error, "cannot open the lock %s", path);
        for (int mode = LOCK_EX | LOCK_NB; flock(fd, mode) != 0; mode = LOCK_EX) {
            if (wait && (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP))
                break;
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
            *lock = ck_fd_steal(&fd);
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
