#include "host/gpu_lock.h"

#include "base/file.h"
#include "base/text.h"
#include "base/user.h"
#include "format/json.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FORMAT = 1,
    MACHINE_HASH_LENGTH = 12,
};

/* The folder lies in the one that the earliest containers have as their home. */
char *ck_gpu_lock_dir(void)
{
    if (ck_getenv(CK_INSIDE_VARIABLE))
        return g_strdup(CK_GPU_LOCKS_INSIDE);
    g_autofree char *state = ck_user_state_dir();
    return g_build_filename(state, "home", ".ck-gpu-locks", NULL);
}

/* A container has a host name of its own, but the host's boot id. */
char *ck_gpu_lock_machine_name(void)
{
    g_autofree char *boot_id = ck_file_read_text("/proc/sys/kernel/random/boot_id", CK_MIB, NULL);
    const char *const identity[] = {boot_id};
    return ck_text_hash(identity, G_N_ELEMENTS(identity), MACHINE_HASH_LENGTH);
}

/* Some AMD GPUs have no UUID, and the partitions of one share both UUID and bus id. Each has a
 * render device, which keeps its name in a container. */
char *ck_gpu_lock_name(const CkGpu *gpu)
{
    if (gpu->uuid && (gpu->vendor == CK_VENDOR_NVIDIA || !gpu->device))
        return g_strcanon(g_strdup(gpu->uuid), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
    g_autofree char *machine = ck_gpu_lock_machine_name();
    if (gpu->device)
        return g_strdup_printf("%s-%s", machine, strrchr(gpu->device, '/') + 1);
    return g_strdup_printf("%s-gpu%u", machine, gpu->index);
}

static char *lock_path(const CkGpu *gpu)
{
    g_autofree char *dir = ck_gpu_lock_dir();
    g_autofree char *name = ck_gpu_lock_name(gpu);
    return g_build_filename(dir, name, NULL);
}

/* In place, since the lock is on this file. It only serves messages, so a full disk is no error. */
static void write_holder(int lock, const char *purpose)
{
    g_autoptr(CkJson) json = ck_json_new_stored(FORMAT);
    ck_json_add_string(json, "purpose", purpose);
    ck_json_add_string(json, "container", ck_getenv(CK_INSIDE_VARIABLE));
    ck_json_add_int(json, "pid", getpid());
    ck_json_add_int(json, "since", g_get_real_time() / G_USEC_PER_SEC);
    g_autofree char *text = ck_json_to_text(json);
    if (ftruncate(lock, 0) == 0)
        ck_fd_write(lock, text, strlen(text));
}

/* Unlike flock's, these locks can be asked about without being taken for a moment. */
bool ck_gpu_lock_try(const CkGpu *gpu, const char *purpose, CkFd *lock, GError **error)
{
    g_autofree char *dir = ck_gpu_lock_dir();
    g_autofree char *path = lock_path(gpu);
    if (g_mkdir_with_parents(dir, 0700) != 0)
        return ck_fail_errno(error, "cannot make the folder %s", dir);
    /* Open to all, for root in a container may be the one to make it. The folder is private. */
    g_auto(CkFd) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (fd < 0)
        return ck_fail_errno(error, "cannot open %s", path);
    fchmod(fd, 0666);
    if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0)
        return errno == EAGAIN || errno == EACCES || ck_fail_errno(error, "cannot lock %s", path);
    write_holder(fd, purpose);
    *lock = ck_fd_steal(&fd);
    return true;
}

CkGpuHolder *ck_gpu_holder(const CkGpu *gpu)
{
    g_autofree char *path = lock_path(gpu);
    g_auto(CkFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    struct flock conflict = {.l_type = F_RDLCK};
    if (fd < 0 || fcntl(fd, F_OFD_GETLK, &conflict) != 0 || conflict.l_type == F_UNLCK)
        return NULL;
    g_autoptr(CkJson) json = ck_json_load_stored(path, FORMAT, NULL);
    CkGpuHolder *holder = g_new(CkGpuHolder, 1);
    *holder = (CkGpuHolder){
        .purpose = g_strdup(ck_json_string(json, "purpose")),
        .container = g_strdup(ck_json_string(json, "container")),
        .pid = (pid_t)ck_json_int(json, "pid", 0),
        .since = ck_json_int(json, "since", 0),
    };
    return holder;
}

char *ck_gpu_holder_describe(const CkGpuHolder *holder)
{
    if (!holder->purpose)
        return g_strdup("another ck");
    return g_strdup_printf("ck %s (pid %d%s%s)", holder->purpose, holder->pid,
                           holder->container ? " in " : "",
                           holder->container ? holder->container : "");
}

void ck_gpu_holder_free(CkGpuHolder *holder)
{
    if (!holder)
        return;
    g_free(holder->purpose);
    g_free(holder->container);
    g_free(holder);
}
