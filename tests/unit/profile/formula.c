#include "profile/metrics/evaluate.h"
#include "profile/metrics/variables.h"

#include <math.h>

/* Over four dispatches, where A = 1, 2, 3, 10 and B = 2, 0, none, 5. */
static double evaluate(const char *text, GError **error)
{
    static const double a[] = {1, 2, 3, 10};
    static const double b[] = {2, 0, NAN, 5};
    g_autoptr(CkDispatches) dispatches = ck_dispatches_new();
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint row = 0; row < G_N_ELEMENTS(a); row++) {
        g_array_append_val(rows, row);
        ck_counter_set(ck_dispatches_counter(dispatches, "A"), row, a[row]);
        ck_counter_set(ck_dispatches_counter(dispatches, "B[7]"), row, b[row]);
    }
    g_autoptr(GHashTable) system = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(system, "cu_per_gpu", "304");
    g_hash_table_insert(system, "max_mclk", "1000");
    g_hash_table_insert(system, "num_memory_channels", "16");
    g_hash_table_insert(system, "text", "$text");
    g_autoptr(GHashTable) variables = ck_variables_new(system, CK_PER_KERNEL);
    g_autoptr(CkFormula) formula = ck_formula_parse(text, NULL, variables, error);
    return formula ? ck_evaluate(formula, dispatches, rows) : NAN;
}

static void test_values(void)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"1 + 2 * 3 - 4 / 8", 6.5},
        {"8 - 2 - 1", 5},
        {"-(1 + .5) * 2e1", -30},
        {"AVG(A)", 4},
        {"AVG(B[7])", 7.0 / 3},
        {"MIN(A) + MAX(A) + MEDIAN(A)", 13.5},
        {"QUANTILE(A, 0.75)", 4.75},
        {"ROUND(STD(A), 3)", 4.082},
        {"SUM(A) / SUM($denom)", 4},
        {"AVG(A / B[7])", INFINITY},
        {"AVG(A / B[7] if B[7] != 0 else None)", 1.25},
        {"SUM(1 if A < 2 else 10 if A >= 10 else 100)", 211},
        {"SUM(1 if B[7] != None else 0)", 4},
        {"SUM(MAX(A - 2, 0))", 9},
        {"SUM(NOISE_CLAMP(A - 2, A))", 9},
        {"ROUND(2.5, 0) + ROUND(3.5, 0)", 6},
        {"TO_INT(-2.7) + MOD(-7, 3)", 0},
        {"$cu_per_gpu", 304},
        {"$hbmBandwidth + $hbm_bw", 1024},
        {"$text", NAN},
        {"AVG(None)", NAN},
        {"AVG(ABSENT if A == 0 else 1)", NAN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        const double value = evaluate(cases[i].text, &error);
        g_test_message("%s gives %g", cases[i].text, value);
        g_assert_no_error(error);
        g_assert_true(value == cases[i].value || (isnan(value) && isnan(cases[i].value)));
    }
}

static void test_mistakes(void)
{
    static const char *const texts[] = {
        "", "1 +", "(1", "1)", "A B", "A[", "A[x]", "AVG()", "AVG(1, 2)", "NOPE(1)", "1 if A", "$",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        evaluate(texts[i], &error);
        g_assert_error(error, CK_ERROR, CK_ERROR_FORMAT);
    }
}

static void test_limits(void)
{
    for (const char *letter = "(-1"; *letter; letter++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text =
            g_strnfill(*letter == '1' ? CK_FORMULA_MAX_BYTES + 1 : CK_FORMULA_MAX_DEPTH, *letter);
        evaluate(text, &error);
        g_assert_error(error, CK_ERROR, CK_ERROR_LIMIT);
    }
}

/* Writes a random expression with no more parentheses than it needs, and returns its value. */
static double write_random(GRand *random, GString *text, int depth, int least_rank)
{
    if (depth == 0) {
        const int number = g_rand_int_range(random, 1, 10);
        g_string_append_printf(text, "%d", number);
        return number;
    }
    const int op = g_rand_int_range(random, 0, 4);
    const int rank = op / 2;
    g_string_append(text, rank < least_rank ? "(" : "");
    const double a = write_random(random, text, g_rand_int_range(random, 0, depth), rank);
    g_string_append_c(text, "+-*/"[op]);
    const double b = write_random(random, text, depth - 1, rank + 1);
    g_string_append(text, rank < least_rank ? ")" : "");
    return (double[]){a + b, a - b, a * b, a / b}[op];
}

static void test_random_arithmetic(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        const double expected = write_random(random, text, 6, 0);
        const double value = evaluate(text->str, NULL);
        g_assert_true(value == expected || (isnan(value) && isnan(expected)));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/formula/values", test_values);
    g_test_add_func("/formula/mistakes", test_mistakes);
    g_test_add_func("/formula/limits", test_limits);
    g_test_add_func("/formula/random-arithmetic", test_random_arithmetic);
    return g_test_run();
}
