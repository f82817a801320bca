#include "sched/neighbours.h"

#include "base/process.h"
#include "host/gpu_lock.h"
#include "sched/link.h"

#include <fcntl.h>
#include <sys/stat.h>

CkFd ck_neighbours_open(void)
{
    g_autofree char *dir = ck_gpu_lock_dir();
    g_autofree char *machine = ck_gpu_lock_machine_name();
    g_autofree char *path = g_strdup_printf("%s/%s-compiling", dir, machine);
    const int file = open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
    /* Root in a container may be the one to make it. The folder is private. */
    if (file >= 0)
        fchmod(file, 0644);
    return file;
}

void ck_neighbours_announce(int shared_file, bool compiling)
{
    if (shared_file >= 0)
        fcntl(shared_file, F_OFD_SETLK, &(struct flock){.l_type = compiling ? F_RDLCK : F_UNLCK});
}

bool ck_neighbours_compile(int shared_file)
{
    struct flock conflict = {.l_type = F_WRLCK};
    if (shared_file >= 0 && fcntl(shared_file, F_OFD_GETLK, &conflict) == 0 &&
        conflict.l_type != F_UNLCK)
        return true;
    g_autoptr(GArray) launchers = ck_process_find_named(CK_LINK_LAUNCHER_NAME);
    for (guint i = 0; i < launchers->len; i++) {
        g_autoptr(GArray) compilers = ck_process_children(g_array_index(launchers, pid_t, i));
        if (compilers->len > 0)
            return true;
    }
    return false;
}
