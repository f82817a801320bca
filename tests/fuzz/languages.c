#include "tree/languages.h"
#include "base/file.h"

#include <stdint.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *root = g_dir_make_tmp("ck-languages-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(root, "CMakeLists.txt", NULL);
    g_assert_true(ck_file_write(path, (const char *)data, (gssize)size, NULL));
    const CkLanguages languages = ck_languages_of_project(root);
    g_assert_true(!languages.requires_hip || languages.mentions_hip);
    unlink(path);
    rmdir(root);
    return 0;
}
