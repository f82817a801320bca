#include "base/file.h"
#include "base/lock.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"

#include <sys/stat.h>
#include <unistd.h>

#define assert_text(actual, wanted)        \
    do {                                   \
        g_autofree char *text = actual;    \
        g_assert_cmpstr(text, ==, wanted); \
    } while (0)

static void test_formatting(void)
{
    assert_text(ck_format_bytes(512), "512 B");
    assert_text(ck_format_bytes(1536 * CK_MIB), "1.5 GiB");
    assert_text(ck_format_seconds(0.00125), "1.25 ms");
    assert_text(ck_format_seconds(0.9999), "1 s");
    assert_text(ck_format_seconds(245), "4 min 05 s");
    assert_text(ck_format_count(1234567), "1,234,567");
    assert_text(ck_printable("a\033[31m\n\xFF\xC2\x9B"), "a\uFFFD[31m\uFFFD\uFFFD\uFFFD");
    assert_text(ck_ellipsize("abcdefghij", 5), "ab…ij");
    assert_text(ck_ellipsize("修正修正修正", 6), "修…正");
    assert_text(ck_ellipsize("a\033]0;b\n", 20), "a\uFFFD]0;b\uFFFD");
    /* A first byte at the very end promises three more. */
    assert_text(ck_ellipsize("abcdefghi\xF0", 5), "ab…i\uFFFD");
    g_assert_cmpuint(ck_text_width("a修\xF0\0bcde"), ==, 4);
}

static void test_sizes(void)
{
    uint64_t bytes = 0;
    g_assert_true(ck_parse_bytes("1500M", &bytes));
    g_assert_cmpuint(bytes, ==, 1500 * CK_MIB);
    g_assert_true(ck_parse_bytes("1.5 GiB", &bytes));
    g_assert_cmpuint(bytes, ==, 1536 * CK_MIB);
    static const char *const wrong[] = {"",    "G",    "-1G",   "1X",
                                        "1e3", "0x10", "1.2.3", "9999999999T"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        g_assert_false(ck_parse_bytes(wrong[i], &bytes));
}

static char *suggestion(const char *wrong)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, "test_gemm_fp16");
    g_ptr_array_add(names, "test_gemm");
    g_ptr_array_add(names, "install");
    g_autoptr(GError) error = g_error_new_literal(CK_ERROR, 0, "");
    ck_error_suggest(&error, wrong, names);
    return g_strdup(error->message);
}

static void test_near_misses(void)
{
    assert_text(suggestion("tset_gemm"), "\nDid you mean 'test_gemm'?");
    assert_text(suggestion("GEMM"), "\nDid you mean 'test_gemm' or 'test_gemm_fp16'?");
    assert_text(suggestion("softmax"), "");
}

static void test_reading(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_true(ck_file_write("text", "\xEF\xBB\xBFone\r\ntwo\r\nthree", -1, NULL));
    assert_text(ck_file_read_text("text", 100, NULL), "one\ntwo\nthree");
    assert_text(ck_file_read_tail("text", 2, NULL), "two\r\nthree");
    assert_text(ck_file_read_tail("text", 0, NULL), "");
    g_assert_null(ck_file_read("/dev/zero", CK_MIB, NULL, &error));
    g_assert_error(error, CK_ERROR, CK_ERROR_LIMIT);
    g_clear_error(&error);
    g_assert_true(ck_file_write("wide", "\xFF\xFEo\0", 4, NULL));
    g_assert_null(ck_file_read_text("wide", 100, &error));
    g_assert_nonnull(strstr(error->message, "UTF-16"));
}

static void test_replacing(void)
{
    g_assert_true(ck_dir_make("whole", NULL) && ck_file_write("whole/file", "old", -1, NULL));
    g_assert_true(chmod("whole/file", 0751) == 0 && symlink("whole/file", "link") == 0);
    CkAtomicFile *abandoned = ck_atomic_file_open("link", NULL);
    fputs("half", abandoned->stream);
    ck_atomic_file_free(abandoned);
    assert_text(ck_file_read_text("link", 100, NULL), "old");
    g_autoptr(GPtrArray) names = ck_dir_list("whole", NULL);
    g_assert_cmpuint(names->len, ==, 1);

    struct stat info;
    g_assert_true(ck_file_write("link", "new", -1, NULL) && stat("whole/file", &info) == 0);
    assert_text(ck_file_read_text("whole/file", 100, NULL), "new");
    g_assert_cmpuint(info.st_mode & 0777, ==, 0751);
    g_assert_false(ck_file_write("/dev/full", "lost", -1, NULL));
}

static void test_removal_follows_no_link(void)
{
    g_assert_true(ck_dir_make("precious/inner", NULL) && ck_dir_make("doomed", NULL));
    g_assert_cmpint(symlink("../precious", "doomed/link"), ==, 0);
    g_assert_true(ck_remove_tree("doomed", NULL));
    g_assert_false(ck_is_dir("doomed"));
    g_assert_true(ck_is_dir("precious/inner"));
}

static void test_paths(void)
{
    assert_text(ck_path_resolve("no/such/../thing", "/proc/."), "/proc/no/thing");
    g_assert_cmpstr(ck_path_below("/a/b/c", "/a"), ==, "b/c");
    g_assert_cmpstr(ck_path_below("/a", "/a"), ==, "");
    g_assert_cmpstr(ck_path_below("/a", "/"), ==, "a");
    g_assert_null(ck_path_below("/ab", "/a"));
}

static void test_locks(void)
{
    CkFd first = -1;
    CkFd second = -1;
    g_assert_true(ck_lock_take("lock", NULL, &first, NULL));
    g_assert_true(ck_lock_is_held("lock"));
    g_assert_false(ck_lock_try("lock", "busy", &second, NULL));
    ck_fd_close(&first);
    g_assert_false(ck_lock_is_held("lock"));
}

static void test_children(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CkProc) failing = ck_proc_new("sh", "-c", "echo \"$WHY\" >&2; exit 3", NULL);
    ck_proc_setenv(failing, "WHY", "no reason");
    assert_text(ck_proc_to_shell(failing), "env 'WHY=no reason' sh -c 'echo \"$WHY\" >&2; exit 3'");
    g_assert_null(ck_proc_capture(failing, &error));
    g_assert_cmpint(ck_error_status(error), ==, 3);
    g_assert_cmpstr(error->message, ==, "sh failed with status 3\nno reason");
    g_clear_error(&error);

    g_autoptr(CkProc) silent = ck_proc_new("sleep", "600", NULL);
    silent->most_silence_ms = 10;
    g_assert_null(ck_proc_capture(silent, &error));
    g_assert_cmpstr(error->message, ==, "sleep gave no answer in 0.01 s");
    g_clear_error(&error);

    g_autoptr(CkProc) missing = ck_proc_new("no-such-program", NULL);
    g_assert_false(ck_proc_run(missing, &error));
    g_assert_error(error, CK_ERROR, CK_ERROR_NOT_FOUND);
}

static void test_deadlines(void)
{
    g_autoptr(CkProc) slow = ck_proc_new("sleep", "600", NULL);
    slow->deadline = g_get_monotonic_time() + 10 * G_TIME_SPAN_MILLISECOND;
    g_assert_false(ck_proc_run(slow, NULL));
    g_assert_true(slow->timed_out);
    g_assert_cmpint(slow->status, ==, CK_STATUS_SIGNAL_BASE + SIGKILL);

    g_assert_true(ck_proc_start(slow, NULL));
    ck_proc_signal(slow, SIGTERM);
    ck_proc_kill_after(slow, 600 * 1000);
    g_assert_false(slow->timed_out);
    g_assert_cmpint(slow->status, ==, CK_STATUS_SIGNAL_BASE + SIGTERM);

    g_assert_true(ck_proc_start(slow, NULL));
    ck_proc_kill_after(slow, 10);
    g_assert_cmpint(slow->status, ==, CK_STATUS_SIGNAL_BASE + SIGKILL);
}

static void test_a_daemon_does_not_hold_up_its_parent(void)
{
    g_autoptr(CkProc) parent = ck_proc_new("sh", "-c", "sleep 600 & echo $!", NULL);
    g_autofree char *daemon = ck_proc_capture(parent, NULL);
    const pid_t pid = (pid_t)g_ascii_strtoll(daemon, NULL, 10);
    g_assert_cmpint(pid, >, 1);
    g_assert_cmpint(kill(pid, SIGKILL), ==, 0);
}

static void note_worker(guint index, guint worker, void *data)
{
    guint *done_by = data;
    g_assert_cmpuint(done_by[index], ==, 0);
    done_by[index] = worker + 1;
}

static void test_parallel_work_is_done_once(void)
{
    for (guint workers = 0; workers <= 4; workers++) {
        guint done_by[10000] = {0};
        ck_parallel_for(0, workers, note_worker, NULL);
        ck_parallel_for(G_N_ELEMENTS(done_by), workers, note_worker, done_by);
        for (size_t i = 0; i < G_N_ELEMENTS(done_by); i++)
            g_assert_true(done_by[i] >= 1 && done_by[i] <= MAX(workers, 1));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *scratch = g_dir_make_tmp("ck-base-XXXXXX", NULL);
    g_assert_cmpint(chdir(scratch), ==, 0);
    g_test_add_func("/base/formatting", test_formatting);
    g_test_add_func("/base/sizes", test_sizes);
    g_test_add_func("/base/near-misses", test_near_misses);
    g_test_add_func("/base/reading", test_reading);
    g_test_add_func("/base/replacing", test_replacing);
    g_test_add_func("/base/removal", test_removal_follows_no_link);
    g_test_add_func("/base/paths", test_paths);
    g_test_add_func("/base/locks", test_locks);
    g_test_add_func("/base/children", test_children);
    g_test_add_func("/base/deadlines", test_deadlines);
    g_test_add_func("/base/daemons", test_a_daemon_does_not_hold_up_its_parent);
    g_test_add_func("/base/parallel", test_parallel_work_is_done_once);
    const int status = g_test_run();
    ck_remove_tree(scratch, NULL);
    return status;
}
