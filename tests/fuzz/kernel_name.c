/* A name on each line. */
#include "names/kernel_name.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = size ? g_strndup((const char *)data, size) : g_strdup("");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (char **line = lines; *line; line++) {
        g_free(ck_name_base(*line));
        g_ptr_array_add(names, *line);
    }
    g_autoptr(GPtrArray) shortened = ck_names_shorten(names);
    g_assert_cmpuint(shortened->len, ==, names->len);
    return 0;
}
