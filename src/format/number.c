#include "format/number.h"

#include <glib.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 80,
};

/* In bytes; 0 when `text` starts with none. */
static size_t separator_length(const char *text, char decimal_mark)
{
    static const char *const separators[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++)
        if (*text != decimal_mark && g_str_has_prefix(text, separators[i]))
            return strlen(separators[i]);
    return 0;
}

/* Copies the whole part's digits to `plain`. Returns what follows them, or NULL when they are
 * grouped wrongly: the last group has three digits, and in India those before it have two. */
static const char *copy_whole_part(const char *text, char decimal_mark, char *plain)
{
    size_t digits = strspn(text, G_CSET_DIGITS);
    const bool may_be_grouped = digits >= 1 && digits <= 3 && *text != '0';
    for (;;) {
        plain = mempcpy(plain, text, digits);
        text += digits;
        const size_t separator = separator_length(text, decimal_mark);
        if (separator == 0)
            return text;
        text += separator;
        digits = strspn(text, G_CSET_DIGITS);
        const bool is_last = separator_length(text + digits, decimal_mark) == 0;
        if (!may_be_grouped || (digits != 3 && (digits != 2 || is_last)))
            return NULL;
    }
}

bool ck_number_parse(const char *text, char decimal_mark, double *number)
{
    if (strlen(text) > LONGEST_NUMBER)
        return false;
    char plain[LONGEST_NUMBER + 1] = {*text == '-' ? '-' : '\0'};
    const char *rest = copy_whole_part(text + strlen(plain), decimal_mark, plain + strlen(plain));
    if (!rest)
        return false;
    char *fraction = plain + strlen(plain);
    g_strlcat(plain, rest, sizeof plain);
    if (*fraction == decimal_mark)
        *fraction = '.';
    char *end = NULL;
    *number = g_ascii_strtod(plain, &end);
    return end != plain && !*end;
}

char ck_number_decimal_mark(const char *text)
{
    double number = 0;
    const bool with_point = ck_number_parse(text, '.', &number);
    if (with_point == ck_number_parse(text, ',', &number))
        return 0;
    return with_point ? '.' : ',';
}
