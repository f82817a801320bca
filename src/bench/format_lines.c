/* The formats that are read a line at a time. Each reader says whether the line was its own. */
#include "bench/formats.h"

#include "base/text.h"

#include <math.h>

#define NUMBER "(" CK_NUMBER_PATTERN ")"
#define RATE_UNIT "(?i:[TG]Flops|TOPS|GB ?/ ?s)"

void ck_line_state_clear(CkLineState *state)
{
    g_strfreev(state->blas_titles);
    if (state->problem)
        g_string_free(state->problem, TRUE);
}

static void announce(CkLineState *state, const char *problem)
{
    if (!state->problem)
        state->problem = g_string_new(NULL);
    g_string_assign(state->problem, problem);
}

static void add_general(CkReading *reading, const char *name, const char *time, const char *unit)
{
    ck_reading_add(reading, name, (CkFigure){.time = ck_printed_general(time, ck_time_unit(unit))});
}

/* Which instance is best may differ from run to run, so that is no part of the name. */
static bool read_ck_best(const CkLineState *state, const char *line, CkReading *reading)
{
    g_auto(GStrv) parts = ck_match(
        state->matcher, "([Bb]est [Pp]erf.*?)(?: KBatch = \\d+)? ?[:=,] *" NUMBER " ms\\b", line);
    if (parts) {
        add_general(reading, parts[1], parts[2], "ms");
        return true;
    }
    parts = ck_match(state->matcher, "^avg_time: *" NUMBER "$", line);
    if (parts)
        add_general(reading, "Best configuration", parts[1], "ms");
    return parts != NULL;
}

static bool read_ck_instance(const CkLineState *state, const char *line, CkReading *reading)
{
    g_auto(GStrv) parts = ck_match(state->matcher,
                                   "^(.*?)\\bPerf: *" NUMBER "(?: ?ms\\b|$)(?:, *" CK_NUMBER_PATTERN
                                   " ?" RATE_UNIT ")*[, ]*(.*)",
                                   line);
    if (!parts)
        return false;
    g_autofree char *name = g_strconcat(parts[1], *parts[3] ? parts[3] : "Perf", NULL);
    add_general(reading, name, parts[2], "ms");
    return true;
}

/* "PROBLEM, T ms, F TFlops, B GB/s". Only ck_tile's GEMMs are known to print six digits. */
static bool read_ck_tile(const CkLineState *state, const char *line, CkReading *reading)
{
    g_auto(GStrv) parts = ck_match(state->matcher,
                                   "^(.*?)(?<![\\w.])" NUMBER " ?(ms|us), *(?:Throughput )?" NUMBER
                                   " ?" RATE_UNIT "(?:, *" NUMBER " ?" RATE_UNIT ")?",
                                   line);
    if (!parts)
        return false;
    char *name = parts[1];
    for (size_t length = strlen(name); length > 0 && strchr(" ,:", name[length - 1]); length--)
        name[length - 1] = '\0';
    if (g_str_has_prefix(name, "Run ")) {
        add_general(reading, name, parts[2], parts[3]);
        return true;
    }
    CkFigure figure = {.time = ck_printed_fixed(parts[2], ck_time_unit(parts[3]))};
    ck_figure_offer_rate(&figure, parts[4]);
    ck_figure_offer_rate(&figure, parts[5]);
    ck_reading_add(reading, *name ? name : "time", figure);
    return true;
}

static GStrv split_fields(const char *line)
{
    GStrv fields = g_strsplit(line, ",", -1);
    for (char **field = fields; *field; field++)
        g_strstrip(*field);
    return fields;
}

/* Before the speed, hipblaslt-bench may print clocks, and facts of the solution that it chose. */
static bool names_blas_problem(const CkLineState *state, const char *title)
{
    g_auto(GStrv) found = ck_match(state->matcher, "(?i)freq|mclk", title);
    return !found &&
           !(state->blas_winner && (g_str_equal(title, "splitK") || g_str_equal(title, "wgm")));
}

static void read_blas_row(const CkLineState *state, const char *line, CkReading *reading)
{
    g_auto(GStrv) fields = split_fields(line);
    char *const *titles = state->blas_titles;
    const bool is_whole = g_strv_length(fields) == g_strv_length(state->blas_titles);
    g_autoptr(GString) name = g_string_new(state->blas_winner ? "Winner:" : "");
    const char *time = "";
    bool in_arguments = true;
    for (guint i = 0; titles[i] && fields[i]; i++) {
        in_arguments &= !strstr(titles[i], "-Gflops") && !strstr(titles[i], "-GB/s");
        if (in_arguments && names_blas_problem(state, titles[i]))
            g_string_append_printf(name, " %s=%s", titles[i], fields[i]);
        if (is_whole && g_str_equal(titles[i], "us"))
            time = fields[i];
        if (g_str_equal(fields[i], "failed"))
            ck_reading_note_failure(reading, line);
    }
    add_general(reading, name->str, time, "us");
}

static bool read_blas(CkLineState *state, const char *line, CkReading *reading)
{
    if (state->blas_titles) {
        read_blas_row(state, line, reading);
        g_clear_pointer(&state->blas_titles, g_strfreev);
        state->blas_winner = false;
        return true;
    }
    state->blas_winner |= g_str_has_prefix(line, "Winner:");
    g_auto(GStrv) parts = ck_match(
        state->matcher,
        "^(?:Winner: *)?(?:\\[\\d+\\]:)?((?>.*?blas\\w*-(?:Gflops|GB/s)).*, ?us(?:,.*)?)$", line);
    if (parts)
        state->blas_titles = split_fields(parts[1]);
    return parts != NULL;
}

static void add_arguments(CkLineState *state, const char *text)
{
    state->arguments_go_on = g_str_has_suffix(text, "\\");
    g_auto(GStrv) words = ck_split_list(text, " \\");
    for (char **word = words; *word; word++)
        g_string_append_printf(state->problem, " %s", *word);
}

static bool read_cutlass(CkLineState *state, const char *line, CkReading *reading)
{
    if (state->arguments_go_on) {
        add_arguments(state, line);
        return true;
    }
    g_auto(GStrv) parts = ck_match(
        state->matcher,
        "^ *(?:(Provider|Operation|Arguments): *(.*)|((?:Avg r|Grouped R|R)untime) *: *" NUMBER
        " *ms$)",
        line);
    if (!parts)
        return false;
    if (!state->problem || g_str_equal(parts[1], "Provider"))
        announce(state, "");
    if (*parts[3]) {
        add_general(reading, state->problem->len ? state->problem->str : parts[3], parts[4], "ms");
        announce(state, "");
    } else if (!g_str_equal(parts[2], "CUTLASS")) {
        add_arguments(state, parts[2]);
    }
    return true;
}

static bool read_nvbench_log(CkLineState *state, const char *line, CkReading *reading)
{
    g_auto(GStrv) parts = ck_match(
        state->matcher, "^Run:  (?:\\[\\d+/\\d+\\] )?(.*)|^Pass: Cold: " NUMBER "ms GPU", line);
    if (parts && *parts[1])
        announce(state, parts[1]);
    else if (parts && state->problem)
        ck_reading_add(reading, state->problem->str,
                       (CkFigure){.time = ck_printed_fixed(parts[2], ck_time_unit("ms"))});
    return parts != NULL;
}

static bool is_named(const CkReading *reading, guint from_end, const char *name, const char *suffix)
{
    const GPtrArray *names = reading->names;
    g_autofree char *wanted = g_strconcat(name, suffix, NULL);
    return from_end <= names->len && g_str_equal(names->pdata[names->len - from_end], wanted);
}

/* A benchmark's own name may end in "_mean". Only the "_stddev" after it shows an aggregate. */
static bool take_google_aggregates(const char *row, CkReading *reading)
{
    if (!g_str_has_suffix(row, "_stddev"))
        return false;
    g_autofree char *name = g_strndup(row, strlen(row) - strlen("_stddev"));
    const guint rows = is_named(reading, 1, name, "_median") ? 2 : 1;
    if (!is_named(reading, rows, name, "_mean"))
        return false;
    const guint first = reading->names->len - rows;
    const CkFigure mean = g_array_index(reading->figures, CkFigure, first);
    ck_reading_truncate(reading, first);
    ck_reading_add_mean(reading, name, mean);
    return true;
}

static bool read_google_table(CkLineState *state, const char *line, CkReading *reading)
{
    g_auto(GStrv) titles = ck_match(state->matcher, "^Benchmark +Time +CPU +Iterations", line);
    state->in_google_table |= titles != NULL;
    if (!state->in_google_table)
        return false;
    g_auto(GStrv) parts =
        ck_match(state->matcher,
                 "^(.*?\\S) ++" NUMBER " (ns|us|ms|s) +" CK_NUMBER_PATTERN " \\3 +\\d", line);
    if (parts && !take_google_aggregates(parts[1], reading))
        ck_reading_add(reading, parts[1],
                       (CkFigure){.time = ck_printed_fixed(parts[2], ck_time_unit(parts[3]))});
    return parts != NULL;
}

void ck_read_line(CkLineState *state, const char *line, CkReading *reading)
{
    if (read_blas(state, line, reading) || read_google_table(state, line, reading))
        return;
    if (read_cutlass(state, line, reading) || read_nvbench_log(state, line, reading))
        return;
    if (!read_ck_best(state, line, reading) && !read_ck_instance(state, line, reading))
        read_ck_tile(state, line, reading);
}
