#include "sched/history.h"
#include "base/file.h"

#include <unistd.h>

static char *path;

static CkHistory *open_text(const char *text, gssize length)
{
    g_assert_true(ck_file_write(path, text, length, NULL));
    g_autoptr(GError) problem = NULL;
    CkHistory *history = ck_history_open(path, &problem);
    g_assert_no_error(problem);
    return history;
}

static void test_partial_run_only_raises(void)
{
    g_autoptr(CkHistory) history = open_text("ck-history 1\n500 9000 whole a b.o\n", -1);
    g_assert_true(ck_history_record(history, "a b.o", (CkRecord){72, 1, false}, NULL));
    g_assert_cmpuint(ck_history_find(history, "a b.o")->bytes, ==, 500);
    g_assert_true(ck_history_record(history, "a b.o", (CkRecord){800, 1, false}, NULL));

    g_autoptr(CkHistory) again = ck_history_open(path, NULL);
    const CkRecord *record = ck_history_find(again, "a b.o");
    g_assert_cmpuint(record->bytes, ==, 800);
    g_assert_cmpfloat(record->seconds, ==, 9);
    g_assert_false(record->whole);
}

static void test_guess(void)
{
    g_autoptr(CkHistory) history = open_text("ck-history 1\r\n\r\n"
                                             "100 1000 whole CMakeFiles/a.dir/1.o\r\n"
                                             "300 1000 whole CMakeFiles/a.dir/2.o\r\n"
                                             "-1 1 whole bad.o\r\n"
                                             "800 4000 whole CMakeFiles/b.dir/1.o\r\n",
                                             -1);
    g_assert_cmpuint(ck_history_guess(history, "CMakeFiles/a.dir/new.o"), ==, 200);
    g_assert_cmpuint(ck_history_guess(history, "CMakeFiles/c.dir/new.o"), ==, 400);
}

static void test_cut_anywhere(void)
{
    static const char text[] = "ck-history 1\n11 1 whole a.o\n2222 2 whole b.o\n";
    for (size_t length = 0; length < sizeof text; length++) {
        g_autoptr(CkHistory) history = open_text(text, (gssize)length);
        g_assert_true(ck_history_record(history, "c.o", (CkRecord){33, 3, true}, NULL));
        g_autoptr(CkHistory) again = ck_history_open(path, NULL);
        g_autoptr(GArray) sizes = ck_history_sizes(again);
        g_assert_cmpuint(sizes->len, ==, 1 + (length >= 28) + (length == strlen(text)));
        g_assert_cmpuint(ck_history_find(again, "c.o")->bytes, ==, 33);
    }
}

static void test_random_records_come_back_and_stay_small(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    static const char *const outputs[] = {"a.o", "b c.o", "é.o"};
    uint64_t expected[G_N_ELEMENTS(outputs)] = {0};
    unlink(path);
    for (int round = 0; round < 600; round++) {
        g_autoptr(CkHistory) history = ck_history_open(path, NULL);
        const int which = g_rand_int_range(random, 0, G_N_ELEMENTS(outputs));
        const CkRecord *found = ck_history_find(history, outputs[which]);
        g_assert_cmpuint(found ? found->bytes : 0, ==, expected[which]);
        const CkRecord record = {g_rand_int(random), 1, g_rand_boolean(random)};
        g_assert_true(ck_history_record(history, outputs[which], record, NULL));
        expected[which] = record.whole ? record.bytes : MAX(expected[which], record.bytes);
    }
    g_autofree char *text = ck_file_read_text(path, 4096, NULL);
    g_assert_nonnull(text);
}

static void test_limit(void)
{
    ck_history_free(open_text("", 0));
    g_assert_cmpint(truncate(path, CK_HISTORY_MAX_BYTES + 1), ==, 0);
    g_autoptr(GError) problem = NULL;
    ck_history_free(ck_history_open(path, &problem));
    g_assert_error(problem, CK_ERROR, CK_ERROR_LIMIT);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *dir = g_dir_make_tmp("ck-history-XXXXXX", NULL);
    path = g_build_filename(dir, "history", NULL);
    g_test_add_func("/history/partial", test_partial_run_only_raises);
    g_test_add_func("/history/guess", test_guess);
    g_test_add_func("/history/cut-anywhere", test_cut_anywhere);
    g_test_add_func("/history/random", test_random_records_come_back_and_stay_small);
    g_test_add_func("/history/limit", test_limit);
    const int status = g_test_run();
    ck_remove_tree(dir, NULL);
    return status;
}
