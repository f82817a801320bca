#include "bench/gpus.h"

#include "base/signals.h"
#include "host/gpu_keeper.h"
#include "tree/gpus.h"

enum {
    LOOK_EVERY_MS = 500,
};

/* A preset's masks narrow the choice, as the user's own do. */
static void adopt_masks(const CkProc *command)
{
    for (guint i = 0; i < command->env->len; i++) {
        g_auto(GStrv) change = g_strsplit(command->env->pdata[i], "=", 2);
        if (change[1] && g_str_has_suffix(change[0], "_VISIBLE_DEVICES"))
            g_setenv(change[0], change[1], TRUE);
    }
}

static GPtrArray *list_candidates(const CkSides *sides, const CkGpus *machine)
{
    if (sides->tree)
        return ck_tree_gpus(sides->tree, machine);
    g_autoptr(GPtrArray) amd = ck_gpus_possible(machine, CK_VENDOR_AMD);
    g_autoptr(GPtrArray) nvidia = ck_gpus_possible(machine, CK_VENDOR_NVIDIA);
    const bool prefers_amd =
        nvidia->len == 0 || (amd->len > 0 && !((const CkGpu *)amd->pdata[0])->integrated);
    return g_ptr_array_ref(prefers_amd ? amd : nvidia);
}

bool ck_bench_gpus_take(const CkSides *sides, bool all, const CkGpuRequest *request,
                        CkBenchGpus *gpus, GError **error)
{
    adopt_masks(sides->all[CK_AFTER].command);
    gpus->machine = ck_gpus_discover(CK_GPUS_THOROUGH);
    g_autoptr(GPtrArray) candidates = list_candidates(sides, gpus->machine);
    if (candidates->len == 0)
        return true;
    if (all || gpus->machine->undecided->len > 0) {
        gpus->leases = ck_gpu_lease_take_all(candidates, request, error);
        return gpus->leases != NULL;
    }
    CkGpuLease *lease = ck_gpu_lease_take(candidates, request, error);
    if (!lease)
        return false;
    gpus->leases = g_ptr_array_new_with_free_func((GDestroyNotify)ck_gpu_lease_free);
    g_ptr_array_add(gpus->leases, lease);
    for (int side = 0; side < 2; side++)
        if (sides->all[side].command)
            ck_gpu_pin(lease->gpu, sides->all[side].command);
    return true;
}

void ck_bench_gpus_clear(CkBenchGpus *gpus)
{
    g_clear_pointer(&gpus->leases, g_ptr_array_unref);
    g_clear_pointer(&gpus->machine, ck_gpus_free);
}

static const CkGpuLease *lease_at(const CkBenchGpus *gpus, guint index)
{
    return gpus->leases && index < gpus->leases->len ? gpus->leases->pdata[index] : NULL;
}

char *ck_bench_gpus_describe(const CkBenchGpus *gpus)
{
    if (!gpus->leases)
        return NULL;
    if (gpus->leases->len > 1)
        return g_strdup_printf("%u GPUs", gpus->leases->len);
    const CkGpu *gpu = lease_at(gpus, 0)->gpu;
    const char *model = gpu->name ? gpu->name : gpu->target;
    return model ? g_strdup_printf("GPU %u (%s)", gpu->position, model)
                 : g_strdup_printf("GPU %u", gpu->position);
}

void ck_bench_gpus_look(CkBenchGpus *gpus)
{
    if (g_get_monotonic_time() < gpus->next_look)
        return;
    for (guint i = 0; lease_at(gpus, i) && !ck_signals_caught(); i++)
        ck_gpu_watch_look(lease_at(gpus, i)->watch);
    gpus->next_look = g_get_monotonic_time() + LOOK_EVERY_MS * G_TIME_SPAN_MILLISECOND;
}

bool ck_bench_gpus_are_shared(const CkBenchGpus *gpus)
{
    for (guint i = 0; lease_at(gpus, i); i++)
        if (ck_gpu_watch_so_far(lease_at(gpus, i)->watch) == CK_GPU_SHARED)
            return true;
    return false;
}

/* After Ctrl-C nobody waits for the driver's figures to forget our own runs. */
CkGpuSharing ck_bench_gpus_finish(const CkBenchGpus *gpus)
{
    if (gpus->leases && !ck_signals_caught())
        return ck_gpu_keeper_sharing(gpus->leases);
    return ck_bench_gpus_are_shared(gpus) ? CK_GPU_SHARED : CK_GPU_SHARING_UNKNOWN;
}
