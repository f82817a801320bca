#include "reftree/cmake_code.h"

static char *behind_a(const char *text)
{
    g_autoptr(CkCmakeCode) code = ck_cmake_code_new();
    ck_cmake_code_add(code, "/CMakeLists.txt", text);
    return ck_cmake_code_behind(code, "A");
}

static void test_calls_behind(void)
{
    static const char *const cases[][2] = {
        {"#[=[ option(A ]] ) ]=] set(B 1) SET (A \"${B} # )\" CACHE) set(C 2)",
         "set(B 1)\nset(A ${B} # ) CACHE)\n"},
        {"if(B)\r\nset(C 1)\r\nelse()\r\noption(A)\r\nendif()\r\nif(D)\r\nendif()",
         "if(B)\nelse()\noption(A)\n"},
        {"macro(Knob N)\noption(${N} \"\" ${D})\nendmacro()\nknob(A)\nother(E)",
         "macro(Knob N)\noption(${N}  ${D})\nknob(A)\n"},
        {"string(APPEND A_INIT [[ -x) ]])", "string(APPEND A_INIT [[ -x) ]])\n"},
        {"set(A 1) set(A 2 CACHE INTERNAL x) option(B_${N})", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *calls = behind_a(cases[i][0]);
        g_assert_cmpstr(calls, ==, cases[i][1]);
    }
}

/* What comes before is never lost to what follows, however broken that is. */
static void test_any_text(void)
{
    static const char *const pieces[] = {"if(", "else(", "endif(", "macro(", "set(",
                                         "A",   " ",     "${",     ")",      "\"",
                                         "\\",  "#",     "[[",     "]]",     "\n"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new("option(A)\n");
        for (int i = 0; i < round % 40; i++)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *calls = behind_a(text->str);
        g_assert_true(g_str_has_prefix(calls, "option(A)\n"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cmake_code/calls_behind", test_calls_behind);
    g_test_add_func("/cmake_code/any_text", test_any_text);
    return g_test_run();
}
