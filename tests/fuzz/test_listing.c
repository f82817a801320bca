#include "testing/list.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GPtrArray) tests = ck_tests_parse_listing(text, "/b", NULL);
    for (guint i = 0; tests && i < tests->len; i++) {
        g_autoptr(GPtrArray) paths = ck_test_paths(tests->pdata[i]);
        g_assert_cmpuint(paths->len, >, 0);
    }
    return 0;
}
