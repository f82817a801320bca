#include "host/gpu_watch.h"

#include "base/file.h"
#include "base/process.h"
#include "base/signals.h"

#include <unistd.h>

enum {
    /* A driver's percentage is an average, which takes up to a second to forget our own work. */
    SETTLE_MS = 3000,
    SETTLE_PAUSE_MS = 100,
};

/* The tables are sets of pids. */
struct CkGpuWatch {
    const CkGpu *gpu;
    CkGpuSharing sharing;
    GHashTable *residents; /* on the GPU before the measurement */
    GHashTable *ours;      /* every descendant seen so far */
    GHashTable *newcomers; /* on the GPU at the last look, and in neither of those */
    bool pids_match;       /* the driver has listed one of ours under its own pid */
    guint most_clients;    /* how many of ours have had the driver open at once */
};

static GHashTable *pids_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

static bool has_pid(GHashTable *pids, pid_t pid)
{
    return g_hash_table_contains(pids, GINT_TO_POINTER(pid));
}

CkGpuWatch *ck_gpu_watch_new(const CkGpu *gpu, const CkGpuUse *before)
{
    CkGpuWatch *watch = g_new(CkGpuWatch, 1);
    *watch = (CkGpuWatch){gpu, CK_GPU_ALONE, pids_new(), pids_new(), pids_new(), false, 0};
    if (ck_gpu_is_busy(gpu, before))
        watch->sharing = CK_GPU_SHARED;
    else if (before->busy_percent < 0)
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

/* Returns how many newcomers were there at the last look too. One that was seen only once may be a
 * short-lived process of ours. */
static guint classify(CkGpuWatch *watch, const GArray *processes)
{
    g_autoptr(GHashTable) earlier = watch->newcomers;
    watch->newcomers = pids_new();
    guint lasting = 0;
    for (guint i = 0; i < processes->len; i++) {
        const CkGpuProcess *process = &g_array_index(processes, CkGpuProcess, i);
        if (has_pid(watch->residents, process->pid)) {
            if (ck_gpu_process_is_active(watch->gpu, process))
                watch->sharing = CK_GPU_SHARED;
        } else if (has_pid(watch->ours, process->pid)) {
            watch->pids_match = true;
        } else {
            g_hash_table_add(watch->newcomers, GINT_TO_POINTER(process->pid));
            lasting += has_pid(earlier, process->pid);
        }
    }
    return lasting;
}

void ck_gpu_watch_look(CkGpuWatch *watch)
{
    if (watch->sharing == CK_GPU_SHARED)
        return;
    g_auto(CkGpuUse) use = ck_gpu_use(watch->gpu);
    note_descendants(watch);
    const guint newcomers = classify(watch, use.processes);
    /* In a container the driver may give the host's pids. Ours can then only be counted. */
    if (newcomers > (watch->pids_match ? 0 : watch->most_clients))
        watch->sharing = CK_GPU_SHARED;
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
