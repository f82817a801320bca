#include "testing/gpus.h"

#include "base/text.h"
#include "host/gpu.h"
#include "tree/architectures.h"

/* Those that the tree's kernels can run on, or all of them when that leaves none. */
static GPtrArray *choose_gpus(const CkGpus *gpus, const CkTree *tree)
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

GPtrArray *ck_test_gpu_masks(const CkTree *tree)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    g_autoptr(GPtrArray) chosen = choose_gpus(gpus, tree);
    GPtrArray *masks = ck_strings_new();
    for (guint i = 0; gpus->visible->len > 1 && i < chosen->len; i++) {
        g_autoptr(CkProc) pinned = ck_proc_new("", NULL);
        ck_gpu_pin(chosen->pdata[i], pinned);
        g_ptr_array_add(masks, ck_strings_join(pinned->env, "\n"));
    }
    return masks;
}

static bool mentions_mask(const GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++)
        if (strstr(texts->pdata[i], "_VISIBLE_DEVICES") ||
            strstr(texts->pdata[i], "GPU_DEVICE_ORDINAL"))
            return true;
    return false;
}

static bool starts_ranks(const char *program, const CkTree *tree)
{
    static const char *const launchers[] = {"srun",    "jsrun",  "lrun",  "aprun",
                                            "prterun", "flux",   "ibrun", "torchrun",
                                            "orterun", "oshrun", NULL};
    g_autofree char *name = g_path_get_basename(program);
    return g_str_has_prefix(name, "mpiexec") || g_str_has_prefix(name, "mpirun") ||
           g_strv_contains(launchers, name) ||
           g_strcmp0(program, ck_tree_value(tree, "MPIEXEC_EXECUTABLE")) == 0;
}

bool ck_test_needs_all_gpus(const CkTest *test, const CkTree *tree)
{
    if (test->claims_resources || mentions_mask(test->command) ||
        mentions_mask(test->environment) || mentions_mask(test->environment_changes))
        return true;
    g_autoptr(GPtrArray) paths = ck_test_paths(test);
    for (guint i = 0; i < paths->len; i++)
        if (*(const char *)paths->pdata[i] && starts_ranks(paths->pdata[i], tree))
            return true;
    return false;
}
