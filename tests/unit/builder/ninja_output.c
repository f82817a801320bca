#include "builder/ninja_output.h"
#include "sched/launcher.h"
#include "sched/link.h"

static GString *shown;
static CkTree *tree;

static void collect(int fd G_GNUC_UNUSED, const char *text)
{
    g_string_append(shown, text);
}

static const CkBuildView view = {.write = collect};
static const CkNinjaRequest request = {.view = &view};

/* In pieces of random length, as reads deliver it. */
static CkNinjaOutput *feed(const char *text, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_string_truncate(shown, 0);
    CkNinjaOutput *output = ck_ninja_output_new(tree, &request, -1);
    output->expects_cancelled = true;
    for (size_t length; *text; text += length) {
        length = strnlen(text, g_rand_int_range(random, 1, 30));
        ck_ninja_output_feed(output, text, length);
    }
    ck_ninja_output_finish(output);
    return output;
}

static void test_terminal_reads_like_pipe(void)
{
    static const char *const forms[] = {
        "[1/3] 0.100 a\n[2/3] 0.100 b\nFAILED: b.o \ncc b\nb.c:1: error\n"
        "[3/3] 0.100 c\nFAILED: c.o \ncc c\n" CK_LINK_CANCELLED_LINE "\nninja: stopped",
        "\r[0/3] 0.100 a\033[K\r[0/3] 0.100 b\033[K\r[1/3] 0.100 a\033[K\r[1/3] 0.100 "
        "c\033[K\r[2/3] 0.100 b\033[K\n"
        "FAILED: b.o \ncc b\nb.c:1: error\n"
        "\r[3/3] 0.100 c\033[K\nFAILED: c.o \ncc c\n" CK_LINK_CANCELLED_LINE "\nninja: stopped\n",
    };
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(CkNinjaOutput) output = feed(forms[seed % 2], seed);
        g_assert_cmpstr(shown->str, ==,
                        "[1/3] a\n[2/3] b\nFAILED: b.o \ncc b\nb.c:1: error\nninja: stopped\n");
        g_assert_cmpuint(output->finished, ==, 2);
        g_assert_cmpuint(output->failed, ==, 1);
    }
}

static void test_ninja_within_job(void)
{
    static const struct {
        unsigned finished;
        unsigned failed;
        unsigned surely_failed;
        const char *text;
    } cases[] = {
        {2, 0, 0, "[1/3] 0.020 probe\n[1/3] 0.005 a\n[2/3] 0.010 b\nFAILED: b\n[2/3] 0.030 c\n"},
        {2, 1, 1, "[1/3] 0.020 probe\n[1/3] 0.005 a\n[2/3] 0.030 c\nFAILED: c\n"},
        {1, 0, 0, "[1/3] 0.020 probe\n[2/3] with a status of its own\nFAILED: b\n"},
        /* In the console pool. */
        {2, 0, 0, "[0/3] 0.001 probe\n[1/2] 0.005 a\n[2/2] 0.010 b\nFAILED: b\n[2/3] 0.030 c\n"},
        {2, 1, 0, "[0/3] 0.001 probe\n[1/3] 0.005 a\nFAILED: a\n"},
        {2, 1, 1,
         "[0/1] 0.001 Re-running CMake...\n[1/1] 9.000 download\n"
         "-- Build files have been written to: /nonexistent\n[1/3] 0.020 a\nFAILED: a\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(CkNinjaOutput) output = feed(cases[i].text, 0);
        g_assert_cmpuint(output->finished, ==, cases[i].finished);
        g_assert_cmpuint(output->failed, ==, cases[i].failed);
        g_assert_cmpuint(output->surely_failed, ==, cases[i].surely_failed);
    }
}

static void test_unknown_target(void)
{
    g_autoptr(CkNinjaOutput) output =
        feed("ninja: error: unknown target 'it's', did you mean 'its'?\n", 0);
    g_assert_cmpstr(output->unknown_target, ==, "it's");
}

static void test_endless_line_is_broken(void)
{
    g_autofree char *text = g_strnfill(CK_NINJA_MAX_LINE + 1, 'x');
    g_autoptr(CkNinjaOutput) output = feed("", 0);
    ck_ninja_output_feed(output, text, CK_NINJA_MAX_LINE + 1);
    g_assert_cmpuint(shown->len, ==, CK_NINJA_MAX_LINE + 1);
}

static void test_out_of_memory(void)
{
    static const struct {
        int status;
        bool expected;
        const char *text;
    } cases[] = {
        {137, true, ""},
        {1, true, "g++: fatal error: Killed signal terminated program cc1plus\n"},
        {1, true, "a.cpp:3:1: warning: x\n\ncc1plus: out of memory allocating 65536 bytes\n"},
        {254, true, "clang++-19: \033[0;1;31merror: \033[0munable to execute command: Killed\n"},
        {9, true, "nvcc error   : 'cicc' died due to signal 9 (Kill signal)\n"},
        {1, true, "g++: vakava virhe: Tapettu-signaali päätti cc1plus-ohjelman\nkeskeytyi.\n"},
        {1, true, "a.c:1:1: 警告: x\ngcc: 致命的エラー: 強制終了 signal terminated program cc1\n"},
        {1, true, "g++: fatal error: Terbunuh signal terminated program cc1plus\n"},
        {1, true, "collect2: fatal error: ld terminated with signal 9 [Killed]\n"},
        {1, true, "collect2: ölümcül hata: ld 9 sinyali ile sonlandırıldı\n"},
        {1, false, "collect2: erreur fatale: ld terminé par le signal 11 [Erreur]\n"},
        {4, false, "g++: interner Compiler-Fehler: Speicherzugriffsfehler beendete cc1plus\n"},
        {1, false, "g++: Fehler: »cc1plus« kann nicht ausgeführt werden: execvp: fehlt\n"},
        {1, false, "g++: fatal error: Terminated signal terminated program cc1plus\n"},
        {1, false, "cc1.c:1:1: Fehler: »as« fehlt\n    1 | as\n      | ^~\n"},
        {1, false, "cc1plus: all warnings being treated as errors\n"},
        {0, false, "virtual memory exhausted\n"},
        {139, false, ""},
        {254, false, "clang++: error: unable to execute command: Segmentation fault\n"},
        {1, false, "a.cpp:1:2: \033[31merror: \033[0m#error virtual memory exhausted\n"},
        {1, false, "a.cu(12): error: bad\nputs(\"LLVM ERROR: out of memory\")\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (ck_sched_ran_out_of_memory(cases[i].status, cases[i].text) != cases[i].expected)
            g_error("misjudged status %d with: %s", cases[i].status, cases[i].text);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    shown = g_string_new(NULL);
    tree = ck_tree_new(NULL, "/nonexistent");
    g_test_add_func("/ninja-output/terminal", test_terminal_reads_like_pipe);
    g_test_add_func("/ninja-output/within-job", test_ninja_within_job);
    g_test_add_func("/ninja-output/unknown-target", test_unknown_target);
    g_test_add_func("/ninja-output/endless-line", test_endless_line_is_broken);
    g_test_add_func("/ninja-output/out-of-memory", test_out_of_memory);
    return g_test_run();
}
