#include "testing/gtest_filter.h"

#include "base/escapes.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "testing/test.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum {
    MOST_LINE_BYTES = 4096,
};
#define MOST_REPORT_BYTES (256 * CK_MIB)

struct CkFilterWatch {
    const CkProc *test;
    char *filter;
    char *report; /* a file, or a folder that ends in a slash; may be NULL */
    struct timespec start;
    GString *line;
    bool is_gtest;
    bool is_sharded;
    bool ran_cases;
};

/* As gtest reads it: the last --gtest_NAME=VALUE, else the variable. */
static const char *flag_value(const CkProc *test, const char *prefix, const char *variable)
{
    for (guint i = test->argv->len; i-- > 1;)
        if (g_str_has_prefix(test->argv->pdata[i], prefix))
            return (const char *)test->argv->pdata[i] + strlen(prefix);
    return variable ? getenv(variable) : NULL;
}

static const char *visible_filter(const CkProc *test)
{
    const char *filter = flag_value(test, CK_GTEST_FILTER, "GTEST_FILTER");
    if (!filter)
        filter = getenv("TESTBRIDGE_TEST_ONLY");
    return filter ? filter : flag_value(test, "--gtest_flagfile=", NULL);
}

/* "xml", "json:FILE" or "xml:FOLDER/". */
static char *own_report(const CkProc *test)
{
    const char *output = flag_value(test, "--gtest_output=", "GTEST_OUTPUT");
    if (!output || !*output)
        return g_strdup(ck_getenv("XML_OUTPUT_FILE"));
    const char *colon = strchr(output, ':');
    return colon ? g_strdup(colon + 1) : g_strconcat("test_detail.", output, NULL);
}

CkFilterWatch *ck_filter_watch_new(CkProc *test, const char *report_dir)
{
    CkFilterWatch *watch = g_new(CkFilterWatch, 1);
    *watch = (CkFilterWatch){
        .test = test,
        .filter = g_strdup(visible_filter(test)),
        .report = own_report(test),
        .line = g_string_new(NULL),
        .is_sharded = ck_getenv("GTEST_TOTAL_SHARDS") != NULL,
    };
    /* Files get their times from this clock. */
    clock_gettime(CLOCK_REALTIME_COARSE, &watch->start);
    const bool was_discovered = ck_command_gtest_case(test->argv) &&
                                ck_strings_contain(test->argv, "--gtest_also_run_disabled_tests");
    if (watch->filter && !watch->report && !was_discovered && report_dir) {
        watch->report = g_strconcat(report_dir, "/", NULL);
        g_autofree char *output = g_strconcat("json:", watch->report, NULL);
        ck_proc_setenv(test, "GTEST_OUTPUT", output);
    }
    return watch;
}

void ck_filter_watch_free(CkFilterWatch *watch)
{
    g_free(watch->filter);
    g_free(watch->report);
    g_string_free(watch->line, TRUE);
    g_free(watch);
}

const char *ck_filter_watch_text(const CkFilterWatch *watch)
{
    return watch->filter;
}

/* A launcher may put a rank or a host in front of each line. */
static const char *text_after(const char *line, const char *marker)
{
    const char *found = strstr(line, marker);
    return found ? found + strlen(marker) : NULL;
}

static void read_line(CkFilterWatch *watch, const char *line)
{
    const char *filter = text_after(line, "Note: Google Test filter = ");
    if (filter) {
        g_free(watch->filter);
        watch->filter = g_strchomp(g_strdup(filter));
    }
    watch->is_sharded |= text_after(line, "Note: This is test shard ") != NULL;
    /* "Running 2 tests from 1 test suite." and "2 tests from 1 test suite ran." */
    const char *count = text_after(line, "[==========] ");
    if (count && g_str_has_prefix(count, "Running "))
        count += strlen("Running ");
    if (!count || !g_ascii_isdigit(*count))
        return;
    watch->is_gtest = true;
    watch->ran_cases |= *count != '0';
}

void ck_filter_watch_read(CkFilterWatch *watch, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length && !watch->ran_cases; i++) {
        if (bytes[i] == '\n') {
            read_line(watch, ck_strip_escapes(watch->line->str));
            g_string_truncate(watch->line, 0);
        } else if (watch->line->len < MOST_LINE_BYTES) {
            g_string_append_c(watch->line, bytes[i]);
        }
    }
}

static bool is_from_this_run(const CkFilterWatch *watch, const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return false;
    if (info.st_mtim.tv_sec != watch->start.tv_sec)
        return info.st_mtim.tv_sec > watch->start.tv_sec;
    return info.st_mtim.tv_nsec >= watch->start.tv_nsec;
}

static void read_report(CkFilterWatch *watch, const char *path)
{
    if (!is_from_this_run(watch, path))
        return;
    g_autofree char *text = ck_file_read(path, MOST_REPORT_BYTES, NULL, NULL);
    if (!text || !strstr(text, "testsuites"))
        return;
    watch->is_gtest = true;
    watch->ran_cases |= strstr(text, "status=\"run\"") || strstr(text, "\"status\": \"RUN\"");
}

static void read_reports(CkFilterWatch *watch)
{
    if (!g_str_has_suffix(watch->report, "/")) {
        read_report(watch, watch->report);
        return;
    }
    g_autoptr(GPtrArray) names = ck_dir_list(watch->report, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(watch->report, names->pdata[i], NULL);
        read_report(watch, path);
    }
}

/* "Suite.\n  Case\n", where either line may end in a comment. */
static bool lists_enabled_case(char *listing, bool runs_disabled)
{
    bool in_suite = false;
    while (listing) {
        char *line = strsep(&listing, "\n");
        line[strcspn(line, "#")] = '\0';
        const bool is_enabled = runs_disabled || !strstr(line, "DISABLED_");
        if (!g_str_has_prefix(line, "  "))
            in_suite = is_enabled && g_str_has_suffix(g_strchomp(line), ".");
        else if (in_suite && is_enabled)
            return true;
    }
    return false;
}

/* gtest lists what the filter matches in all shards. That must not replace the run's report. */
static bool matches_in_any_shard(const CkProc *test)
{
    g_autoptr(CkProc) lister = ck_proc_new(test->argv->pdata[0], NULL);
    for (guint i = 1; i < test->argv->len; i++)
        if (!g_str_has_prefix(test->argv->pdata[i], "--gtest_output="))
            ck_proc_add(lister, test->argv->pdata[i], NULL);
    if (flag_value(test, "--gtest_flagfile=", NULL))
        ck_proc_add(lister, "--gtest_output=", NULL);
    ck_proc_add(lister, "--gtest_list_tests", NULL);
    ck_proc_setenv(lister, "GTEST_OUTPUT", "");
    g_autofree char *listing = ck_proc_capture(lister, NULL);
    /* A script that passes no argument on has just run its empty shard again. Any first match
     * belongs to shard 0, so that one catches a typo for all. */
    if (listing && strstr(listing, "[==========]"))
        return g_strcmp0(ck_getenv("GTEST_SHARD_INDEX"), "0") != 0;
    const bool runs_disabled = ck_strings_contain(test->argv, "--gtest_also_run_disabled_tests") ||
                               ck_getenv("GTEST_ALSO_RUN_DISABLED_TESTS");
    return lists_enabled_case(listing, runs_disabled);
}

CkFilterEffect ck_filter_watch_finish(CkFilterWatch *watch)
{
    if (!watch->filter || ck_strings_contain(watch->test->argv, "--gtest_list_tests"))
        return CK_FILTER_UNKNOWN;
    if (!watch->is_gtest && watch->report)
        read_reports(watch);
    if (!watch->is_gtest)
        return CK_FILTER_UNKNOWN;
    if (watch->ran_cases)
        return CK_FILTER_RAN_CASES;
    return watch->is_sharded && matches_in_any_shard(watch->test) ? CK_FILTER_IN_OTHER_SHARDS
                                                                  : CK_FILTER_MATCHED_NOTHING;
}
