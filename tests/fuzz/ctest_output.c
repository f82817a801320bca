#include "testing/ctest.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) tests = g_ptr_array_new_with_free_func((GDestroyNotify)ck_test_free);
    g_ptr_array_add(tests, ck_test_new("a", "/b"));
    g_ptr_array_add(tests, ck_test_new("b", "/b"));
    g_autoptr(GPtrArray) results = ck_test_results_new();
    CkCtestReader reader = {.tests = tests, .results = results};
    g_autofree char *text = g_strndup((const char *)data, size);
    for (char *rest = text; rest;)
        ck_ctest_read_line(&reader, strsep(&rest, "\n"));
    g_assert_cmpuint(results->len, <=, tests->len);
    return 0;
}
