#include "format/number.h"

#include <glib.h>

static char *spell(guint64 whole, int cents, const char *separator, char mark)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT, whole);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert(text, at, separator);
    g_string_append_printf(text, "%c%02d", mark, cents);
    return g_string_free(text, FALSE);
}

static void test_every_spelling(void)
{
    static const char *const spellings[][2] = {
        {",", "."}, {".", ","}, {" ", ","}, {"\u202f", ","}, {"'", "."}, {"", ","}, {"", "."},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (guint i = 0; i < 2000; i++) {
        const char *const *spelling = spellings[i % G_N_ELEMENTS(spellings)];
        const guint64 whole = g_rand_int(random) >> g_rand_int_range(random, 0, 32);
        const int cents = g_rand_int_range(random, 0, 100);
        g_autofree char *text = spell(whole, cents, spelling[0], *spelling[1]);
        double number = 0;
        g_assert_cmpint(ck_number_decimal_mark(text), ==, *spelling[1]);
        g_assert_true(ck_number_parse(text, *spelling[1], &number));
        g_assert_cmpfloat_with_epsilon(number, (double)whole + cents / 100.0, 1e-5);
    }
}

static void test_undecided(void)
{
    static const char *const texts[] = {"41.632", "41,632", "7", "", "-", "1,2,3", "1..2", "9.0.1"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_assert_cmpint(ck_number_decimal_mark(texts[i]), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/number/every-spelling", test_every_spelling);
    g_test_add_func("/number/undecided", test_undecided);
    return g_test_run();
}
