/* Archives, ELF files, offload bundles and binaries, fat binaries, code objects and cubins. */
#include "kernel/scan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) contents = g_bytes_new(data, size);
    g_autoptr(CkScan) scan = ck_scan_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(CkKernelSet) set =
        ck_scan_add(scan, "input", contents, &error) ? ck_scan_finish(scan, &error) : NULL;
    const GPtrArray *kernels = set ? set->kernels : NULL;
    g_assert_true(kernels ? !error : strstr(error->message, "input") != NULL);
    for (guint i = 0; kernels && i < kernels->len; i++) {
        const CkKernel *kernel = kernels->pdata[i];
        g_assert_true(kernel->symbol && kernel->target && kernel->file);
        g_assert_cmpuint(kernel->occupancy.waves, <=, kernel->occupancy.max_waves);
    }
    return 0;
}
