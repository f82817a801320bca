#include "names/nvidia_style.h"

#include <glib.h>
#include <stdbool.h>

static const char *const spellings[][2] = {
    {"<unnamed>::", "(anonymous namespace)::"},
    {"operator ()", "operator()"},
    {"(bool)0", "false"},
    {"(bool)1", "true"},
    {" *", "*"},
    {"[lambda(", "{lambda("},
};

/* Takes " (instance 2)]" for "#2}". Returns how much of `at` that is, or 0. */
static size_t end_lambda(const char *at, GString *out)
{
    static const char start[] = " (instance ";
    if (strncmp(at, start, strlen(start)) != 0)
        return 0;
    const char *number = at + strlen(start);
    const size_t digits = strspn(number, G_CSET_DIGITS);
    if (strncmp(number + digits, ")]", 2) != 0)
        return 0;
    g_string_append_printf(out, "#%.*s}", (int)digits, number);
    return strlen(start) + digits + 2;
}

static size_t respell(const char *at, GString *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        const size_t length = strlen(spellings[i][0]);
        if (strncmp(at, spellings[i][0], length) == 0) {
            g_string_append(out, spellings[i][1]);
            return length;
        }
    }
    return strncmp(at, " (", 2) == 0 ? end_lambda(at, out) : 0;
}

/* Tags such as Numba's, in "copy[v1,cw51cXTL]" or "copy[abi:v1]", and unlike the size of an array.
 */
static size_t skip_tag(const char *at)
{
    if (*at != '[' || !g_ascii_isalpha(at[1]))
        return 0;
    const size_t length = strcspn(at + 1, "[]") + 1;
    return length + (at[length] == ']');
}

char *ck_name_in_gnu_style(const char *name)
{
    GString *out = g_string_new(NULL);
    for (const char *at = name; *at;) {
        /* The return type of the function around a lambda. */
        const bool starts_argument = at > name && (at[-1] == '<' || at[-1] == ' ');
        const bool is_return_type = starts_argument && strncmp(at, "void ", 5) == 0 &&
                                    g_ascii_isalpha(at[5]) && strncmp(at + 5, "const", 5) != 0;
        size_t taken = is_return_type ? strlen("void ") : respell(at, out);
        taken = taken ? taken : skip_tag(at);
        if (taken == 0)
            g_string_append_c(out, *at);
        at += MAX(taken, 1);
    }
    return g_string_free(out, FALSE);
}
