#include "container/replaced.h"

#include "base/path.h"
#include "container/layout.h"
#include "host/gpu_lock.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>

static bool is_replaced(const CkMount *mount, pid_t supervisor, bool made_by_ck)
{
    g_autofree char *shown = g_strdup_printf("/proc/%d/root%s", supervisor, mount->inside);
    struct stat inside;
    struct stat host;
    if (stat(shown, &inside) != 0)
        return false;
    if (stat(mount->host, &host) != 0)
        return errno == ENOENT && made_by_ck;
    return host.st_dev == inside.st_dev && host.st_ino != inside.st_ino;
}

const char *ck_replaced_folder(const CkSpec *spec, const CkContainer *container, int supervisor)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(supervisor, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0)
        return NULL;
    for (guint i = 0; i < container->mounts->len; i++) {
        const CkMount *mount = &g_array_index(container->mounts, CkMount, i);
        const bool made_by_ck = g_str_equal(mount->inside, CK_INSIDE_HOME) ||
                                g_str_equal(mount->inside, CK_GPU_LOCKS_INSIDE) ||
                                !g_strcmp0(mount->host, spec->build_dir);
        /* The user's other mounts are not touched: a share that hangs would hang every command. */
        const bool needed = made_by_ck || ck_path_below(container->checkout, mount->host) ||
                            (spec->build_dir && ck_path_below(spec->build_dir, mount->host));
        if (needed && is_replaced(mount, peer.pid, made_by_ck))
            return mount->host;
    }
    return NULL;
}
