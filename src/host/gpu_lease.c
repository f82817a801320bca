#include "host/gpu_lease.h"

#include "base/file.h"
#include "base/message.h"
#include "base/signals.h"
#include "base/text.h"
#include "host/gpu_lock.h"

#include <string.h>

enum {
    PAUSE_MS = 250,
    /* With more memory in use, an idle GPU has a program that may wake at any time. */
    EMPTY_MIB = 512,
};

/* What a GPU must be to be taken, from the best to the worst. */
typedef enum {
    NEED_EMPTY,
    NEED_IDLE,
    NEED_UNLOCKED,
} Need;

static bool meets(const CkGpu *gpu, const CkGpuUse *use, Need need)
{
    if (need == NEED_EMPTY &&
        (use->processes->len > 0 || use->memory_bytes > EMPTY_MIB * (int64_t)CK_MIB))
        return false;
    return need == NEED_UNLOCKED || !ck_gpu_is_busy(gpu, use);
}

static char *describe_holder(const CkGpu *gpu)
{
    g_autoptr(CkGpuHolder) holder = ck_gpu_holder(gpu);
    g_autofree char *who = ck_gpu_holder_describe(holder ? holder : &(CkGpuHolder){0});
    return g_strdup_printf("GPU %u is held by %s", gpu->position, who);
}

static char *describe_use(const CkGpu *gpu, const CkGpuUse *use)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "GPU %u is busy with another program", gpu->position);
    if (use->busy_percent >= CK_GPU_BUSY_PERCENT)
        g_string_append_printf(text, " (%d%%)", use->busy_percent);
    for (guint i = 0; i < use->processes->len; i++)
        g_string_append_printf(text, ", pid %d",
                               g_array_index(use->processes, CkGpuProcess, i).pid);
    return g_string_free(text, FALSE);
}

static CkGpuLease *try_gpu(const CkGpu *gpu, const char *purpose, Need need, GPtrArray *obstacles)
{
    g_autoptr(CkGpuHolder) holder = ck_gpu_holder(gpu);
    if (holder) {
        g_ptr_array_add(obstacles, describe_holder(gpu));
        return NULL;
    }
    /* Before it is locked, so that a ck that only waits never shows as the holder. */
    g_auto(CkGpuUse) use = ck_gpu_use(gpu);
    if (!meets(gpu, &use, need)) {
        g_ptr_array_add(obstacles, describe_use(gpu, &use));
        return NULL;
    }
    g_auto(CkFd) lock = -1;
    g_autoptr(GError) error = NULL;
    if (!ck_gpu_lock_try(gpu, purpose, &lock, &error)) {
        ck_warn("other ck processes cannot see that GPU %u is taken: %s\n"
                "XDG_STATE_HOME can name a folder on a local disk.",
                gpu->position, error->message);
    } else if (lock < 0) {
        g_ptr_array_add(obstacles, describe_holder(gpu));
        return NULL;
    }
    CkGpuLease *lease = g_new(CkGpuLease, 1);
    *lease = (CkGpuLease){gpu, ck_fd_steal(&lock), ck_gpu_watch_new(gpu, &use)};
    return lease;
}

CkGpuLease *ck_gpu_lease_try(const CkGpu *gpu, const char *purpose, bool even_if_busy,
                             char **obstacle)
{
    g_autoptr(GPtrArray) obstacles = ck_strings_new();
    CkGpuLease *lease = try_gpu(gpu, purpose, even_if_busy ? NEED_UNLOCKED : NEED_IDLE, obstacles);
    if (!lease && obstacle)
        *obstacle = g_strdup(obstacles->pdata[0]);
    return lease;
}

static CkGpuLease *try_best(const GPtrArray *gpus, const char *purpose, Need worst,
                            GPtrArray *obstacles)
{
    for (Need need = gpus->len > 1 ? NEED_EMPTY : worst; need <= worst; need++) {
        g_ptr_array_set_size(obstacles, 0);
        for (guint i = 0; i < gpus->len; i++) {
            CkGpuLease *lease = try_gpu(gpus->pdata[i], purpose, need, obstacles);
            if (lease)
                return lease;
        }
    }
    return NULL;
}

static CkGpuLease *take_by(const GPtrArray *gpus, const CkGpuRequest *request, gint64 deadline,
                           GError **error)
{
    for (bool first = true; ck_signals_check(error); first = false) {
        const bool late = g_get_monotonic_time() >= deadline;
        g_autoptr(GPtrArray) obstacles = ck_strings_new();
        CkGpuLease *lease =
            try_best(gpus, request->purpose, late ? NEED_UNLOCKED : NEED_IDLE, obstacles);
        if (lease)
            return lease;
        g_autofree char *reasons = ck_strings_join(obstacles, "\n  ");
        if (late) {
            ck_error_set(error, CK_ERROR_FAILED,
                         "no GPU came free in %" G_GINT64_FORMAT " s:\n  %s\n"
                         "CK_GPU_WAIT sets the seconds to wait.",
                         request->wait_seconds, reasons);
            return NULL;
        }
        if (first)
            ck_note("Waiting up to %" G_GINT64_FORMAT " s (CK_GPU_WAIT) for a free GPU:\n  %s",
                    request->wait_seconds, reasons);
        g_usleep(PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    }
    return NULL;
}

static gint64 deadline_of(const CkGpuRequest *request)
{
    return g_get_monotonic_time() + request->wait_seconds * G_TIME_SPAN_SECOND;
}

CkGpuLease *ck_gpu_lease_take(const GPtrArray *gpus, const CkGpuRequest *request, GError **error)
{
    return take_by(gpus, request, deadline_of(request), error);
}

static int compare_lock_names(const void *left, const void *right)
{
    g_autofree char *a = ck_gpu_lock_name(*(const CkGpu *const *)left);
    g_autofree char *b = ck_gpu_lock_name(*(const CkGpu *const *)right);
    return strcmp(a, b);
}

/* All take them in one order, so that no two wait for each other. */
GPtrArray *ck_gpu_lease_take_all(const GPtrArray *gpus, const CkGpuRequest *request, GError **error)
{
    const gint64 deadline = deadline_of(request);
    g_autoptr(GPtrArray) remaining = g_ptr_array_new();
    g_ptr_array_extend(remaining, (GPtrArray *)gpus, NULL, NULL);
    g_ptr_array_sort(remaining, compare_lock_names);
    g_autoptr(GPtrArray) leases = g_ptr_array_new_with_free_func((GDestroyNotify)ck_gpu_lease_free);
    for (guint i = 0; i < remaining->len; i++) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();
        g_ptr_array_add(one, remaining->pdata[i]);
        CkGpuLease *lease = take_by(one, request, deadline, error);
        if (!lease)
            return NULL;
        g_ptr_array_add(leases, lease);
    }
    return g_steal_pointer(&leases);
}

void ck_gpu_lease_free(CkGpuLease *lease)
{
    if (!lease)
        return;
    ck_fd_close(&lease->lock);
    ck_gpu_watch_free(lease->watch);
    g_free(lease);
}
