#include "testing/ctest_output.h"
#include "testing/gtest_filter.h"
#include "testing/list.h"
#include "testing/name_pattern.h"

/* Reads `lines` as ctest's, about the tests "a 1" and "b". */
static GPtrArray *read_lines(const char *const *lines)
{
    g_autoptr(CkTest) a = ck_test_new("a 1", "/b");
    g_autoptr(CkTest) b = ck_test_new("b", "/b");
    GPtrArray *results = ck_test_results_new();
    g_autoptr(CkCtestReader) reader = ck_ctest_reader_new(results);
    ck_ctest_reader_expect(reader, a, 1);
    ck_ctest_reader_expect(reader, b, 2);
    for (size_t i = 0; lines[i]; i++)
        ck_ctest_read_line(reader, lines[i]);
    return results;
}

static void test_ctest_lines(void)
{
    g_autoptr(GPtrArray) results = read_lines((const char *const[]){
        "      Start  1: a 1",
        "      Start  2: b",
        " 1/2 Test  #2: b .......Subprocess aborted***Exception:   1.25 sec",
        " 2/2 Test  #2: b .......   Passed    0.01 sec",
        " 2/2 Test  #1: a 1 .....***Failed  Required regular expression not found. Regex=[x",
        "]  0.50 sec",
        " 3/3 Test  #1: a 1 .....   Passed    0.01 sec",
        NULL,
    });
    g_assert_cmpuint(results->len, ==, 2);
    g_assert_cmpuint(ck_test_results_count(results, CK_TEST_FAILED), ==, 2);
    g_assert_cmpfloat(((CkTestResult *)results->pdata[0])->seconds, ==, 1.25);
    g_assert_cmpfloat(((CkTestResult *)results->pdata[1])->seconds, ==, 0.5);
}

static void test_last_repeat_counts(void)
{
    g_autoptr(GPtrArray) results = read_lines((const char *const[]){
        "    Start 1: a 1",
        "1/2 Test #1: a 1 .....***Failed    0.01 sec",
        "what it printed",
        "    Start 1: a 1",
        "    Test #1: a 1 .....   Passed    0.02 sec",
        NULL,
    });
    g_assert_cmpuint(results->len, ==, 1);
    g_assert_cmpuint(ck_test_results_count(results, CK_TEST_PASSED), ==, 1);
    g_assert_cmpstr(((CkTestResult *)results->pdata[0])->output->str, ==, "");
}

static void test_cut_listing_is_refused(void)
{
    static const char listing[] =
        "-- a message\n{\n  \"backtraceGraph\" : {},\n  \"tests\" : [{\"name\": \"a\", "
        "\"command\": "
        "[\"ck\", \"wrap-test\", \"/s\", \"a\", \"/b/a\", \"\"], \"properties\": "
        "[{\"name\": \"WORKING_DIRECTORY\", \"value\": \"./bin\"}]}]\n}";
    for (size_t length = 0; length < strlen(listing); length++) {
        g_autofree char *cut = g_strndup(listing, length);
        g_autoptr(GError) error = NULL;
        g_assert_null(ck_tests_parse_listing(cut, "/b", &error));
        g_assert_nonnull(error);
    }
    g_autoptr(GPtrArray) tests = ck_tests_parse_listing(listing, "/b", NULL);
    g_assert_cmpuint(tests->len, ==, 1);
    const CkTest *test = tests->pdata[0];
    g_assert_cmpstr(test->dir, ==, "/b/bin");
    g_assert_cmpuint(test->command->len, ==, 2);
}

static CkFilterEffect watch_in_pieces(const char *output, GRand *random)
{
    g_autoptr(CkProc) test = ck_proc_new("program", NULL);
    g_autoptr(CkFilterWatch) watch = ck_filter_watch_new(test, "/nonexistent");
    for (size_t left = strlen(output); left > 0;) {
        const size_t length = (size_t)g_rand_int_range(random, 1, (gint32)left + 1);
        ck_filter_watch_read(watch, output, length);
        output += length;
        left -= length;
    }
    return ck_filter_watch_finish(watch);
}

static void test_gtest_output_in_any_pieces(void)
{
#define NOTE "\033[0;33mNote: Google Test filter = A.*\n\033[m"
#define BAR "0: \033[0;32m[==========] \033[m"
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        g_assert_cmpint(watch_in_pieces(NOTE BAR "Running 0 tests from 0 test suites.\n", random),
                        ==, CK_FILTER_MATCHED_NOTHING);
        g_assert_cmpint(watch_in_pieces(NOTE BAR "Running 10 tests from 1 test suite.\n", random),
                        ==, CK_FILTER_RAN_CASES);
        g_assert_cmpint(watch_in_pieces(BAR "Running 0 tests from 0 test suites.\n", random), ==,
                        CK_FILTER_UNKNOWN);
    }
}

static void test_gtest_filters(void)
{
    g_assert_true(ck_name_passes_gtest_filter("A.Quick", "-*Slow*"));
    g_assert_true(ck_name_passes_gtest_filter("B.x", "A.*:B.?-A.Slow"));
    g_assert_false(ck_name_passes_gtest_filter("A.Slow", "A.*-B.*:*Slow"));
    g_assert_false(ck_name_passes_gtest_filter("A.Quick", "Quick"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ctest/lines", test_ctest_lines);
    g_test_add_func("/ctest/repeats", test_last_repeat_counts);
    g_test_add_func("/ctest/cut-listing", test_cut_listing_is_refused);
    g_test_add_func("/gtest/output", test_gtest_output_in_any_pieces);
    g_test_add_func("/gtest/filters", test_gtest_filters);
    return g_test_run();
}
