#include "host/gpu.h"

#include "base/text.h"
#include "host/cuda_mask.h"
#include "host/gpu_env.h"
#include "host/kfd.h"
#include "host/nvidia.h"
#include "host/rocminfo.h"

#include <string.h>

static bool lacks_a_target(const GPtrArray *gpus)
{
    for (guint i = 0; i < gpus->len; i++)
        if (!((const CkGpu *)gpus->pdata[i])->target)
            return true;
    return false;
}

static GPtrArray *find_amd(CkGpuSearch search, bool has_other_gpus, GPtrArray *problems)
{
    g_autoptr(GPtrArray) from_kernel = ck_kfd_gpus(problems);
    const bool incomplete = from_kernel->len ? lacks_a_target(from_kernel) : !has_other_gpus;
    if (search != CK_GPUS_THOROUGH || !incomplete)
        return g_steal_pointer(&from_kernel);

    g_autoptr(GPtrArray) from_runtime = ck_rocminfo_gpus(problems);
    if (from_runtime->len == 0)
        return g_steal_pointer(&from_kernel);
    for (guint i = 0; from_runtime->len == from_kernel->len && i < from_runtime->len; i++) {
        CkGpu *gpu = from_runtime->pdata[i];
        const CkGpu *same = from_kernel->pdata[i];
        gpu->device = g_strdup(same->device);
        gpu->kfd_id = same->kfd_id;
    }
    return g_steal_pointer(&from_runtime);
}

CkGpus *ck_gpus_discover(CkGpuSearch search)
{
    CkGpus *gpus = g_new0(CkGpus, 1);
    gpus->visible = g_ptr_array_new();
    gpus->undecided = g_ptr_array_new();
    gpus->problems = ck_strings_new();
    gpus->slices = ck_gpu_list_new();

    GPtrArray *nvidia = ck_nvidia_gpus(search, gpus->problems);
    gpus->all = find_amd(search, nvidia->len > 0, gpus->problems);
    ck_gpu_env_override_targets(gpus->all, gpus->problems);
    if (search == CK_GPUS_THOROUGH && lacks_a_target(gpus->all))
        ck_gpu_problem(gpus->problems, "an AMD GPU's target is unknown: this kernel does not give "
                                       "it, and no working rocminfo was found");
    ck_gpu_env_show_amd(gpus, gpus->all);
    ck_cuda_mask_apply(gpus, nvidia);
    g_ptr_array_extend_and_steal(gpus->all, nvidia);
    for (guint i = 0; i < gpus->visible->len; i++)
        ((CkGpu *)gpus->visible->pdata[i])->position = i;
    return gpus;
}

void ck_gpus_free(CkGpus *gpus)
{
    g_clear_pointer(&gpus->all, g_ptr_array_unref);
    g_clear_pointer(&gpus->visible, g_ptr_array_unref);
    g_clear_pointer(&gpus->problems, g_ptr_array_unref);
    g_clear_pointer(&gpus->slices, g_ptr_array_unref);
    g_clear_pointer(&gpus->undecided, g_ptr_array_unref);
    g_free(gpus);
}

static void fail_selection(const CkGpus *gpus, const char *item, GError **error)
{
    const guint count = gpus->visible->len;
    if (count == 0)
        ck_error_set(error, CK_ERROR_NOT_FOUND, "there is no GPU '%s': none is visible here", item);
    else if (count == 1)
        ck_error_set(error, CK_ERROR_NOT_FOUND, "there is no GPU '%s': the only visible one is 0",
                     item);
    else
        ck_error_set(error, CK_ERROR_NOT_FOUND,
                     "there is no GPU '%s': the visible ones are 0 to %u", item, count - 1);
    for (guint i = 0; i < gpus->problems->len; i++)
        ck_error_hint(error, "%s", (const char *)gpus->problems->pdata[i]);
}

GPtrArray *ck_gpus_select(const CkGpus *gpus, const char *list, GError **error)
{
    if (strcmp(list, "all") == 0)
        return g_ptr_array_copy(gpus->visible, NULL, NULL);

    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_auto(GStrv) items = ck_split_list(list, ", ");
    if (!*items) {
        ck_error_set(error, CK_ERROR_USAGE,
                     "the list of GPUs is empty: write 'all', or indices as in 0,2");
        return NULL;
    }
    for (char **item = items; *item; item++) {
        CkGpu *gpu = ck_gpu_list_find(gpus->visible, *item);
        if (!gpu) {
            fail_selection(gpus, *item, error);
            return NULL;
        }
        if (g_ptr_array_find(chosen, gpu, NULL)) {
            ck_error_set(error, CK_ERROR_USAGE, "GPU %s is named twice in '%s'", *item, list);
            return NULL;
        }
        g_ptr_array_add(chosen, gpu);
    }
    return g_steal_pointer(&chosen);
}

static bool is_outclassed(const CkGpus *gpus, const CkGpu *gpu)
{
    for (guint i = 0; gpu->integrated && i < gpus->visible->len; i++) {
        const CkGpu *other = gpus->visible->pdata[i];
        if (other->vendor == gpu->vendor && !other->integrated &&
            other->compute_units > gpu->compute_units)
            return true;
    }
    return false;
}

GPtrArray *ck_gpus_for_work(const CkGpus *gpus, CkVendor vendor)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < gpus->visible->len; i++) {
        CkGpu *gpu = gpus->visible->pdata[i];
        if (gpu->vendor == vendor && !is_outclassed(gpus, gpu))
            g_ptr_array_add(chosen, gpu);
    }
    return chosen;
}

GPtrArray *ck_gpus_possible(const CkGpus *gpus, CkVendor vendor)
{
    GPtrArray *possible = ck_gpus_for_work(gpus, vendor);
    if (vendor == CK_VENDOR_NVIDIA)
        g_ptr_array_extend(possible, gpus->undecided, NULL, NULL);
    return possible;
}

static int compare_larger_first(const void *left, const void *right)
{
    const unsigned a = (*(const CkGpu *const *)left)->compute_units;
    const unsigned b = (*(const CkGpu *const *)right)->compute_units;
    return (a < b) - (a > b);
}

static char *describe_skipped(const CkGpus *gpus, CkVendor vendor, const GPtrArray *targets)
{
    for (guint i = 0; i < gpus->visible->len; i++) {
        const CkGpu *gpu = gpus->visible->pdata[i];
        if (gpu->vendor == vendor && gpu->target && !ck_strings_contain(targets, gpu->target))
            return g_strdup_printf(
                "Skipping the integrated GPU (%s): a discrete one has more compute units.",
                gpu->target);
    }
    return NULL;
}

GPtrArray *ck_gpus_targets(const CkGpus *gpus, CkVendor vendor, char **skipped)
{
    g_autoptr(GPtrArray) chosen = ck_gpus_possible(gpus, vendor);
    g_ptr_array_sort(chosen, compare_larger_first);
    GPtrArray *targets = ck_strings_new();
    for (guint i = 0; i < chosen->len; i++) {
        const char *target = ((const CkGpu *)chosen->pdata[i])->target;
        if (target)
            ck_strings_add_once(targets, target);
    }
    if (skipped)
        *skipped = describe_skipped(gpus, vendor, targets);
    return targets;
}
