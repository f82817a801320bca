#include "kernel/kernel.h"

#include "base/text.h"
#include "names/kernel_name.h"

static void free_kernel(void *data)
{
    CkKernel *kernel = data;
    g_free(kernel->symbol);
    g_free(kernel->name);
    g_clear_pointer(&kernel->container, g_bytes_unref);
    g_clear_pointer(&kernel->assembly, ck_assembly_free);
    g_free(kernel);
}

GPtrArray *ck_kernels_new(void)
{
    return g_ptr_array_new_with_free_func(free_kernel);
}

CkKernel *ck_kernels_add(GPtrArray *kernels)
{
    CkKernel *kernel = g_new0(CkKernel, 1);
    g_ptr_array_add(kernels, kernel);
    return kernel;
}

CkKernelSet *ck_kernel_set_new(void)
{
    CkKernelSet *set = g_new(CkKernelSet, 1);
    *set = (CkKernelSet){ck_kernels_new(), ck_strings_new()};
    return set;
}

void ck_kernel_set_free(CkKernelSet *set)
{
    g_ptr_array_unref(set->kernels);
    g_ptr_array_unref(set->unread);
    g_free(set);
}

void ck_kernels_name(const GPtrArray *kernels, const GPtrArray *others)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_extend(all, (GPtrArray *)kernels, NULL, NULL);
    if (others)
        g_ptr_array_extend(all, (GPtrArray *)others, NULL, NULL);

    g_autoptr(GPtrArray) symbols = g_ptr_array_sized_new(all->len);
    for (guint i = 0; i < all->len; i++)
        g_ptr_array_add(symbols, ((CkKernel *)all->pdata[i])->symbol);
    g_autoptr(GPtrArray) names = ck_names_shorten(symbols);
    for (guint i = 0; i < all->len; i++)
        ((CkKernel *)all->pdata[i])->name = g_steal_pointer(&names->pdata[i]);
}

bool ck_kernel_is_nvidia(const CkKernel *kernel)
{
    return g_str_has_prefix(kernel->target, "sm_");
}

bool ck_kernel_spills(const CkKernel *kernel)
{
    return kernel->figures[CK_KERNEL_VGPR_SPILLS] > 0 || kernel->figures[CK_KERNEL_SGPR_SPILLS] > 0;
}
