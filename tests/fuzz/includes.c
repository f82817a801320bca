#include "source/includes.h"
#include "base/text.h"
#include "source/mentions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    g_autoptr(GPtrArray) names = ck_strings_new();
    ck_includes_scan(text->str, text->len, names);
    for (guint i = 0; i < names->len; i++)
        g_assert_cmpuint(strspn(names->pdata[i], "<\""), >, 0);
    ck_mentions_free(ck_mentions_scan(text->str));
    return 0;
}
