#include "tune/run/sizes.h"

#include "base/text.h"

static CkYamlDoc *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    CkYamlDoc *doc = ck_yaml_parse(text, strlen(text), "test", &error);
    g_assert_no_error(error);
    return doc;
}

static void assert_missing(const char *globals, const char *entries, const char *rows,
                           const char *expected)
{
    g_autofree char *config_text =
        g_strdup_printf("{GlobalParameters: {%s}, BenchmarkProblems: [[{OperationType: GEMM}, "
                        "{BenchmarkFinalParameters: [{ProblemSizes: [%s]}]}]]}",
                        globals, entries);
    g_autofree char *logic_text = g_strdup_printf(
        "[{MinimumRequiredVersion: 4.33.0}, name, gfx942, [Device 74a1], {OperationType: GEMM}, "
        "[{SolutionIndex: 0}], [2, 3, 0, 1], [%s], null]",
        rows);
    g_autoptr(CkYamlDoc) config = parse(config_text);
    g_autoptr(GError) error = NULL;
    g_autoptr(CkLogic) logic = ck_logic_new(parse(logic_text), &error);
    g_assert_no_error(error);
    g_autoptr(GPtrArray) missing = ck_sizes_missing(config->root, logic, "/nowhere", NULL);
    g_autofree char *joined = ck_strings_join(missing, " ");
    g_assert_cmpstr(joined, ==, expected);
}

#define ROW(numbers) "[[" numbers "], [0, 1.0]], "

static void test_exact(void)
{
    const char *rows = ROW("8, 8, 1, 4, 8, 8, 8, 4");
    assert_missing("", "Exact: [8, 8, 1, 4], Exact: [8, 8, 1, 4, 0, 0, 0, 0]", rows, "");
    assert_missing("", "Exact: {sizes: [8, 8, 2, 4]}, MinStride: [1, 1, 1, 1]", rows,
                   "[8, 8, 2, 4]");
    assert_missing("", "Exact: [8, 8, 4], Exact: [9, 8, 4]", ROW("8, 8, 4, 8, 8, 8, 4"),
                   "[9, 8, 4]");
    assert_missing("", "Exact: [8, 8, 1, 4, 9, 9, 9, 9]", "", "[8, 8, 1, 4]");
}

static void test_ranges(void)
{
    const char *rows = ROW("8, 8, 1, 8, 8, 8, 8, 8");
    assert_missing("", "Range: [[8, 24], 0, [1]]", rows, "[16, 16, 1, 16] [24, 24, 1, 24]");
    assert_missing("", "Range: [[8], [8, 2, 3, 16], [1], [8]]", rows,
                   "[8, 10, 1, 8] [8, 15, 1, 8]");
    assert_missing("", "Range: [[8], [8], [1, 2, 4], 1]", rows, "[8, 8, 3, 8]");
    assert_missing("ExpandRanges: false", "Range: [[8, 24], 0, [1]]", rows, "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tune/missing-exact-sizes", test_exact);
    g_test_add_func("/tune/missing-sizes-of-ranges", test_ranges);
    return g_test_run();
}
