#include "bench/read.h"

#include "base/escapes.h"
#include "base/text.h"
#include "base/text_suggest.h"
#include "bench/formats.h"
#include "bench/match.h"

#include <math.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

CkTimePattern *ck_time_pattern_new(const char *regex, const char *unit, GError **error)
{
    if (unit && isnan(ck_time_unit(unit))) {
        ck_error_set(error, CK_ERROR_USAGE, "--unit needs ns, us, ms or s, not '%s'", unit);
        ck_error_suggest_among(error, unit, (const char *[]){"ns", "us", "ms", "s", NULL});
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) compiled = g_regex_new(regex, G_REGEX_RAW, 0, &cause);
    if (!compiled) {
        ck_error_set(error, CK_ERROR_USAGE, "--pattern: %s", cause->message);
        return NULL;
    }
    const bool has_name = g_regex_get_string_number(compiled, "name") > 0;
    if (g_regex_get_capture_count(compiled) <= (has_name ? 1 : 0)) {
        ck_error_set(error, CK_ERROR_USAGE,
                     "--pattern needs parentheses around the time, as in 'took ([0-9.]+)'");
        return NULL;
    }
    CkTimePattern *pattern = g_new(CkTimePattern, 1);
    *pattern = (CkTimePattern){g_steal_pointer(&compiled), ck_time_unit(unit)};
    return pattern;
}

void ck_time_pattern_free(CkTimePattern *pattern)
{
    g_regex_unref(pattern->regex);
    g_free(pattern);
}

static int time_group(const GRegex *regex)
{
    const int named = g_regex_get_string_number(regex, "time");
    if (named > 0)
        return named;
    return g_regex_get_string_number(regex, "name") == 1 ? 2 : 1;
}

/* `text` starts with a number. A comma inside it may part thousands or decimals, so it is refused.
 */
static bool read_time(CkMatcher *matcher, const CkTimePattern *pattern, const char *text,
                      CkPrinted *time, GError **error)
{
    g_auto(GStrv) parts =
        ck_match(matcher, "^\\s*" CK_NUMBER_PATTERN "(,\\d)?\\s*([a-zA-Z\\x80-\\xff/]*)", text);
    if (!parts || *parts[1])
        return ck_fail(error, CK_ERROR_FORMAT, "--pattern found no plain number at '%.40s'", text);
    g_auto(GStrv) rate = ck_match(matcher, "(?i)/s(?:ec)?$|^[kmgtp]?(?:fl)?ops?$", parts[2]);
    if (rate)
        return ck_fail(
            error, CK_ERROR_FORMAT,
            "--pattern found '%.40s', which is a throughput\nPut the parentheses around a time.",
            text);
    const double unit = isnan(ck_time_unit(parts[2])) ? pattern->unit : ck_time_unit(parts[2]);
    if (isnan(unit))
        return ck_fail(error, CK_ERROR_FORMAT,
                       "--pattern found '%.40s', which has no unit of time\n"
                       "If it is a time, add --unit ns, us, ms or s.",
                       text);
    *time = ck_printed_fixed(text, unit);
    return true;
}

/* A name that comes without a time is a heading, and names the times after it. */
static bool read_by_pattern(CkMatcher *matcher, const CkTimePattern *pattern, const char *line,
                            GString *heading, CkReading *reading, GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern->regex, line, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch_named(match, "name");
        const bool is_named = name && *name;
        int start = -1;
        if (!g_match_info_fetch_pos(match, time_group(pattern->regex), &start, NULL) || start < 0) {
            if (is_named)
                g_string_assign(heading, name);
            continue;
        }
        CkFigure figure = {0};
        if (!read_time(matcher, pattern, line + start, &figure.time, error))
            return false;
        ck_reading_add(reading, is_named ? name : heading->str, figure);
    }
    return true;
}

/* For a line such as "Latency: 0.37 ms"; otherwise NULL. */
static char *pattern_for(CkMatcher *matcher, const char *line)
{
    g_auto(GStrv) parts = ck_match(matcher,
                                   "\\b([A-Za-z][A-Za-z ]{0,30}[:=]?) *\\b(?=\\d)" CK_NUMBER_PATTERN
                                   " *((?:[num]|µ)?s)\\b",
                                   line);
    /* It must not match other text too, such as "timesteps" for "time 2 s". */
    return parts ? g_strdup_printf("%s *(\\d\\S*) *%s\\b", g_strchomp(parts[1]), parts[2]) : NULL;
}

static bool tells_of_failure(CkMatcher *matcher, const char *line)
{
    g_auto(GStrv) found = ck_match(
        matcher,
        "(?i)\\bvalid: ?n\\b|incorrect results|% wrong values|failed (?:verification|validation)"
        "|(?:verification|validation|correctness)(?: result| check| test)?(?: is)?[:=. ]+"
        "(?:fail|failed|failure|incorrect)\\b|verification(?: result)?(?: is)?[: ]+false\\b"
        "|verification: ON, pass: no|disposition(?: \\(.*\\))?: +(?:failed|incorrect)"
        "|^ *(?:test |result *[=:] *)?fail(?:ed)?[.!]*$|(?-i)^Fail: |ERROR OCCURRED: ",
        line);
    return found != NULL;
}

static bool read_lines(char *text, const CkTimePattern *pattern, CkReading *reading, GError **error)
{
    g_autoptr(CkMatcher) matcher = ck_matcher_new();
    g_auto(CkLineState) state = {.matcher = matcher};
    g_autoptr(GString) heading = g_string_new("time");
    for (char *line; (line = strsep(&text, "\r\n"));) {
        if (!*g_strchomp(line) || strlen(line) > CK_BENCH_MAX_LINE_BYTES)
            continue;
        if (tells_of_failure(matcher, line))
            ck_reading_note_failure(reading, line);
        if (!pattern)
            ck_read_line(&state, line, reading);
        else if (!read_by_pattern(matcher, pattern, line, heading, reading, error))
            return false;
        if (!pattern && reading->figures->len == 0 && !reading->suggested_pattern)
            reading->suggested_pattern = pattern_for(matcher, line);
        if (reading->figures->len > CK_BENCH_MAX_FIGURES)
            break;
    }
    return true;
}

CkReading *ck_bench_read(const char *output, const CkTimePattern *pattern, GError **error)
{
    const size_t mark = g_str_has_prefix(output, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    g_autofree char *text = ck_strip_escapes(g_strdup(output + mark));
    g_autoptr(CkReading) json = ck_reading_new();
    g_autoptr(CkReading) lines = ck_reading_new();
    if ((!pattern && !ck_read_json(text, json, error)) || !read_lines(text, pattern, lines, error))
        return NULL;
    /* nvbench can print the same results in both ways. */
    CkReading **chosen = json->figures->len > 0 || json->failure ? &json : &lines;
    if (!(*chosen)->failure)
        (*chosen)->failure = g_steal_pointer(&lines->failure);
    if ((*chosen)->figures->len <= CK_BENCH_MAX_FIGURES)
        return g_steal_pointer(chosen);
    ck_error_set(error, CK_ERROR_LIMIT, "it printed more than %d times", CK_BENCH_MAX_FIGURES);
    return NULL;
}
