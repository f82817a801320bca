#include "testing/ctest_output.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(CkTest) a = ck_test_new("a", "/b");
    g_autoptr(CkTest) b = ck_test_new("b", "/b");
    g_autoptr(GPtrArray) results = ck_test_results_new();
    g_autoptr(CkCtestReader) reader = ck_ctest_reader_new(results);
    ck_ctest_reader_expect(reader, a, 1);
    ck_ctest_reader_expect(reader, b, 2);
    g_autofree char *text = g_strndup((const char *)data, size);
    for (char *rest = text; rest;)
        ck_ctest_read_line(reader, strsep(&rest, "\n"));
    g_assert_cmpuint(results->len, <=, 2);
    return 0;
}
