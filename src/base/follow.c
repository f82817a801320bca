#include "base/follow.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAUSE_US = 100000
};

bool ck_follow_file(const char *path, CkFd *file, GError **error)
{
    g_auto(CkFd) fd = ck_fd_steal(file);
    g_autoptr(GString) text = g_string_new(NULL);
    for (fflush(stdout);; g_usleep(PAUSE_US)) {
        for (; fd >= 0 && ck_fd_read_some(fd, text) > 0; g_string_truncate(text, 0))
            if (!ck_fd_write(STDOUT_FILENO, text->str, text->len))
                return ck_fail_errno(error, "cannot write to standard output");
        struct stat named;
        struct stat opened;
        if (stat(path, &named) == 0 && (fstat(fd, &opened) != 0 || named.st_ino != opened.st_ino ||
                                        named.st_size < lseek(fd, 0, SEEK_CUR))) {
            ck_fd_close(&fd);
            fd = open(path, O_RDONLY | O_CLOEXEC);
        }
    }
}
