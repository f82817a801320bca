/* Launch times of unchanged programs on an H100, from the conformance data. */
#pragma once

#include "base/path.h"
#include "base/text.h"
#include "format/input.h"

static const char *const recordings[] = {"gemm-a", "gemm-b", "stream", "small"};

static bool append_chunk(const char *bytes, size_t length, void *text, GError **error G_GNUC_UNUSED)
{
    g_string_append_len(text, bytes, (gssize)length);
    return true;
}

/* For each process, a GArray of double. Without the data, skips the test and gives NULL. */
static GPtrArray *load_recording(const char *name)
{
    const char *data = ck_getenv("CK_TEST_DATA");
    g_autofree char *top = g_canonicalize_filename(data ? data : "../shared/data", CK_SOURCE_DIR);
    g_autofree char *path = g_strdup_printf("%s/bench/%s.txt.gz", top, name);
    if (!ck_is_file(path)) {
        g_assert_cmpstr(ck_getenv("CI"), !=, "true");
        g_test_skip("no conformance data");
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_assert_true(ck_input_each_chunk(path, append_chunk, text, NULL));
    GPtrArray *processes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_auto(GStrv) lines = ck_split_list(text->str, "\n");
    for (char **line = lines; *line; line++) {
        GArray *launches = g_array_new(FALSE, FALSE, sizeof(double));
        g_auto(GStrv) words = ck_split_list(*line, " ");
        for (char **word = words; *word; word++)
            g_array_append_vals(launches, &(double){g_ascii_strtod(*word, NULL)}, 1);
        g_ptr_array_add(processes, launches);
    }
    return processes;
}
