#include "format/yaml_scalar.h"

#include <math.h>
#include <yaml.h>

static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
static const char *const bools[] = {"true", "false", "True", "False", "TRUE", "FALSE", "yes",
                                    "no",   "Yes",   "No",   "YES",   "NO",   "on",    "off",
                                    "On",   "Off",   "ON",   "OFF",   NULL};
static const char *const infinities[] = {".inf", ".Inf", ".INF", NULL};
static const char *const not_numbers[] = {".nan", ".NaN", ".NAN", NULL};

static const char *skip_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

static const char *skip_digits(const char *text)
{
    while (g_ascii_isdigit(*text) || *text == '_')
        text++;
    return text;
}

static bool is_made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

/* Skips the ":30:15" of a number in base 60. */
static const char *skip_sixties(const char *text)
{
    while (text[0] == ':' && g_ascii_isdigit(text[1]))
        text += text[1] <= '5' && g_ascii_isdigit(text[2]) ? 3 : 2;
    return text;
}

/* An exponent needs its sign: 1.0e5 is a string. */
static bool is_fraction(const char *text)
{
    const char *end = skip_digits(text + 1);
    return text[0] == '.' &&
           (!*end || (g_ascii_tolower(*end) == 'e' && skip_sign(end + 1) != end + 1 &&
                      is_made_of(end + 2, "0123456789")));
}

static CkYamlType resolve_number(const char *text)
{
    const char *digits = skip_sign(text);
    if (*digits == '.') {
        const bool unsigned_float =
            g_strv_contains(not_numbers, text) || (g_ascii_isdigit(text[1]) && is_fraction(text));
        return unsigned_float || g_strv_contains(infinities, digits) ? CK_YAML_FLOAT
                                                                     : CK_YAML_STRING;
    }
    if (!g_ascii_isdigit(*digits))
        return CK_YAML_STRING;
    const char *whole_end = skip_digits(digits);
    const char *end = skip_sixties(whole_end);
    if (*end == '.')
        return (end == whole_end ? is_fraction(end) : !*skip_digits(end + 1)) ? CK_YAML_FLOAT
                                                                              : CK_YAML_STRING;
    if (digits[0] != '0' || !digits[1])
        return *end ? CK_YAML_STRING : CK_YAML_INT;
    const bool is_int = digits[1] == 'x'   ? is_made_of(digits + 2, "0123456789abcdefABCDEF_")
                        : digits[1] == 'b' ? is_made_of(digits + 2, "01_")
                                           : is_made_of(digits, "01234567_");
    return is_int ? CK_YAML_INT : CK_YAML_STRING;
}

CkYamlType ck_yaml_resolve(const char *text)
{
    if (*text && *text != '~' && !g_ascii_isalpha(*text))
        return resolve_number(text);
    if (strnlen(text, sizeof "false") == sizeof "false") /* longer than any of these words */
        return CK_YAML_STRING;
    if (g_strv_contains(bools, text))
        return CK_YAML_BOOL;
    return g_strv_contains(nulls, text) ? CK_YAML_NULL : CK_YAML_STRING;
}

static bool read_bool(const char *text)
{
    const char first = g_ascii_tolower(*text);
    return first == 't' || first == 'y' || g_ascii_strcasecmp(text, "on") == 0;
}

/* A long double holds every integer of 64 bits, and comes near those beyond. */
static long double read_int(const char *text)
{
    const char *at = skip_sign(text);
    const int base = at[0] != '0' ? 10 : at[1] == 'x' ? 16 : at[1] == 'b' ? 2 : 8;
    long double sixties = 0;
    long double part = 0;
    for (at += base == 16 || base == 2 ? 2 : 0; *at; at++) {
        if (*at == ':') {
            sixties = (sixties + part) * 60;
            part = 0;
        } else if (*at != '_') {
            part = part * base + g_ascii_xdigit_value(*at);
        }
    }
    return *text == '-' ? -(sixties + part) : sixties + part;
}

bool ck_yaml_spelled_int(const char *text, int64_t *value)
{
    const long double number = read_int(text);
    const bool fits = number >= (long double)INT64_MIN && number <= (long double)INT64_MAX;
    *value = fits ? (int64_t)number : 0;
    return fits;
}

static double read_float(const char *text)
{
    const char *digits = skip_sign(text);
    const double sign = *text == '-' ? -1 : 1;
    if (digits[0] == '.' && g_ascii_isalpha(digits[1]))
        return g_strv_contains(infinities, digits) ? sign * INFINITY : NAN;
    g_autoptr(GString) bare = g_string_new(digits);
    g_string_replace(bare, "_", "", 0);
    char *at = NULL;
    double value = g_ascii_strtod(bare->str, &at);
    while (*at == ':')
        value = value * 60 + g_ascii_strtod(at + 1, &at);
    return sign * value;
}

double ck_yaml_spelled_number(const char *text, CkYamlType type)
{
    if (type == CK_YAML_BOOL)
        return read_bool(text);
    return type == CK_YAML_FLOAT ? read_float(text) : (double)read_int(text);
}

const char *ck_yaml_tag(CkYamlType type)
{
    static const char *const tags[] = {
        [CK_YAML_NULL] = YAML_NULL_TAG,  [CK_YAML_BOOL] = YAML_BOOL_TAG,
        [CK_YAML_INT] = YAML_INT_TAG,    [CK_YAML_FLOAT] = YAML_FLOAT_TAG,
        [CK_YAML_STRING] = YAML_STR_TAG, [CK_YAML_LIST] = YAML_SEQ_TAG,
        [CK_YAML_MAP] = YAML_MAP_TAG,
    };
    return tags[type];
}
