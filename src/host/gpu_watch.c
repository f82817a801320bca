#include "host/gpu_watch.h"

#include "base/file.h"
#include "base/process.h"
#include "base/signals.h"
#include "base/text.h"
#include "host/sysroot.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A driver's percentage is an average, which takes up to a second to forget our own work. */
    SETTLE_MS = 3000,
    SETTLE_PAUSE_MS = 100,
    /* On an H200 a CUDA context takes 520 MiB, and ncu 140 that no process is charged with. */
    HIDDEN_CONTEXT_MIB = 256,
    /* The total and its parts are read one after the other, so once proves nothing. */
    HIDDEN_LOOKS = 3,
};

/* The kernel gives the host's pid namespace this number. */
#define HOST_PID_NAMESPACE 0xEFFFFFFCU

/* The tables are sets of pids. */
struct CkGpuWatch {
    const CkGpu *gpu;
    CkGpuSharing sharing;
    GHashTable *residents; /* on the GPU before the measurement */
    GHashTable *ours;      /* every descendant seen so far */
    GHashTable *newcomers; /* on the GPU at the last look, and in neither of those */
    bool pids_match;       /* the driver has listed one of ours under its own pid */
    guint most_clients;    /* how many of ours have had the driver open at once */
    int64_t unlisted_mib;  /* before the measurement: the memory of no listed process */
    guint hidden_looks;    /* how many in a row have found much more of that */
};

static GHashTable *pids_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

static bool has_pid(GHashTable *pids, pid_t pid)
{
    return g_hash_table_contains(pids, GINT_TO_POINTER(pid));
}

/* Negative when that is not known. */
static int64_t unlisted_mib(const CkGpuUse *use)
{
    if (use->memory_bytes < 0)
        return -1;
    int64_t rest = use->memory_bytes / (int64_t)CK_MIB;
    for (guint i = 0; i < use->processes->len; i++) {
        const int mib = g_array_index(use->processes, CkGpuProcess, i).mib;
        if (mib < 0)
            return -1;
        rest -= mib;
    }
    return MAX(rest, 0);
}

static bool is_in_host_pid_namespace(void)
{
    g_autofree char *path = ck_sysroot_path("/proc/self/ns/pid");
    struct stat info;
    return stat(path, &info) == 0 && info.st_ino == HOST_PID_NAMESPACE;
}

/* A program that is idle on the GPU, and could wake unseen. */
static bool has_hidden_resident(const CkGpu *gpu, const CkGpuUse *use)
{
    for (guint i = 0; i < use->processes->len; i++)
        if (!ck_gpu_process_shows_activity(gpu, &g_array_index(use->processes, CkGpuProcess, i)))
            return true;
    return gpu->vendor == CK_VENDOR_NVIDIA && unlisted_mib(use) >= HIDDEN_CONTEXT_MIB &&
           !is_in_host_pid_namespace();
}

CkGpuWatch *ck_gpu_watch_new(const CkGpu *gpu, const CkGpuUse *before)
{
    CkGpuWatch *watch = g_new(CkGpuWatch, 1);
    *watch = (CkGpuWatch){
        .gpu = gpu,
        .residents = pids_new(),
        .ours = pids_new(),
        .newcomers = pids_new(),
        .unlisted_mib = unlisted_mib(before),
    };
    if (ck_gpu_is_busy(gpu, before))
        watch->sharing = CK_GPU_SHARED;
    else if (before->busy_percent < 0 || has_hidden_resident(gpu, before))
        watch->sharing = CK_GPU_SHARING_UNKNOWN;
    for (guint i = 0; i < before->processes->len; i++)
        g_hash_table_add(watch->residents,
                         GINT_TO_POINTER(g_array_index(before->processes, CkGpuProcess, i).pid));
    return watch;
}

void ck_gpu_watch_free(CkGpuWatch *watch)
{
    g_hash_table_unref(watch->residents);
    g_hash_table_unref(watch->ours);
    g_hash_table_unref(watch->newcomers);
    g_free(watch);
}

static bool has_driver_open(pid_t pid)
{
    g_autofree char *dir = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *link = g_build_filename(dir, names->pdata[i], NULL);
        g_autofree char *file = g_file_read_link(link, NULL);
        if (file &&
            (g_str_has_suffix(file, "/dev/kfd") || g_str_has_suffix(file, "/dev/nvidiactl")))
            return true;
    }
    return false;
}

static void note_descendants(CkGpuWatch *watch)
{
    g_autoptr(GArray) family = ck_process_family(getpid());
    guint clients = 0;
    for (guint i = 0; i < family->len; i++) {
        const pid_t pid = g_array_index(family, pid_t, i);
        g_hash_table_add(watch->ours, GINT_TO_POINTER(pid));
        clients += has_driver_open(pid);
    }
    watch->most_clients = MAX(watch->most_clients, clients);
}

/* False too for a process that has gone, or whose parent is outside our container. */
static bool is_known_stranger(pid_t pid)
{
    while (pid > 1 && pid != getpid())
        pid = ck_process_parent(pid);
    return pid == 1 && getpid() != 1;
}

/* Returns how many newcomers were there at the last look too, or are known to be strangers. Any
 * other may be a short-lived process of ours. */
static guint classify(CkGpuWatch *watch, const GArray *processes)
{
    g_autoptr(GHashTable) earlier = watch->newcomers;
    watch->newcomers = pids_new();
    guint lasting = 0;
    guint residents = 0;
    for (guint i = 0; i < processes->len; i++) {
        const CkGpuProcess *process = &g_array_index(processes, CkGpuProcess, i);
        if (has_pid(watch->residents, process->pid)) {
            residents++;
            if (ck_gpu_process_is_active(watch->gpu, process))
                watch->sharing = CK_GPU_SHARED;
        } else if (has_pid(watch->ours, process->pid)) {
            watch->pids_match = true;
        } else {
            g_hash_table_add(watch->newcomers, GINT_TO_POINTER(process->pid));
            lasting += has_pid(earlier, process->pid) ||
                       (watch->pids_match && is_known_stranger(process->pid));
        }
    }
    /* One that has left did something first, and the driver forgets a process's figures with it. */
    if (residents < g_hash_table_size(watch->residents))
        watch->sharing = CK_GPU_SHARED;
    return lasting;
}

/* What it has from cudaMallocManaged, wherever that now lies. */
static int64_t managed_mib(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid);
    g_autofree char *text = ck_file_read_text(path, CK_SYSROOT_MAX_FILE_BYTES, NULL);
    g_auto(GStrv) lines = ck_split_list(text ? text : "", "\n");
    guint64 bytes = 0;
    for (char **line = lines; *line; line++) {
        char *dash = NULL;
        const guint64 start = g_ascii_strtoull(*line, &dash, 16);
        if (g_str_has_suffix(*line, "/dev/nvidia-uvm"))
            bytes += g_ascii_strtoull(dash + 1, NULL, 16) - start;
    }
    return (int64_t)(bytes / CK_MIB);
}

/* In a container NVIDIA's driver lists no process from outside, and charges ours with its load.
 * It shows only by the memory that it takes. */
static bool has_hidden_memory(const CkGpuWatch *watch, const CkGpuUse *use)
{
    if (use->processes->len == 0 || watch->unlisted_mib < 0 || is_in_host_pid_namespace())
        return false;
    int64_t growth = unlisted_mib(use) - watch->unlisted_mib;
    for (guint i = 0; i < use->processes->len && growth >= HIDDEN_CONTEXT_MIB; i++)
        growth -= managed_mib(g_array_index(use->processes, CkGpuProcess, i).pid);
    return growth >= HIDDEN_CONTEXT_MIB;
}

void ck_gpu_watch_expect_container(CkGpuWatch *watch)
{
    watch->most_clients = MAX(watch->most_clients, 1);
}

void ck_gpu_watch_look(CkGpuWatch *watch)
{
    if (watch->sharing == CK_GPU_SHARED)
        return;
    g_auto(CkGpuUse) use = ck_gpu_use(watch->gpu);
    note_descendants(watch);
    watch->hidden_looks = has_hidden_memory(watch, &use) ? watch->hidden_looks + 1 : 0;
    if (watch->hidden_looks >= HIDDEN_LOOKS)
        watch->sharing = CK_GPU_SHARED;
    const guint newcomers = classify(watch, use.processes);
    /* In a container the driver may give the host's pids. Ours can then only be counted. */
    if (newcomers > (watch->pids_match ? 0 : watch->most_clients))
        watch->sharing = CK_GPU_SHARED;
}

CkGpuSharing ck_gpu_watch_so_far(const CkGpuWatch *watch)
{
    return watch->sharing;
}

CkGpuSharing ck_gpu_watch_finish(CkGpuWatch *watch)
{
    const gint64 deadline = g_get_monotonic_time() + SETTLE_MS * G_TIME_SPAN_MILLISECOND;
    while (watch->sharing != CK_GPU_SHARED) {
        g_auto(CkGpuUse) use = ck_gpu_use(watch->gpu);
        classify(watch, use.processes);
        if (use.busy_percent < CK_GPU_BUSY_PERCENT && g_hash_table_size(watch->newcomers) == 0)
            break;
        if (g_get_monotonic_time() >= deadline || ck_signals_caught())
            watch->sharing = CK_GPU_SHARED;
        else
            g_usleep(SETTLE_PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    }
    return watch->sharing;
}
