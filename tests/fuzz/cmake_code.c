#include "reftree/cmake_code.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    g_autoptr(CkCmakeCode) code = ck_cmake_code_new();
    ck_cmake_code_add(code, "/CMakeLists.txt", text->str);
    g_free(ck_cmake_code_behind(code, "A"));
    return 0;
}
