#include "profile/collect/gpus.h"

#include "base/dry_run.h"
#include "base/message.h"

/* Times from different kinds of GPU cannot be compared, and the program may be built for one. */
static void keep_like_first(GPtrArray *gpus)
{
    const CkGpu *first = gpus->pdata[0];
    for (guint i = gpus->len; i-- > 1;) {
        const CkGpu *gpu = gpus->pdata[i];
        if (g_strcmp0(gpu->target, first->target) != 0 || g_strcmp0(gpu->name, first->name) != 0 ||
            gpu->compute_units != first->compute_units)
            g_ptr_array_remove_index(gpus, i);
    }
}

bool ck_profile_gpus_take(CkVendor vendor, bool all, const CkGpuRequest *request,
                          CkProfileGpus *gpus, GError **error)
{
    gpus->leases = g_ptr_array_new_with_free_func((GDestroyNotify)ck_gpu_lease_free);
    if (ck_dry_run())
        return true;
    gpus->machine = ck_gpus_discover(CK_GPUS_THOROUGH);
    g_autoptr(GPtrArray) candidates = ck_gpus_possible(gpus->machine, vendor);
    if (candidates->len == 0)
        return true;
    const bool unknown = vendor == CK_VENDOR_NVIDIA && gpus->machine->cuda_order_unknown;
    if (unknown && !all)
        ck_note("Taking all %u GPUs: they differ, and CUDA does not say which it counts first.\n"
                "To take one, set CUDA_DEVICE_ORDER=PCI_BUS_ID or put its UUID in "
                "CUDA_VISIBLE_DEVICES.",
                candidates->len);
    if (unknown || all) {
        GPtrArray *leases = ck_gpu_lease_take_all(candidates, request, error);
        if (leases)
            g_ptr_array_extend_and_steal(gpus->leases, leases);
        return leases != NULL;
    }
    keep_like_first(candidates);
    CkGpuLease *lease = ck_gpu_lease_take(candidates, request, error);
    if (!lease)
        return false;
    g_ptr_array_add(gpus->leases, lease);
    gpus->pinned = lease->gpu;
    if (gpus->machine->visible->len > 1)
        ck_note("Profiling on GPU %u", lease->gpu->position);
    return true;
}

void ck_profile_gpus_release(CkProfileGpus *gpus)
{
    g_clear_pointer(&gpus->leases, g_ptr_array_unref);
    g_clear_pointer(&gpus->machine, ck_gpus_free);
}
