#include "container/devices.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "container/account.h"
#include "host/resources.h"
#include "host/sysroot.h"

#include <errno.h>
#include <glob.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The paths that match, as the container will name them. */
static GPtrArray *find(const char *pattern)
{
    g_autofree char *real = ck_sysroot_path(pattern);
    GPtrArray *paths = ck_strings_new();
    glob_t matches = {0};
    glob(real, 0, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        g_ptr_array_add(paths, g_strdup(matches.gl_pathv[i] + strlen(real) - strlen(pattern)));
    globfree(&matches);
    return paths;
}

void ck_devices_add_shared_memory(CkProc *run)
{
    /* Only a ceiling: it costs nothing until it is used. */
    const uint64_t shared_mib = MAX(ck_host_memory().total / 2 / CK_MIB, 8192);
    ck_proc_addf(run, "--shm-size=%" G_GUINT64_FORMAT "m", shared_mib);
}

void ck_devices_add_security(CkProc *run)
{
    ck_proc_add(run, "--security-opt=seccomp=unconfined", NULL);

    /* The other cure for SELinux would be to relabel the user's checkout. */
    g_autofree char *enforcing = ck_sysroot_read("/sys/fs/selinux", "enforce", NULL);
    if (enforcing && *enforcing == '1')
        ck_proc_add(run, "--security-opt=label=disable", NULL);
}

void ck_devices_add_basics(CkProc *run)
{
    ck_devices_add_shared_memory(run);
    ck_devices_add_security(run);
}

static GPtrArray *of_vendor(const GPtrArray *gpus, CkVendor vendor)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < gpus->len; i++)
        if (((const CkGpu *)gpus->pdata[i])->vendor == vendor)
            g_ptr_array_add(found, gpus->pdata[i]);
    return found;
}

/* ROCm fails to start under rootless Podman unless it has every render node, and WSL has a single
 * device for all GPUs. */
static bool must_pass_all(const CkEngine *engine)
{
    return (engine->rootless && engine->podman) || !ck_sysroot_exists("/dev/kfd");
}

static const char *identity(const CkGpu *gpu)
{
    g_autofree char *number = g_strdup_printf("gpu%u", gpu->index);
    return gpu->device ? gpu->device : g_intern_string(number);
}

GPtrArray *ck_devices_numbering(const CkEngine *engine, const CkGpus *gpus, const GPtrArray *chosen)
{
    g_autoptr(GPtrArray) amd = of_vendor(gpus->all, CK_VENDOR_AMD);
    GPtrArray *numbering = ck_strings_new();
    for (guint i = 0; i < amd->len; i++) {
        if (!chosen || g_ptr_array_find((GPtrArray *)chosen, amd->pdata[i], NULL))
            g_ptr_array_add(numbering, g_strdup(identity(amd->pdata[i])));
        else if (must_pass_all(engine))
            g_ptr_array_add(numbering, g_strdup(""));
    }
    return numbering;
}

/* The container's indices of those of `wanted` that it has. */
static char *amd_mask(const GPtrArray *numbering, const GPtrArray *wanted)
{
    g_autoptr(GPtrArray) indices = ck_strings_new();
    for (guint i = 0; i < wanted->len; i++) {
        guint index = 0;
        if (g_ptr_array_find_with_equal_func((GPtrArray *)numbering, identity(wanted->pdata[i]),
                                             g_str_equal, &index))
            g_ptr_array_add(indices, g_strdup_printf("%u", index));
    }
    g_autofree char *list = ck_strings_join(indices, ",");
    return g_strconcat("ROCR_VISIBLE_DEVICES=", list, NULL);
}

/* By UUID where there is one: CDI's indices and CUDA's need not agree. */
static GPtrArray *nvidia_names(const GPtrArray *nvidia)
{
    GPtrArray *names = ck_strings_new();
    for (guint i = 0; i < nvidia->len; i++) {
        const CkGpu *gpu = nvidia->pdata[i];
        g_ptr_array_add(names, gpu->uuid ? g_strdup(gpu->uuid) : g_strdup_printf("%u", gpu->index));
    }
    return names;
}

void ck_devices_translate_masks(const GPtrArray *numbering, GPtrArray *env)
{
    static const char *const masks[] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                        "CUDA_VISIBLE_DEVICES"};
    const guint before = env->len;
    for (size_t i = 0; i < G_N_ELEMENTS(masks); i++)
        if (g_getenv(masks[i]))
            g_ptr_array_add(env, g_strconcat(masks[i], "=", g_getenv(masks[i]), NULL));
    if (env->len == before)
        return;

    /* With no GPU known here, as for a remote engine, the masks go as they are. */
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    g_autoptr(GPtrArray) all_amd = of_vendor(gpus->all, CK_VENDOR_AMD);
    if (all_amd->len > 0 && numbering->len > 0) {
        g_autoptr(GPtrArray) amd = of_vendor(gpus->visible, CK_VENDOR_AMD);
        g_ptr_array_set_size(env, (gint)before);
        g_ptr_array_add(env, amd_mask(numbering, amd));
    } else if (all_amd->len == 0 && gpus->all->len > 0 && gpus->undecided->len == 0 &&
               g_getenv("CUDA_VISIBLE_DEVICES")) {
        g_autoptr(GPtrArray) names = nvidia_names(gpus->visible);
        g_autofree char *list = ck_strings_join(names, ",");
        g_ptr_array_set_size(env, (gint)before);
        g_ptr_array_add(env, g_strconcat("CUDA_VISIBLE_DEVICES=", list, NULL));
    }
}

static void add_device(CkProc *run, const char *path)
{
    g_autofree char *real = ck_sysroot_path(path);
    if (g_str_equal(real, path))
        ck_proc_addf(run, "--device=%s", path);
    else
        ck_proc_addf(run, "--device=%s:%s", real, path);
}

/* The numeric groups through which `devices` are open; names differ between host and image. */
static GPtrArray *owning_groups(const GPtrArray *devices)
{
    GPtrArray *groups = ck_strings_new();
    for (guint i = 0; i < devices->len; i++) {
        g_autofree char *real = ck_sysroot_path(devices->pdata[i]);
        struct stat info;
        if (stat(real, &info) != 0 || (info.st_mode & S_IWOTH) || !(info.st_mode & S_IWGRP))
            continue;
        g_autofree char *group = g_strdup_printf("%u", info.st_gid);
        ck_strings_add_once(groups, group);
    }
    return groups;
}

static bool keeps_groups(const CkEngine *engine)
{
    return engine->podman_command && g_strcmp0(engine->runtime, "crun") == 0;
}

/* As setfacl does, or a desktop's login. Unlike a group, that holds in a rootless container. */
static bool acl_admits_caller(const char *path)
{
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[512];
    } acl = {0};
    getxattr(path, "system.posix_acl_access", &acl, sizeof acl);
    for (size_t i = 0; i < G_N_ELEMENTS(acl.entries); i++)
        if (GUINT16_FROM_LE(acl.entries[i].e_tag) == ACL_USER &&
            GUINT32_FROM_LE(acl.entries[i].e_id) == getuid())
            return access(path, R_OK | W_OK) == 0;
    return false;
}

const char *ck_devices_amd_obstacle(const CkEngine *engine)
{
    g_autofree char *kfd = ck_sysroot_path("/dev/kfd");
    struct stat info;
    if (!engine->rootless || stat(kfd, &info) != 0 || (info.st_mode & S_IWOTH) ||
        info.st_uid == getuid() || info.st_gid == getgid() || keeps_groups(engine) ||
        acl_admits_caller(kfd))
        return NULL;
    return engine->podman_command
               ? "rootless Podman keeps the group that opens /dev/kfd only with the crun runtime\n"
                 "Install it (sudo apt install crun), and set runtime = \"crun\" under [engine] in "
                 "~/.config/containers/containers.conf."
               : "this rootless engine cannot keep the group that opens /dev/kfd\n"
                 "Use Podman with crun (export CK_ENGINE=podman), or: sudo setfacl -m "
                 "\"u:$USER:rw\" /dev/kfd /dev/dri/renderD*";
}

static void add_group(CkProc *run, const char *group)
{
    g_autofree char *option = g_strconcat("--group-add=", group, NULL);
    ck_strings_add_once(run->argv, option);
}

static void add_groups(const CkEngine *engine, const GPtrArray *devices, CkProc *run)
{
    g_autoptr(GPtrArray) groups = owning_groups(devices);
    const char *obstacle = ck_devices_amd_obstacle(engine);
    if (obstacle)
        ck_warn("%s", obstacle);
    for (guint i = 0; !engine->rootless && i < groups->len; i++)
        add_group(run, groups->pdata[i]);
    if (engine->rootless && groups->len > 0 && keeps_groups(engine))
        add_group(run, "keep-groups");
}

void ck_devices_add_caller_groups(const CkEngine *engine, CkProc *run)
{
    const int room = getgroups(0, NULL);
    g_autofree gid_t *groups = g_new0(gid_t, room + 1);
    const int count = getgroups(room, groups);
    for (int i = 0; i < count; i++) {
        g_autofree char *group = g_strdup_printf("%u", groups[i]);
        /* Root's group would open the image's own files. */
        if (groups[i] == 0 || groups[i] == getgid() || groups[i] == CK_UNMAPPED_GROUP)
            continue;
        if (!engine->rootless)
            add_group(run, group);
        else if (keeps_groups(engine) && !engine->remote)
            add_group(run, "keep-groups");
    }
}

/* By a device cgroup, as Slurm's. The engine runs outside it, and would pass the device on. */
static bool is_withheld(const char *device)
{
    g_autofree char *real = ck_sysroot_path(device);
    return access(real, R_OK | W_OK) != 0 && errno == EPERM;
}

/* One by one: the engine's own /dev/dri may hold more than the caller is shown. */
static void add_kfd(const CkEngine *engine, const GPtrArray *numbering, CkProc *run)
{
    g_autoptr(GPtrArray) devices = find("/dev/dri/renderD*");
    bool known = !must_pass_all(engine) && numbering->len > 0;
    for (guint i = 0; i < numbering->len; i++)
        known = known && g_str_has_prefix(numbering->pdata[i], "/dev/");
    for (guint i = devices->len; i-- > 0;)
        if (is_withheld(devices->pdata[i]) ||
            (known && !ck_strings_contain(numbering, devices->pdata[i])))
            g_ptr_array_remove_index(devices, i);

    add_device(run, "/dev/kfd");
    for (guint i = 0; i < devices->len; i++)
        add_device(run, devices->pdata[i]);
    g_ptr_array_add(devices, g_strdup("/dev/kfd"));
    add_groups(engine, devices, run);
}

static bool add_library(CkProc *run, const char *path, const char *target)
{
    g_autofree char *real = ck_sysroot_path(path);
    if (ck_sysroot_exists(path))
        ck_engine_add_bind(run, real, target, true);
    return ck_sysroot_exists(path);
}

/* WSL reaches the GPU through Windows, with libraries that only the host has. */
static void add_dxg(CkProc *run)
{
    add_device(run, "/dev/dxg");
    add_library(run, "/usr/lib/wsl/lib/libdxcore.so", "/usr/lib/libdxcore.so");
    if (add_library(run, "/opt/rocm/lib/librocdxg.so", "/usr/lib/librocdxg.so"))
        ck_proc_add(run, "--env=HSA_ENABLE_DXG_DETECTION=1", NULL);
    else
        add_library(run, "/opt/rocm/lib/libhsa-runtime64.so.1",
                    "/opt/rocm/lib/libhsa-runtime64.so.1");
}

static void add_amd(const CkEngine *engine, const CkGpus *gpus, const GPtrArray *chosen,
                    CkProc *run)
{
    g_autoptr(GPtrArray) wanted = of_vendor(chosen ? chosen : gpus->all, CK_VENDOR_AMD);
    g_autoptr(GPtrArray) numbering = ck_devices_numbering(engine, gpus, chosen);
    if (chosen && wanted->len == 0)
        return;
    if (ck_sysroot_exists("/dev/kfd"))
        add_kfd(engine, numbering, run);
    else if (ck_sysroot_exists("/dev/dxg") && (wanted->len > 0 || gpus->all->len == 0))
        add_dxg(run);
    if (chosen) {
        g_autofree char *mask = amd_mask(numbering, wanted);
        ck_proc_addf(run, "--env=%s", mask);
    }
}

static bool has_cdi_spec(void)
{
    g_autoptr(GPtrArray) lasting = find("/etc/cdi/*nvidia*");
    g_autoptr(GPtrArray) generated = find("/var/run/cdi/*nvidia*");
    return lasting->len + generated->len > 0;
}

const char *ck_devices_nvidia_obstacle(const CkEngine *engine)
{
    if (has_cdi_spec() || (!engine->podman && ck_is_installed("nvidia-container-runtime-hook")))
        return NULL;
    return engine->podman
               ? "Podman has no CDI description of the NVIDIA GPUs\n"
                 "Install the NVIDIA Container Toolkit, then: sudo nvidia-ctk cdi generate "
                 "--output=/etc/cdi/nvidia.yaml"
               : "Docker cannot pass on NVIDIA GPUs without the NVIDIA Container Toolkit\n"
                 "Install it: sudo apt install nvidia-container-toolkit && sudo systemctl restart "
                 "docker";
}

static void add_nvidia(const CkEngine *engine, const CkGpus *gpus, const GPtrArray *chosen,
                       CkProc *run)
{
    g_autoptr(GPtrArray) wanted = of_vendor(chosen ? chosen : gpus->all, CK_VENDOR_NVIDIA);
    if (wanted->len == 0)
        return;
    const char *obstacle = ck_devices_nvidia_obstacle(engine);
    if (obstacle && !chosen) {
        ck_warn("the container gets no NVIDIA GPU, and can only compile: %s", obstacle);
        return;
    }
    /* The engine's "all" includes those that a Slurm job withholds, or that we are not shown. */
    g_autoptr(GPtrArray) of_driver = find("/proc/driver/nvidia/gpus/*");
    const bool some = chosen || of_driver->len > wanted->len;
    g_autoptr(GPtrArray) names = some ? nvidia_names(wanted) : ck_strings_new();
    if (!some)
        g_ptr_array_add(names, g_strdup("all"));
    if (engine->podman || (has_cdi_spec() && !ck_is_installed("nvidia-container-runtime-hook"))) {
        for (guint i = 0; i < names->len; i++)
            ck_proc_addf(run, "--device=nvidia.com/gpu=%s", (const char *)names->pdata[i]);
        return;
    }
    g_autofree char *list = ck_strings_join(names, ",");
    ck_proc_add(run, "--gpus", NULL);
    ck_proc_addf(run, some ? "\"device=%s\"" : "%s", list);
}

void ck_devices_add(const CkEngine *engine, const CkGpus *gpus, const GPtrArray *chosen,
                    CkProc *run)
{
    add_amd(engine, gpus, chosen, run);
    add_nvidia(engine, gpus, chosen, run);
}
