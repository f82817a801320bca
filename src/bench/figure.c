#include "bench/figure.h"

#include "base/text.h"

#include <math.h>

#define GENERAL_ROUNDING 5e-6

CkReading *ck_reading_new(void)
{
    CkReading *reading = g_new0(CkReading, 1);
    reading->names = ck_strings_new();
    reading->figures = g_array_new(FALSE, FALSE, sizeof(CkFigure));
    return reading;
}

void ck_reading_free(CkReading *reading)
{
    g_ptr_array_unref(reading->names);
    g_array_unref(reading->figures);
    g_free(reading->failure);
    g_free(reading->suggested_pattern);
    g_free(reading);
}

void ck_reading_add(CkReading *reading, const char *name, CkFigure figure)
{
    g_ptr_array_add(reading->names, g_strstrip(g_strdup(name)));
    g_array_append_val(reading->figures, figure);
}

void ck_reading_truncate(CkReading *reading, guint count)
{
    g_ptr_array_set_size(reading->names, (gint)count);
    g_array_set_size(reading->figures, count);
}

void ck_reading_add_mean(CkReading *reading, const char *name, CkFigure mean)
{
    guint count = reading->names->len;
    while (count > 0 && g_str_equal(reading->names->pdata[count - 1], name))
        count--;
    ck_reading_truncate(reading, count);
    ck_reading_add(reading, name, mean);
}

void ck_reading_note_failure(CkReading *reading, const char *line)
{
    if (!reading->failure)
        reading->failure = g_strstrip(g_strdup(line));
}

CkPrinted ck_printed_fixed(const char *text, double unit)
{
    char *end = NULL;
    const double value = g_ascii_strtod(text, &end);
    if (end == text)
        return (CkPrinted){NAN, NAN};
    g_autofree char *number = g_ascii_strdown(text, end - text);
    const char *point = strchr(number, '.');
    const char *exponent = strchr(number, 'e');
    const double decimals = point ? (double)strspn(point + 1, G_CSET_DIGITS) : 0;
    const double last_digit =
        pow(10, (exponent ? g_ascii_strtod(exponent + 1, NULL) : 0) - decimals);
    return (CkPrinted){value * unit, last_digit / 2 * unit};
}

CkPrinted ck_printed_general(const char *text, double unit)
{
    CkPrinted printed = ck_printed_fixed(text, unit);
    printed.rounding = fmin(printed.rounding, fabs(printed.value) * GENERAL_ROUNDING);
    return printed;
}

void ck_figure_offer_rate(CkFigure *figure, const char *text)
{
    const CkPrinted rate = ck_printed_fixed(text, 1);
    const CkPrinted held = figure->rate;
    if (!(rate.value > 0 && isfinite(rate.value)))
        return;
    if (held.value == 0 || rate.rounding / rate.value < held.rounding / held.value)
        figure->rate = rate;
}

double ck_time_unit(const char *name)
{
    static const struct {
        const char *text;
        double nanoseconds;
    } prefixes[] = {{"n", 1},       {"nano", 1}, {"u", 1e3},     {"µ", 1e3}, {"μ", 1e3},
                    {"micro", 1e3}, {"m", 1e6},  {"milli", 1e6}, {"", 1e9}};
    static const char *const seconds[] = {"s", "sec", "secs", "second", "seconds", NULL};
    for (size_t i = 0; name && i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i].text) &&
            g_strv_contains(seconds, name + strlen(prefixes[i].text)))
            return prefixes[i].nanoseconds;
    return NAN;
}
