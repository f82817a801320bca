#include "base/text.h"
#include "cli/failure_view.h"
#include "names/in_text.h"

static const char clang[] =
    "In file included from /p/src/a.cpp:1:\n"
    "/p/lib/t.hpp:4:19: error: static assertion failed due to requirement '200 % 32 == 0'\n"
    "    4 |     static_assert(M % 32 == 0, \"x.c:1: error: no\");\n"
    "      |                   ^~~~~~~~~~~\n"
    "/p/src/run.inc:8:70: note: in instantiation of template class 'Tile<200>' requested here\n"
    "/p/lib/t.hpp:9:1: note: (skipping 3 contexts in backtrace; use -ftemplate-backtrace-limit=0)\n"
    "/p/src/a.cpp:5:17: note: in instantiation of member function 'Grid<200>::run' requested here\n"
    "    return launch(G{});\n"
    "           ^\n"
    "/p/lib/t.hpp:4:26: note: expression evaluates to '8 == 0'\n"
    "/p/src/a.cpp:9:1: warning: unused\n"
    "/p/src/a.cpp:9:1: note: in instantiation of something else\n"
    "1 error generated when compiling for gfx90a.\n";

static const char gcc[] =
    "In file included from /usr/include/outer:2,\n"
    "                 from /p/src/a.cpp:1:\n"
    "/usr/include/inner: In instantiation of ‘struct Tile<200>’:\n"
    "/p/src/run.inc:8:87:   required from ‘int Grid<M>::run() [with int M = 200]’\n"
    "/p/src/a.cpp:5:23:   required from here\n"
    "/usr/include/inner:3:1: warning: unused\n"
    "/usr/include/inner:4:26: error: static assertion failed\n"
    "/p/src/a.cpp: In function ‘int g()’:\n"
    "/p/my src (2)/a.cpp:7: fatal error: too few arguments\n";

static const char nvcc[] =
    "/p/src/a.cu(4): warning #177-D: variable \"unused\" was declared but never referenced\n"
    "/p/lib/t.hpp(4): error #20-D: static assertion failed with \"wrong\"\n"
    "      static_assert(M % 32 == 0 &&\n"
    "      ^\n"
    "          detected during:\n"
    "            instantiation of class \"Tile<M> [with M=200]\" at line 8\n"
    "            instantiation of \"int launch(T) [with T=G]\" at line 5 of /p/src/a.cu\n";

static CkFailure *read_failure(const char *text)
{
    CkFailure *failure = ck_failure_new("/p/build", "/p", "FAILED: [code=1] CMakeFiles/a.dir/a.o ",
                                        "c++ -o CMakeFiles/a.dir/a.o -c /p/src/a.cpp");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (size_t i = 0; lines[i]; i++)
        ck_diagnostics_read(failure->diagnostics, lines[i]);
    return failure;
}

/* Each error's place, with those of its origins. */
static void assert_places(const char *text, const char *expected)
{
    g_autoptr(CkFailure) failure = read_failure(text);
    const GPtrArray *errors = ck_diagnostics_errors(failure->diagnostics);
    g_autoptr(GString) places = g_string_new(NULL);
    for (guint i = 0; i < errors->len; i++) {
        const CkDiagnostic *error = errors->pdata[i];
        g_string_append_printf(places, "%s:%u", error->said.file, error->said.line);
        g_autoptr(GPtrArray) origins = ck_failure_origins(failure, error);
        for (guint j = 0; j < origins->len; j++) {
            const CkRemark *origin = origins->pdata[j];
            g_string_append_printf(places, " < %s:%u", origin->file, origin->line);
        }
        g_string_append_c(places, '\n');
    }
    g_assert_cmpstr(places->str, ==, expected);
}

static void test_compilers(void)
{
    g_autofree char *two_passes = g_strconcat(clang, clang, NULL);
    assert_places(two_passes, "/p/lib/t.hpp:4 < /p/src/run.inc:8 < /p/src/a.cpp:5\n");
    assert_places(gcc, "/usr/include/inner:4 < /p/src/run.inc:8 < /p/src/a.cpp:5\n"
                       "/p/my src (2)/a.cpp:7\n");
    assert_places(nvcc, "/p/lib/t.hpp:4 < /p/src/a.cu:5\n");
    assert_places("In file included from /p/src/a.cpp:1:\nIn file included from /p/lib/b.h:2:\n"
                  "/usr/include/c.h:3:1: error: x\r\n",
                  "/usr/include/c.h:3 < /p/src/a.cpp:1\n");
    assert_places("ld: a.o: in function `main':\na.cpp:(.text+0x5): undefined reference\n", "");
}

static void test_limits(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *endless = g_strnfill((size_t)4 * CK_DIAGNOSTICS_MAX_LINE, 'x');
    g_string_printf(text, "/p/t.h:1:1: error: %s: why\n", endless);
    for (int i = 1; i <= 1000; i++)
        g_string_append_printf(text, "/p/t.h:%d:1: note: in instantiation\n", i);
    for (int i = 2; i <= 1000; i++)
        g_string_append_printf(text, "/p/t.h:%d:1: error: again\n", i);
    g_autoptr(CkFailure) failure = read_failure(text->str);
    g_assert_cmpuint(ck_diagnostics_errors(failure->diagnostics)->len, ==,
                     CK_DIAGNOSTICS_MAX_ERRORS);
    g_assert_cmpuint(ck_diagnostics_count(failure->diagnostics), ==, 1000);
    const CkDiagnostic *error = ck_failure_first_error(failure);
    g_assert_cmpuint(strlen(error->said.message), <=, CK_DIAGNOSTICS_MAX_LINE);
    g_assert_true(g_str_has_suffix(error->said.message, ": why"));
    g_assert_cmpuint(error->steps->len, ==, CK_DIAGNOSTICS_MAX_REMARKS);
    g_assert_cmpuint(((const CkRemark *)error->steps->pdata[error->steps->len - 1])->line, ==,
                     1000);
}

static void test_names_keep_what_differs(void)
{
    static const char common[] =
        "library::RowMajor, library::RowMajor, library::Sequence<4, 64, 1>, "
        "library::PassThrough, library::PassThrough, library::Default";
    g_autofree char *text = g_strdup_printf("no conversion from 'a::Gemm<%s, 128>' to 'a::Gemm<%s, "
                                            "256>::type' since 1 < 2 and a::B<1>",
                                            common, common);
    g_autofree char *shortened = ck_names_shorten_in_text(text);
    g_assert_cmpstr(
        shortened, ==,
        "no conversion from 'Gemm<…, 128>' to 'Gemm<…, 256>::type' since 1 < 2 and a::B<1>");
}

/* Lines of all three compilers in any order, some of them stretched or damaged. */
static char *scramble(GRand *random, const char *const *lines)
{
    static const char *const pieces[] = {"A<", ">",  "\033[31m", "\xff", "宽",
                                         " ",  "\t", "word ",    "^"};
    GString *text = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 1, 60); count > 0; count--) {
        g_string_append(text,
                        lines[g_rand_int_range(random, 0, (gint)g_strv_length((GStrv)lines))]);
        if (g_rand_int_range(random, 0, 8) == 0)
            g_string_truncate(text, text->len - MIN(text->len, g_rand_int(random) % 30));
        for (int more = g_rand_boolean(random) ? g_rand_int_range(random, 0, 400) : 0; more > 0;
             more--)
            g_string_append(text, pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

static void test_any_digest_fits(void)
{
    g_autofree char *all = g_strconcat(clang, gcc, nvcc, NULL);
    g_auto(GStrv) lines = g_strsplit(all, "\n", -1);
    unsigned digests = 0;
    for (guint32 seed = 0; seed < 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *text = scramble(random, (const char *const *)lines);
        g_autoptr(CkFailure) failure = read_failure(text);
        if (!ck_failure_first_error(failure))
            continue;
        digests++;
        g_autofree char *digest = ck_failure_digest(failure, 80, false);
        g_assert_true(g_utf8_validate(digest, -1, NULL));
        g_assert_null(strchr(digest, '\033'));
        g_auto(GStrv) rows = g_strsplit(g_strchomp(digest), "\n", -1);
        g_assert_cmpuint(g_strv_length(rows), <=, 21);
        for (size_t i = 0; rows[i]; i++)
            if (ck_text_width(rows[i]) > 80 && !g_str_has_suffix(rows[i], ":"))
                g_error("seed %u: too wide: %s", seed, rows[i]);
    }
    g_assert_cmpuint(digests, >, 300);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/diagnostics/compilers", test_compilers);
    g_test_add_func("/diagnostics/limits", test_limits);
    g_test_add_func("/diagnostics/names", test_names_keep_what_differs);
    g_test_add_func("/diagnostics/any-digest-fits", test_any_digest_fits);
    return g_test_run();
}
