#include "format/csv.h"
#include "base/fd.h"
#include "base/text.h"

#include <unistd.h>

static bool keep_value(CkCsv *csv, G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)
{
    g_assert_cmpint(ck_csv_keep_titled(csv, "value"), ==, 2);
    return true;
}

static bool list_row(CkCsv *csv, void *rows, GError **error)
{
    double value = 0;
    if (!ck_csv_number(csv, 2, &value, error))
        return false;
    g_string_append_printf(rows, "%s=%.10g;", ck_csv_field(csv, 0), value);
    return true;
}

static char *read_with(const char *text, CkCsvFunc on_header, CkCsvFunc on_row, GError **error)
{
    static const char *const required[] = {"name", NULL};
    const CkCsvFormat format = {required, on_header, .on_row = on_row};
    g_autofree char *path = NULL;
    g_auto(CkFd) fd = g_file_open_tmp(NULL, &path, NULL);
    g_assert_true(ck_fd_write(fd, text, strlen(text)));
    g_autoptr(GPtrArray) warnings = ck_strings_new();
    GString *rows = g_string_new(NULL);
    const bool read = ck_csv_read(path, &format, rows, warnings, error);
    unlink(path);
    return g_string_free(rows, !read);
}

static char *read_rows(const char *text, GError **error)
{
    return read_with(text, keep_value, list_row, error);
}

static void test_numbers(void)
{
    g_autofree char *rows = read_rows("name,x,value\na,,\"1,234,567.5\"\nb,,\"-1,000\"\n"
                                      "c,,8.1E+3\nd,,N/A\ne,,\nf,, 7 \n",
                                      NULL);
    g_assert_cmpstr(rows, ==, "a=1234567.5;b=-1000;c=8100;d=nan;e=nan;f=7;");
    static const char *const wrong[] = {"1,5", "0,125", "1234,567", "1.234,567", "1,2345", "5 ns"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text = g_strdup_printf("title\nname,x,value\na,,\"%s\"\n", wrong[i]);
        g_assert_null(read_rows(text, &error));
        g_assert_nonnull(strstr(error->message, "line 3: value is"));
    }
}

/* Files large enough to span chunks, with the header at any distance from their start. */
static void test_random_files(void)
{
    static const char *const endings[] = {"\n", "\r\n", "\r", "\n\n"};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int trial = 0; trial < 40; trial++) {
        const char *ending = endings[trial % G_N_ELEMENTS(endings)];
        g_autofree char *title = g_strnfill((1 << (trial / 2)) - 1 - trial % 2 * (trial / 4), '"');
        g_autoptr(GString) text = g_string_new(title);
        g_autoptr(GString) expected = g_string_new(NULL);
        g_string_append_printf(text, "%sname,skipped,value%s", ending, ending);
        for (int row = g_rand_int_range(random, 0, 3000); row > 0; row--) {
            g_string_append(text, "\"k");
            g_string_append_c(expected, 'k');
            for (int length = g_rand_int_range(random, 0, 60); length > 0; length--) {
                const char letter = "a,\" \n<"[g_rand_int_range(random, 0, 6)];
                g_string_append_len(text, (char[]){letter, letter}, letter == '"' ? 2 : 1);
                g_string_append_c(expected, letter);
            }
            g_string_append_printf(text, "\",\"x,y\",%d%s", row, ending);
            g_string_append_printf(expected, "=%d;", row);
        }
        g_autofree char *rows = read_rows(text->str, NULL);
        g_assert_cmpstr(rows, ==, expected->str);
    }
}

enum {
    WIDE_COLUMNS = 400
};
static const int few_columns[] = {250, 0, 3, 4, 120};

static bool keep_few(CkCsv *csv, G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(few_columns); i++)
        ck_csv_keep(csv, few_columns[i]);
    return true;
}

static bool keep_all(CkCsv *csv, G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)
{
    for (int i = 0; i < ck_csv_columns(csv); i++)
        ck_csv_keep(csv, i);
    return true;
}

static bool list_few(CkCsv *csv, void *rows, G_GNUC_UNUSED GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(few_columns); i++)
        g_string_append_printf(rows, "%s|", ck_csv_field(csv, few_columns[i]));
    return true;
}

/* The rows, or the error without the file's name. */
static char *outcome(const char *text, CkCsvFunc on_header)
{
    g_autoptr(GError) error = NULL;
    char *rows = read_with(text, on_header, list_few, &error);
    return rows ? rows : g_strdup(strstr(error->message, ", line "));
}

static void append_wide_row(GString *text, int columns, GRand *random)
{
    static const char *const odd[] = {"",     " ",    "\"a,b\"", " \"a,\r\n,\"\",\" ",
                                      "a\"b", "\"\"", "\t7 ",    "\"a\"b,c\""};
    g_string_append_c(text, 'k');
    for (int column = 1; column < columns; column++) {
        const guint pick = g_rand_int_range(random, 0, 300);
        if (pick < G_N_ELEMENTS(odd))
            g_string_append_printf(text, ",%s", odd[pick]);
        else
            g_string_append_printf(text, ",%u", g_rand_int(random) >> pick % 32);
    }
}

/* With every column kept, nothing is skipped. Some files have a row of the wrong length. */
static void test_skipping_changes_nothing(void)
{
    static const char *const endings[] = {"\n", "\r\n", "\r", "\n\n", ",\n"};
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int trial = 0; trial < 60; trial++) {
        g_autoptr(GString) text = g_string_new("name");
        for (int column = 1; column < WIDE_COLUMNS; column++)
            g_string_append_printf(text, ",c%d", column);
        g_string_append_c(text, '\n');
        const bool damaged = trial % 3 == 0;
        const int wrong = trial % 2 ? WIDE_COLUMNS + 5 : g_rand_int_range(random, 1, 399);
        for (int row = 0; row < 150; row++) {
            append_wide_row(text, damaged && row == 140 ? wrong : WIDE_COLUMNS, random);
            g_string_append(text, endings[trial % G_N_ELEMENTS(endings)]);
        }
        g_autofree char *skipping = outcome(text->str, keep_few);
        g_autofree char *parsing = outcome(text->str, keep_all);
        g_assert_cmpstr(skipping, ==, parsing);
        g_assert_cmpint(g_str_has_prefix(skipping, ", line "), ==, damaged);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/csv/numbers", test_numbers);
    g_test_add_func("/csv/random-files", test_random_files);
    g_test_add_func("/csv/skipping-changes-nothing", test_skipping_changes_nothing);
    return g_test_run();
}
