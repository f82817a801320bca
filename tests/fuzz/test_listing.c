#include "testing/list.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GPtrArray) tests = ck_tests_parse_listing(text);
    for (guint i = 0; i < tests->len; i++) {
        g_autoptr(GPtrArray) words = ck_test_words(tests->pdata[i]);
        g_assert_cmpuint(words->len, >, 0);
    }
    return 0;
}
