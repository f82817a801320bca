/* The input is a file of any profiler: its content picks the reader. */
#include "base/fd.h"
#include "base/text.h"
#include "profile/comparison.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = NULL;
    g_auto(CkFd) fd = g_file_open_tmp("ck-fuzz-XXXXXX", &path, NULL);
    ck_fd_write(fd, (const char *)data, size);

    static CkProfilePlaces places;
    if (!places.settings)
        places.settings = ck_settings_load(NULL, NULL);
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(CkMetricId));
    g_autoptr(GPtrArray) none = ck_strings_new();
    const CkAnalysisRequest request = {.blocks = blocks,
                                       .block_names = none,
                                       .kernels = none,
                                       .dispatches = none,
                                       .normalization = CK_PER_DEFAULT};
    g_autoptr(CkComparison) comparison = ck_comparison_new(&places, path, path, &request, 2, NULL);
    if (comparison)
        g_free(ck_comparison_values(comparison, NULL, 0));
    unlink(path);
    return 0;
}
