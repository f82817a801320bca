#include "sched/link.h"

#include <errno.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

CkFd ck_link_listen(char **name, GError **error)
{
    g_auto(CkFd) listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t length = sizeof address;
    /* Given no name, the kernel picks a free abstract one. */
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(sa_family_t)) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &length) != 0) {
        ck_error_set_errno(error, "cannot open the scheduler's socket");
        return -1;
    }
    *name = g_strdup(address.sun_path + 1);
    return ck_fd_steal(&listener);
}

CkFd ck_link_accept(int listener)
{
    for (int link; (link = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(link))
        if (ck_fd_peer_is_us(link))
            return link;
    return -1;
}

CkFd ck_link_connect(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path + 1, name, sizeof address.sun_path - 1);
    const size_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
    g_auto(CkFd) link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (link < 0 || connect(link, (struct sockaddr *)&address, (socklen_t)length) != 0 ||
        !ck_fd_peer_is_us(link))
        return -1;
    return ck_fd_steal(&link);
}

bool ck_link_send(int link, const CkLinkMessage *message)
{
    return TEMP_FAILURE_RETRY(send(link, message, sizeof *message, MSG_NOSIGNAL)) > 0;
}

bool ck_link_receive(int link, CkLinkMessage *message)
{
    if (TEMP_FAILURE_RETRY(recv(link, message, sizeof *message, 0)) != sizeof *message)
        return false;
    message->output[PATH_MAX - 1] = message->source[PATH_MAX - 1] = '\0';
    return true;
}

const char *ck_sched_argument_after(const char *const *arguments, const char *option)
{
    const char *found = NULL;
    for (; *arguments; arguments++)
        if (g_str_equal(*arguments, option))
            found = arguments[1];
    return found;
}

void ck_sched_remove_output(const char *path)
{
    struct stat info;
    if (lstat(path, &info) == 0 && S_ISREG(info.st_mode))
        unlink(path);
}
