#include "testing/ctest_output.h"

#include "base/file.h"

#include <stdlib.h>

typedef struct {
    const CkTest *test;
    bool is_running;
    CkTestResult *result; /* NULL until it has ended once */
} Expected;

CkCtestReader *ck_ctest_reader_new(GPtrArray *results)
{
    CkCtestReader *reader = g_new(CkCtestReader, 1);
    *reader = (CkCtestReader){results, .tests = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return reader;
}

void ck_ctest_reader_free(CkCtestReader *reader)
{
    g_hash_table_unref(reader->tests);
    g_free(reader);
}

void ck_ctest_reader_expect(CkCtestReader *reader, const CkTest *test, unsigned number)
{
    Expected *expected = g_new(Expected, 1);
    *expected = (Expected){.test = test};
    g_hash_table_insert(reader->tests, GUINT_TO_POINTER(number), expected);
}

/* Skips blanks and `prefix`. NULL when the text is something else, or is NULL. */
static const char *skip(const char *text, const char *prefix)
{
    if (!text)
        return NULL;
    text += strspn(text, " ");
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

/* The same for a number. */
static const char *skip_number(const char *text, unsigned long *number)
{
    text = skip(text, "");
    if (!text || !g_ascii_isdigit(*text))
        return NULL;
    char *end = NULL;
    *number = strtoul(text, &end, 10);
    return end;
}

/* "7: name" gives the rest, if that is the seventh test. */
static const char *skip_test(const CkCtestReader *reader, const char *text, Expected **expected)
{
    unsigned long number = 0;
    text = skip(skip_number(text, &number), ": ");
    *expected = text ? g_hash_table_lookup(reader->tests, GSIZE_TO_POINTER(number)) : NULL;
    if (!*expected)
        return NULL;
    const char *name = (*expected)->test->name;
    return g_str_has_prefix(text, name) ? text + strlen(name) : NULL;
}

static CkTestStatus status_of(const char *ending)
{
    if (g_str_has_prefix(ending, "Passed"))
        return CK_TEST_PASSED;
    if (g_str_has_prefix(ending, "Skipped") || g_str_has_prefix(ending, "Not Run (Disabled)"))
        return CK_TEST_SKIPPED;
    return g_str_has_prefix(ending, "Timeout") ? CK_TEST_TIMEOUT : CK_TEST_FAILED;
}

/* Takes "0.01 sec" off the end of `text`; 0 when it is not there. */
static double cut_seconds(char *text)
{
    if (!g_str_has_suffix(text, " sec"))
        return 0;
    char *start = text + strlen(text) - strlen(" sec");
    while (start > text && (g_ascii_isdigit(start[-1]) || start[-1] == '.'))
        start--;
    const double seconds = g_ascii_strtod(start, NULL);
    *start = '\0';
    return seconds;
}

static bool read_start(CkCtestReader *reader, const char *line)
{
    Expected *expected = NULL;
    if (!skip_test(reader, skip(line, "Start"), &expected))
        return false;
    expected->is_running = true;
    reader->failed = NULL;
    reader->in_summary = false;
    return true;
}

static void record(CkCtestReader *reader, Expected *expected, const char *text)
{
    if (!expected->result)
        expected->result = ck_test_results_add(reader->results, expected->test->name, 0, 0);
    CkTestResult *result = expected->result;
    g_autofree char *ending = g_strdup(text + strspn(text, " .*"));
    result->test = expected->test;
    result->seconds = cut_seconds(ending);
    result->status = status_of(g_strchomp(ending));
    g_string_truncate(result->output, 0);
    g_clear_pointer(&result->detail, g_free);
    if (result->status == CK_TEST_FAILED && !g_str_equal(ending, "Failed"))
        result->detail = g_steal_pointer(&ending);
    else if (expected->test->is_disabled)
        result->detail = g_strdup("disabled");
    expected->is_running = false;
    reader->failed = ck_test_status_is_failure(result->status) ? result : NULL;
}

/* " 3/12 Test  #7: name .......***Failed    0.01 sec", under --repeat also without the count. A
 * test may print such lines itself, but hardly with the number and name of one that is running. */
static bool read_result(CkCtestReader *reader, const char *line)
{
    unsigned long count = 0;
    const char *after_count = skip_number(skip(skip_number(line, &count), "/"), &count);
    Expected *expected = NULL;
    const char *rest = skip(skip(after_count ? after_count : line, "Test"), "#");
    rest = skip_test(reader, rest, &expected);
    if (!rest || !expected->is_running)
        return false;
    record(reader, expected, rest);
    return true;
}

static bool starts_summary(const CkCtestReader *reader, const char *line)
{
    unsigned long percent = 0;
    return reader->results->len == g_hash_table_size(reader->tests) &&
           (skip(skip_number(line, &percent), "% tests passed") ||
            g_str_equal(line, "No tests were found!!!"));
}

static void keep_output(CkTestResult *result, const char *line)
{
    /* A result that quotes a regular expression has its time on the next line. */
    if (*line == ']' && result->seconds == 0) {
        g_autofree char *rest = g_strdup(line);
        result->seconds = cut_seconds(rest);
    }
    GString *output = result->output;
    if (output->len > 2 * CK_MIB)
        g_string_erase(output, 0, (gssize)(output->len - CK_MIB));
    g_string_append_printf(output, "%s\n", line);
}

CkCtestLine ck_ctest_read_line(CkCtestReader *reader, const char *line)
{
    if (read_start(reader, line) || read_result(reader, line))
        return CK_CTEST_PROGRESS;
    reader->in_summary |= starts_summary(reader, line);
    if (reader->in_summary)
        return CK_CTEST_CHATTER;
    if (reader->failed) {
        keep_output(reader->failed, line);
        return CK_CTEST_OUTPUT;
    }
    const bool is_heading = g_str_has_prefix(line, "Test project ") ||
                            g_str_has_prefix(line, "Internal ctest changing into directory");
    return !*line || is_heading ? CK_CTEST_CHATTER : CK_CTEST_MESSAGE;
}
