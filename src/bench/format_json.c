/* The formats that are JSON, or nearly. */
#include "bench/formats.h"

#include "base/text.h"
#include "format/json.h"

#include <math.h>

#define BENCHMARKS "\"benchmarks\""
#define LATENCY "\"latency(ms)\":"
#define NAME "\"name\":"

static const CkJson *find_item(const CkJson *list, const char *key, const char *value)
{
    for (size_t i = 0; i < ck_json_length(list); i++)
        if (g_strcmp0(ck_json_string(ck_json_at(list, i), key), value) == 0)
            return ck_json_at(list, i);
    return NULL;
}

/* nvbench puts its numbers in strings. */
static CkFigure figure_of(const CkJson *number, double unit)
{
    return (CkFigure){.time = ck_printed_general(number && number->text ? number->text : "", unit)};
}

static void read_nvbench(const char *benchmark, const CkJson *states, CkReading *reading)
{
    for (size_t i = 0; i < ck_json_length(states); i++) {
        const CkJson *state = ck_json_at(states, i);
        const CkJson *mean =
            find_item(ck_json_get(state, "summaries"), "tag", "nv/cold/time/gpu/mean");
        const CkJson *value = find_item(ck_json_get(mean, "data"), "name", "value");
        g_autofree char *name = g_strjoin(" ", benchmark, ck_json_string(state, "name"), NULL);
        if (mean)
            ck_reading_add(reading, name,
                           figure_of(ck_json_get(value, "value"), ck_time_unit("s")));
    }
}

static void read_google(const char *name, const CkJson *row, CkReading *reading)
{
    const char *aggregate = ck_json_string(row, "aggregate_name");
    const char *run = ck_json_string(row, "run_name");
    const CkJson *time = ck_json_get(row, "real_time");
    if (ck_json_bool(row, "error_occurred")) {
        g_autofree char *line = g_strjoin(": ", name, ck_json_string(row, "error_message"), NULL);
        ck_reading_note_failure(reading, line);
    }
    if (!time || ck_json_bool(row, "skipped"))
        return;
    const CkFigure figure = figure_of(time, ck_time_unit(ck_json_string(row, "time_unit")));
    if (!aggregate)
        ck_reading_add(reading, name, figure);
    else if (g_str_equal(aggregate, "mean") && run)
        ck_reading_add_mean(reading, run, figure);
}

/* The object that `start` opens, or all the rest. NaN and Infinity, which Google Benchmark prints
 * though JSON has neither, become null. */
static GString *take_object(const char **start)
{
    GString *object = g_string_new(NULL);
    const char *at = *start;
    bool quoted = false;
    for (int depth = 0; *at && (depth > 0 || at == *start); at++) {
        const char *word = at + (*at == '-');
        if (!quoted && (g_str_has_prefix(word, "NaN") || g_str_has_prefix(word, "Infinity"))) {
            g_string_append(object, "null");
            at = word + strlen(*word == 'N' ? "NaN" : "Infinity") - 1;
            continue;
        }
        g_string_append_c(object, *at);
        if (quoted && *at == '\\' && at[1])
            g_string_append_c(object, *++at);
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted)
            depth += (*at == '{') - (*at == '}');
    }
    *start = at;
    return object;
}

static bool read_benchmarks(const char *text, CkReading *reading, GError **error)
{
    for (const char *at = text; (at = strchr(at, '{'));) {
        if (at > text && at[-1] != '\n') {
            at++;
            continue;
        }
        g_autoptr(GString) object = take_object(&at);
        if (!strstr(object->str, BENCHMARKS))
            continue;
        g_autoptr(CkJson) json = ck_json_parse(object->str, "its output", error);
        if (!json)
            return false;
        const CkJson *benchmarks = ck_json_get(json, "benchmarks");
        for (size_t i = 0; i < ck_json_length(benchmarks); i++) {
            const CkJson *benchmark = ck_json_at(benchmarks, i);
            const char *name = ck_json_string(benchmark, "name");
            if (name && ck_json_get(benchmark, "states"))
                read_nvbench(name, ck_json_get(benchmark, "states"), reading);
            else if (name)
                read_google(name, benchmark, reading);
        }
    }
    return true;
}

/* `before` is the text since the last result. It ends with the kernel's name and its problem. */
static char *name_tile_engine_result(const char *before)
{
    const char *start = g_strrstr(before, NAME);
    if (strstr(before, "best kernel instance"))
        return g_strdup("Best");
    if (!start)
        return g_strdup("latency");
    g_auto(GStrv) words = ck_split_list(start + strlen(NAME), "\"{}, \r\n");
    GString *name = g_string_new(NULL);
    for (char **word = words; *word && !g_str_equal(*word, "perf_result"); word++) {
        if (g_str_equal(*word, "problem") && word[1])
            word++;
        else if (**word == ':')
            g_string_append_printf(name, "=%s", *word + 1);
        else
            g_string_append_printf(name, "%s%s", g_str_has_suffix(name->str, "=") ? "" : " ",
                                   *word);
    }
    return g_string_free(name, FALSE);
}

/* Older versions put line breaks and quotes inside strings, so this is no work for a JSON parser.
 */
static void read_tile_engine(const char *text, CkReading *reading)
{
    for (const char *at; (at = strstr(text, LATENCY));) {
        g_autofree char *before = g_strndup(text, (gsize)(at - text));
        g_autofree char *name = name_tile_engine_result(before);
        at += strlen(LATENCY);
        text = at + strcspn(at, "}");
        g_autofree char *result = g_strndup(at, (gsize)(text - at));
        CkFigure figure = {.time = ck_printed_fixed(result, ck_time_unit("ms"))};
        static const char *const rates[] = {"(TFlops)\":", "(GB/s)\":"};
        for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
            const char *rate = strstr(result, rates[i]);
            if (rate)
                ck_figure_offer_rate(&figure, rate + strlen(rates[i]));
        }
        ck_reading_add(reading, name, figure);
    }
}

bool ck_read_json(const char *text, CkReading *reading, GError **error)
{
    read_tile_engine(text, reading);
    return !strstr(text, BENCHMARKS) || read_benchmarks(text, reading, error);
}
