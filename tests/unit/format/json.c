#include "format/json.h"

#include <math.h>

static void add_random(GRand *random, CkJson *parent, const char *key, int depth)
{
    static const char *const texts[] = {"", "plain", "\"\\\n\033", "修正", "</script>"};
    const int kind = g_rand_int_range(random, 0, depth < 4 ? 6 : 4);
    if (kind == 0)
        ck_json_add_string(parent, key, texts[g_rand_int_range(random, 0, G_N_ELEMENTS(texts))]);
    else if (kind == 1)
        ck_json_add_double(parent, key,
                           ldexp(g_rand_double(random), g_rand_int_range(random, -99, 99)));
    else if (kind == 2)
        ck_json_add_int(parent, key, INT64_MIN + g_rand_int(random));
    else if (kind == 3)
        ck_json_add_bool(parent, key, g_rand_boolean(random));
    if (kind < 4)
        return;
    CkJson *container =
        kind == 4 ? ck_json_add_array(parent, key) : ck_json_add_object(parent, key);
    for (int i = g_rand_int_range(random, 0, G_N_ELEMENTS(texts)); i > 0; i--)
        add_random(random, container, kind == 4 ? NULL : texts[i], depth + 1);
}

static void test_documents_survive_and_their_halves_fail(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 300; round++) {
        g_autoptr(CkJson) made = ck_json_new_object();
        add_random(random, made, "value", 0);
        g_autofree char *text = ck_json_to_text(made);
        g_autoptr(CkJson) parsed = ck_json_parse(text, "whole", NULL);
        g_autofree char *again = ck_json_to_text(parsed);
        g_assert_cmpstr(again, ==, text);

        g_autoptr(GError) error = NULL;
        text[g_rand_int_range(random, 0, (int)strlen(text) - 2)] = '\0';
        g_assert_null(ck_json_parse(text, "half.json", &error));
        g_assert_nonnull(strstr(error->message, "half.json"));
    }
}

static void test_values(void)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_double(json, "short", 0.1);
    ck_json_add_double(json, "exact", 0.1 + 0.2);
    ck_json_add_double(json, "infinite", INFINITY);
    ck_json_add_string(json, "bytes", "\xFF");
    g_autofree char *text = ck_json_to_text(json);
    g_assert_cmpstr(text, ==,
                    "{\n  \"short\": 0.1,\n  \"exact\": 0.30000000000000004,\n"
                    "  \"infinite\": null,\n  \"bytes\": \"\uFFFD\"\n}\n");
    g_assert_null(ck_json_string(ck_json_at(ck_json_get(json, "absent"), 3), "deeper"));
    g_assert_cmpint(ck_json_int(json, "bytes", 7), ==, 7);
}

static void test_nesting_limit(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *deep = g_strnfill(100000, '[');
    g_assert_null(ck_json_parse(deep, "deep", &error));
    g_assert_error(error, CK_ERROR, CK_ERROR_LIMIT);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/json/round-trip", test_documents_survive_and_their_halves_fail);
    g_test_add_func("/json/values", test_values);
    g_test_add_func("/json/nesting", test_nesting_limit);
    return g_test_run();
}
