#include "kernel/disassemble.h"

#include "base/message.h"
#include "kernel/amd_code.h"
#include "kernel/disassembler.h"
#include "kernel/hash.h"
#include "kernel/loops.h"
#include "kernel/sass.h"
#include "kernel/scan.h"

/* These bound the memory for what one run of the disassembler prints, and its command line. */
#define BATCH_BYTES ((uint64_t)4 << 20)
#define BATCH_KERNELS 1000u

typedef struct {
    const CkDisassemblyRequest *request;
    CkDisassembler *disassembler;
    bool has_warned;
} Work;

static bool fail_on(const CkKernel *kernel, GError **error)
{
    return ck_fail(error, CK_ERROR_FORMAT, "%s has no code for %s that can be disassembled",
                   kernel->file, kernel->symbol);
}

static bool do_batch(Work *work, CkImage *image, CkKernel *const *kernels, guint count,
                     GError **error)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        GPtrArray *functions = ck_image_functions_of(image, kernels[i]->symbol);
        if (!functions)
            return fail_on(kernels[i], error);
        g_ptr_array_add(lists, functions);
        for (guint j = 0; j < functions->len; j++)
            if (g_hash_table_add(seen, functions->pdata[j]))
                g_ptr_array_add(wanted, functions->pdata[j]);
    }
    g_autoptr(CkDump) dump = ck_disassembler_run(
        work->disassembler, image, wanted, kernels[0]->target, work->request->with_sources, error);
    if (!dump)
        return false;
    if (dump->unknown_count > 0 && !work->has_warned)
        ck_warn("the disassembler does not know some instructions in %s, so counts may be too low",
                kernels[0]->file);
    work->has_warned |= dump->unknown_count > 0;

    for (guint i = 0; i < count; i++) {
        g_autoptr(CkAssembly) assembly = ck_dump_assemble(dump, lists->pdata[i], kernels[i]);
        if (!assembly)
            return fail_on(kernels[i], error);
        kernels[i]->loop = ck_assembly_mark_hot_loop(assembly);
        kernels[i]->loop_is_known = true;
        if (work->request->keeps_assembly)
            kernels[i]->assembly = g_steal_pointer(&assembly);
    }
    return true;
}

static bool do_image(Work *work, CkKernel *const *kernels, guint count, GError **error)
{
    g_autoptr(GBytes) contents = ck_scan_extract(kernels[0], error);
    if (!contents || !ck_disassembler_load(work->disassembler, contents, error))
        return false;
    g_autoptr(CkElf) elf =
        ck_elf_open((CkBytes){g_bytes_get_data(contents, NULL), g_bytes_get_size(contents)}, error);
    if (!elf)
        return false;
    g_autoptr(CkImage) image =
        ck_elf_header(elf).machine == CK_ELF_CUDA ? ck_sass_image_new(elf) : ck_amd_image_new(elf);
    for (guint first = 0, end = 0; first < count; first = end) {
        for (uint64_t bytes = 0; end < count && bytes < BATCH_BYTES && end - first < BATCH_KERNELS;
             end++)
            bytes += kernels[end]->code_bytes;
        if (!do_batch(work, image, kernels + first, end - first, error))
            return false;
    }
    return true;
}

static int compare_images(const CkKernel *a, const CkKernel *b)
{
    if (a->container != b->container)
        return (uintptr_t)a->container < (uintptr_t)b->container ? -1 : 1;
    return (a->image_index > b->image_index) - (a->image_index < b->image_index);
}

static int compare_kernels(const void *left, const void *right)
{
    return compare_images(*(const CkKernel *const *)left, *(const CkKernel *const *)right);
}

bool ck_kernels_disassemble(const GPtrArray *kernels, const CkDisassemblyRequest *request,
                            GError **error)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (guint i = 0; i < kernels->len; i++) {
        CkKernel *kernel = kernels->pdata[i];
        if (kernel->container &&
            !(request->keeps_assembly ? kernel->assembly != NULL : kernel->loop_is_known))
            g_ptr_array_add(wanted, kernel);
    }
    g_ptr_array_sort(wanted, compare_kernels);

    g_autoptr(CkDisassembler) disassembler = ck_disassembler_new(request->compilers);
    Work work = {request, disassembler};
    CkKernel *const *sorted = (CkKernel *const *)wanted->pdata;
    for (guint first = 0, end = 0; first < wanted->len; first = end) {
        while (end < wanted->len && compare_images(sorted[first], sorted[end]) == 0)
            end++;
        if (!do_image(&work, sorted + first, end - first, error))
            return false;
    }
    return true;
}
