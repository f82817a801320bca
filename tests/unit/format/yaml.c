#include "format/yaml.h"
#include "format/yaml_comments.h"
#include "format/yaml_write.h"

#include <unistd.h>

static CkYamlDoc *parse(const char *text)
{
    GError *error = NULL;
    CkYamlDoc *doc = ck_yaml_parse(text, strlen(text), "t.yaml", &error);
    g_assert_no_error(error);
    return doc;
}

static void assert_refused(const char *text, CkErrorCode code, const char *pattern)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(ck_yaml_parse(text, strlen(text), "t.yaml", &error));
    g_assert_error(error, CK_ERROR, (int)code);
    if (!g_pattern_match_simple(pattern, error->message))
        g_error("'%s' is not like '%s'", error->message, pattern);
}

static void assert_same(const char *first, const char *second, bool same)
{
    g_autoptr(CkYamlDoc) a = parse(first);
    g_autoptr(CkYamlDoc) b = parse(second);
    g_assert_cmpint(ck_yaml_equal(a->root, b->root), ==, same);
    g_assert_true(!same || ck_yaml_hash(a->root) == ck_yaml_hash(b->root));
}

static void test_types(void)
{
    static const char *const lists[] = {
        [CK_YAML_NULL] = "[~, null, NULL, !!null '']",
        [CK_YAML_BOOL] = "[yes, No, ON, off, True, false]",
        [CK_YAML_INT] = "[0, -0, +12, 017, 0x1F, 0b1_0, 1_000, 1:30, !!int '3', ! 3]",
        [CK_YAML_FLOAT] = "[1., 0.5, .5, 1.0e+5, -.inf, .NaN, 1:30.5, 09.5, !!float 1]",
        [CK_YAML_STRING] = "[1e5, 1.0e5, -.5, 09, 0x, 1:60, y, tRue, '1', !!str 1, 4.44.0, '', +]",
    };
    for (unsigned type = 0; type < G_N_ELEMENTS(lists); type++) {
        g_autoptr(CkYamlDoc) doc = parse(lists[type]);
        for (size_t i = 0; i < ck_yaml_length(doc->root); i++)
            g_assert_cmpuint(ck_yaml_at(doc->root, i)->type, ==, type);
    }
}

static void test_values(void)
{
    g_autoptr(CkYamlDoc) doc =
        parse("\xEF\xBB\xBFhex: 0x1F\r\noctal: -017\r\nsixty: 1:30\r\nfloat: 1_0.5\r\nempty:\r\n"
              "huge: 99999999999999999999\r\nlist:\r\n  - é:  x\r\n");
    g_assert_cmpint(ck_yaml_int(doc->root, "hex", 0), ==, 31);
    g_assert_cmpint(ck_yaml_int(doc->root, "octal", 0), ==, -15);
    g_assert_cmpint(ck_yaml_int(doc->root, "sixty", 0), ==, 90);
    g_assert_cmpint(ck_yaml_int(doc->root, "huge", 7), ==, 7);
    g_assert_cmpfloat(ck_yaml_double(doc->root, "huge", 0), ==, 1e20);
    g_assert_cmpfloat(ck_yaml_double(doc->root, "float", 0), ==, 10.5);
    g_assert_cmpstr(ck_yaml_text(doc->root, "hex"), ==, "0x1F");
    g_assert_null(ck_yaml_text(doc->root, "empty"));
    g_assert_true(ck_yaml_is(ck_yaml_get(doc->root, "empty"), CK_YAML_NULL));
    g_assert_null(ck_yaml_at(ck_yaml_get(ck_yaml_get(doc->root, "absent"), "key"), 0));
    const CkYaml *x = ck_yaml_get(ck_yaml_at(ck_yaml_get(doc->root, "list"), 0), "é");
    g_assert_cmpuint(x->line, ==, 8);
    g_assert_cmpuint(x->column, ==, 9);
}

static void test_equality(void)
{
    assert_same("{a: 1, b: [true, ~], c: 0}", "{c: -0.0, a: 1.0, b: [0x1, null]}", true);
    assert_same("{a: 1, b: 2}", "{b: 1, a: 2}", false);
    assert_same("1", "'1'", false);
    assert_same("9007199254740993", "9007199254740992", false);
    assert_same("", "~", true);
}

static void test_aliases_merges_and_repeats(void)
{
    assert_same("{a: 1, b: 2, a: 3}", "{a: 3, b: 2}", true);
    assert_same("[&x {a: 1, b: 1}, &y {b: 2, c: 2}, {a: 0, <<: [*x, *y]}]",
                "[{a: 1, b: 1}, {b: 2, c: 2}, {a: 0, b: 1, c: 2}]", true);
    assert_same("{'<<': {a: 1}}", "{a: 1}", false);
}

static void test_errors(void)
{
    assert_refused("a: 1\n b: 2\n", CK_ERROR_FORMAT, "t.yaml:2:3: invalid YAML*");
    assert_refused("a: 1\nb: é\xFF\n", CK_ERROR_FORMAT, "t.yaml:2:5: invalid YAML*UTF-8*");
    assert_refused("a: *b", CK_ERROR_FORMAT, "t.yaml:1:4: *&b");
    assert_refused("&a [*a]", CK_ERROR_FORMAT, "t.yaml:1:5: *&a");
    assert_refused("a\n---\nb", CK_ERROR_FORMAT, "t.yaml:2:1: a second*");
    assert_refused("- !!python/tuple [1]", CK_ERROR_FORMAT, "t.yaml:1:3: the tag*");
    assert_refused("!!int x", CK_ERROR_FORMAT, "t.yaml:1:1: the tag*");
    assert_refused("{[a]: 1}", CK_ERROR_FORMAT, "t.yaml:1:2: a key cannot*");
    assert_refused("<<: 1", CK_ERROR_FORMAT, "t.yaml:1:1: '<<' takes*");
}

static char *nest(size_t levels, const char *inner)
{
    g_autofree char *open = g_strnfill(levels, '[');
    g_autofree char *close = g_strnfill(levels, ']');
    return g_strconcat(open, inner, close, NULL);
}

static void test_limits(void)
{
    g_autofree char *deepest = nest(CK_YAML_MAX_DEPTH, "");
    g_autofree char *deeper = nest(CK_YAML_MAX_DEPTH + 1, "");
    ck_yaml_doc_free(parse(deepest));
    assert_refused(deeper, CK_ERROR_LIMIT, "*nested deeper*");

    g_autofree char *half = nest(CK_YAML_MAX_DEPTH / 2, "");
    g_autofree char *around = nest(CK_YAML_MAX_DEPTH / 2, "*a");
    g_autofree char *through_alias = g_strdup_printf("- &a %s\n- %s", half, around);
    assert_refused(through_alias, CK_ERROR_LIMIT, "*nested deeper*");

    g_autoptr(GString) doubling = g_string_new("- &a0 x\n");
    for (int i = 0; i < 40; i++)
        g_string_append_printf(doubling, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
    assert_refused(doubling->str, CK_ERROR_LIMIT, "*aliases expand beyond*");

    g_autofree char *path = NULL;
    const int fd = g_file_open_tmp(NULL, &path, NULL);
    g_assert_no_errno(ftruncate(fd, CK_YAML_MAX_FILE_BYTES + 1));
    g_autoptr(GError) error = NULL;
    g_assert_null(ck_yaml_load(path, &error));
    g_assert_error(error, CK_ERROR, CK_ERROR_LIMIT);
    close(fd);
    unlink(path);
}

static void assert_identical(const CkYaml *a, const CkYaml *b)
{
    g_assert_cmpuint(a->type, ==, b->type);
    g_assert_true(ck_yaml_equal(a, b));
    for (size_t i = 0; i < ck_yaml_length(a); i++)
        assert_identical(ck_yaml_at(a, i), ck_yaml_at(b, i));
}

static size_t count_hashes(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += text[i] == '#';
    return count;
}

/* Only a value of several lines may be refused. An alias repeats a #, and a key may be dropped. */
static void assert_comments_kept(const CkYamlDoc *doc, const GString *text)
{
    g_autoptr(GBytes) original = g_bytes_new(text->str, text->len);
    g_autoptr(GBytes) rewritten = ck_yaml_rewrite(doc->root, original, "t.yaml", NULL);
    g_assert_true(rewritten || strchr(text->str, '\n'));
    if (!rewritten || strchr(text->str, '*') || strchr(text->str, ':'))
        return;
    size_t length = 0;
    const char *result = g_bytes_get_data(rewritten, &length);
    g_assert_cmpuint(count_hashes(result, length), ==, count_hashes(text->str, text->len));
}

static void test_random_text_round_trips(void)
{
    static const char *const pieces[] = {
        "- ", "a: ", "b: ", "\n", "\n  ", "[",  "]",    "{",     "}",      ", ",  "1",   "0x",
        ".",  "'",   "\"",  " ",  "no",   ":3", "&x ",  "*x",    "<<: ",   "|\n", "é",   "e+1",
        "#",  "~",   "? ",  "! ", "\\0",  "_",  "\r\n", "---\n", "!!str ", "\t",  "'1'", "-"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned valid = 0;
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = g_rand_int_range(random, 1, 10); i > 0; i--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autoptr(GError) error = NULL;
        g_autoptr(CkYamlDoc) doc = ck_yaml_parse(text->str, text->len, "t.yaml", &error);
        g_assert_true(doc || g_str_has_prefix(error->message, "t.yaml:"));
        if (!doc)
            continue;
        assert_comments_kept(doc, text);
        ck_yaml_append(g_string_truncate(text, 0), doc->root);
        g_autoptr(CkYamlDoc) again = parse(text->str);
        assert_identical(doc->root, again->root);
        valid++;
    }
    g_assert_cmpuint(valid, >, 2000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/yaml/types", test_types);
    g_test_add_func("/yaml/values", test_values);
    g_test_add_func("/yaml/equality", test_equality);
    g_test_add_func("/yaml/aliases-merges-and-repeats", test_aliases_merges_and_repeats);
    g_test_add_func("/yaml/errors", test_errors);
    g_test_add_func("/yaml/limits", test_limits);
    g_test_add_func("/yaml/random-text-round-trips", test_random_text_round_trips);
    return g_test_run();
}
