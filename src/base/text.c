#include "base/text.h"

#include <inttypes.h>
#include <math.h>

const char *ck_getenv(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

char *ck_printable(const char *text)
{
    const char *plain_end = text;
    /* The control characters beyond ASCII all start with 0xC2. */
    while ((guchar)*plain_end >= ' ' && *plain_end != '\x7f' && *plain_end != '\xc2')
        plain_end++;
    if (!*plain_end && g_utf8_validate(text, -1, NULL))
        return g_strdup(text);

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
        const gunichar c = g_utf8_get_char(p);
        g_string_append_unichar(out, c == '\t' ? ' ' : g_unichar_iscntrl(c) ? 0xFFFD : c);
    }
    return g_string_free(out, FALSE);
}

static size_t character_width(const char *p)
{
    const gunichar c = g_utf8_get_char(p);
    return c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

static size_t printable_width(const char *text)
{
    size_t width = 0;
    for (const char *p = text; *p; p = g_utf8_next_char(p))
        width += character_width(p);
    return width;
}

size_t ck_text_width(const char *text)
{
    size_t ascii = 0;
    while (g_ascii_isprint(text[ascii]))
        ascii++;
    g_autofree char *rest = text[ascii] ? ck_printable(text + ascii) : NULL;
    return ascii + (rest ? printable_width(rest) : 0);
}

char *ck_ellipsize(const char *text, size_t width)
{
    g_autofree char *printable = ck_printable(text);
    size_t rest = printable_width(printable);
    if (rest <= width)
        return g_steal_pointer(&printable);
    if (width == 0)
        return g_strdup("");

    const char *head_end = printable;
    size_t head = 0;
    for (; head + character_width(head_end) <= width / 2; head_end = g_utf8_next_char(head_end))
        head += character_width(head_end);
    const char *tail = head_end;
    for (rest -= head; head + 1 + rest > width && *tail; tail = g_utf8_next_char(tail))
        rest -= character_width(tail);
    return g_strdup_printf("%.*s…%s", (int)(head_end - printable), printable, tail);
}

char *ck_format_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1024;
    return g_strdup_printf("%.*f %s", unit && value < 99.95 ? 1 : 0, value, units[unit]);
}

char *ck_format_seconds(double seconds)
{
    const double size = fabs(seconds);
    if (size >= 59.95 && size < 1e15) {
        const char *sign = seconds < 0 ? "-" : "";
        const long long whole = llround(size);
        return whole >= 3600
                   ? g_strdup_printf("%s%lld h %02lld min", sign, whole / 3600, whole / 60 % 60)
                   : g_strdup_printf("%s%lld min %02lld s", sign, whole / 60, whole % 60);
    }
    static const char *const units[] = {"s", "ms", "µs", "ns"};
    size_t unit = 0;
    for (; size > 0 && fabs(seconds) < 0.9995 && unit + 1 < G_N_ELEMENTS(units); unit++)
        seconds *= 1000;
    return g_strdup_printf("%.3g %s", seconds, units[unit]);
}

char *ck_format_count(uint64_t count)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%" PRIu64, count);
    for (gssize at = (gssize)out->len - 3; at > 0; at -= 3)
        g_string_insert_c(out, at, ',');
    return g_string_free(out, FALSE);
}

const char *ck_format_exact(char digits[G_ASCII_DTOSTR_BUF_SIZE], double value)
{
    /* 15 digits keep 0.1 short; 17 are exact. */
    g_ascii_formatd(digits, G_ASCII_DTOSTR_BUF_SIZE, "%.15g", value);
    return g_ascii_strtod(digits, NULL) == value
               ? digits
               : g_ascii_dtostr(digits, G_ASCII_DTOSTR_BUF_SIZE, value);
}

const char *ck_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

bool ck_parse_bytes(const char *text, uint64_t *bytes)
{
    static const char prefixes[] = "kmgt";
    const size_t digits = strspn(text, "0123456789.");
    char *end = NULL;
    double value = g_ascii_strtod(text, &end);
    if (digits == 0 || end != text + digits)
        return false;
    end += strspn(end, " ");
    const char *prefix = *end ? strchr(prefixes, g_ascii_tolower(*end)) : NULL;
    if (prefix) {
        value = ldexp(value, 10 * (int)(prefix - prefixes + 1));
        end += 1 + (end[1] == 'i');
    }
    end += g_ascii_tolower(*end) == 'b';
    if (*end || value >= 0x1p63)
        return false;
    *bytes = (uint64_t)value;
    return true;
}

bool ck_regex_matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

GStrv ck_split_list(const char *text, const char *separators)
{
    GStrv parts = g_strsplit_set(text, separators, -1);
    size_t kept = 0;
    for (size_t i = 0; parts[i]; i++) {
        if (*g_strstrip(parts[i]))
            parts[kept++] = parts[i];
        else
            g_free(parts[i]);
    }
    parts[kept] = NULL;
    return parts;
}

GPtrArray *ck_strings_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

static int compare_strings(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void ck_strings_sort(GPtrArray *strings)
{
    g_ptr_array_sort(strings, compare_strings);
}

GPtrArray *ck_strings_of_keys(GHashTable *table)
{
    GPtrArray *strings = ck_strings_new();
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, table);
    for (gpointer key; g_hash_table_iter_next(&iter, &key, NULL);)
        g_ptr_array_add(strings, g_strdup(key));
    ck_strings_sort(strings);
    return strings;
}

bool ck_strings_contain(const GPtrArray *strings, const char *text)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)strings, text, g_str_equal, NULL);
}

void ck_strings_add_once(GPtrArray *strings, const char *text)
{
    if (!ck_strings_contain(strings, text))
        g_ptr_array_add(strings, g_strdup(text));
}

void ck_strings_addf(GPtrArray *strings, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_ptr_array_add(strings, g_strdup_vprintf(format, args));
    va_end(args);
}

char *ck_strings_join(const GPtrArray *strings, const char *separator)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < strings->len; i++)
        g_string_append(g_string_append(out, i ? separator : ""), strings->pdata[i]);
    return g_string_free(out, FALSE);
}

char *ck_text_hash(const char *const *texts, size_t count, size_t length)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < count; i++) {
        const char *text = texts[i] ? texts[i] : "";
        g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
    }
    return g_strndup(g_checksum_get_string(sum), length);
}
