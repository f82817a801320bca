#include "tree/presets.h"
#include "base/file.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *root = g_dir_make_tmp("ck-presets-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(root, "CMakePresets.json", NULL);
    g_assert_true(ck_file_write(path, (const char *)data, (gssize)size, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) presets = ck_presets_load(root, &error);
    g_assert_true(!presets != !error);
    unlink(path);
    rmdir(root);
    return 0;
}
