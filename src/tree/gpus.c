#include "tree/gpus.h"

#include "tree/architectures.h"

GPtrArray *ck_tree_gpus(const CkTree *tree, const CkGpus *gpus)
{
    char *lists[2] = {NULL};
    if (gpus->visible->len > 0)
        ck_architectures_of_tree(tree, lists);
    g_autofree char *for_amd = lists[CK_VENDOR_AMD];
    g_autofree char *for_nvidia = lists[CK_VENDOR_NVIDIA];
    g_autoptr(GPtrArray) amd = ck_gpus_for_work(gpus, CK_VENDOR_AMD);
    const bool uses_nvidia = amd->len == 0 || !for_amd;
    g_autoptr(GPtrArray) nvidia = ck_gpus_for_work(gpus, CK_VENDOR_NVIDIA);
    const CkVendor vendor = uses_nvidia && nvidia->len ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD;
    GPtrArray *usable = vendor == CK_VENDOR_AMD ? amd : nvidia;
    const char *list = vendor == CK_VENDOR_AMD ? for_amd : for_nvidia;
    g_autoptr(GPtrArray) matching = g_ptr_array_new();
    for (guint i = 0; list && i < usable->len; i++) {
        const CkGpu *gpu = usable->pdata[i];
        if (!gpu->target || ck_architectures_cover(list, gpu->target))
            g_ptr_array_add(matching, usable->pdata[i]);
    }
    return g_ptr_array_ref(matching->len ? matching : usable);
}
