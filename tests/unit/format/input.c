#include "format/input.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static char *path;

static bool append(const char *bytes, size_t length, void *text, GError **error G_GNUC_UNUSED)
{
    if (text)
        g_string_append_len(text, bytes, (gssize)length);
    return true;
}

static void write_gzip(const char *mode, const char *text, size_t length, int copies)
{
    gzFile file = gzopen(path, mode);
    for (int i = 0; i < copies; i++)
        gzwrite(file, text, (unsigned)length);
    g_assert_cmpint(gzclose(file), ==, Z_OK);
}

static GString *numbered_lines(void)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < 60000; i++)
        g_string_append_printf(text, "line %d\n", i);
    return text;
}

static void assert_reads(const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_assert_true(ck_input_each_chunk(path, append, text, NULL));
    g_assert_cmpstr(text->str, ==, expected);
}

static void assert_refused(const char *file, int code, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_assert_false(ck_input_each_chunk(file, append, NULL, &error));
    g_assert_error(error, CK_ERROR, code);
    g_assert_nonnull(strstr(error->message, file));
    g_assert_nonnull(strstr(error->message, cause));
}

static void test_plain_and_gzipped(void)
{
    g_autoptr(GString) text = numbered_lines();
    g_assert_true(ck_file_write(path, text->str, -1, NULL));
    assert_reads(text->str);
    write_gzip("w", text->str, text->len, 1);
    assert_reads(text->str);
    write_gzip("w", "one ", 4, 1);
    write_gzip("a", "two", 3, 1);
    assert_reads("one two");
    g_assert_true(ck_file_write(path, "", 0, NULL));
    assert_reads("");
}

static void test_truncated(void)
{
    g_autoptr(GString) text = numbered_lines();
    write_gzip("w", text->str, text->len, 1);
    struct stat info;
    g_assert_cmpint(stat(path, &info), ==, 0);
    for (off_t size = info.st_size - 1; size > 2; size = size * 2 / 3) {
        g_assert_cmpint(truncate(path, size), ==, 0);
        assert_refused(path, CK_ERROR_FORMAT, "truncated");
    }
}

static void test_damaged(void)
{
    write_gzip("w", "some text", 9, 1);
    size_t length = 0;
    g_autofree char *bytes = ck_file_read(path, CK_MIB, &length, NULL);
    bytes[length - 6] ^= 1;
    g_assert_true(ck_file_write(path, bytes, (gssize)length, NULL));
    assert_refused(path, CK_ERROR_FORMAT, "damaged");
}

static void test_unreadable(void)
{
    assert_refused("/no/such/file", CK_ERROR_NOT_FOUND, "cannot read");
    assert_refused(CK_SOURCE_DIR, CK_ERROR_FAILED, "directory");
}

static void test_expansion_limit(void)
{
    g_autofree char *zeros = g_malloc0(CK_MIB);
    write_gzip("wR", zeros, CK_MIB, CK_INPUT_ALLOWANCE / CK_MIB + 1);
    assert_refused(path, CK_ERROR_LIMIT, "128 MiB");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    close(g_file_open_tmp("ck-input-XXXXXX", &path, NULL));
    g_test_add_func("/input/plain-and-gzipped", test_plain_and_gzipped);
    g_test_add_func("/input/truncated", test_truncated);
    g_test_add_func("/input/damaged", test_damaged);
    g_test_add_func("/input/unreadable", test_unreadable);
    g_test_add_func("/input/expansion-limit", test_expansion_limit);
    const int status = g_test_run();
    unlink(path);
    g_free(path);
    return status;
}
