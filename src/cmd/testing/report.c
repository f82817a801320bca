#include "cmd/testing/report.h"

#include "base/text.h"
#include "cli/terminal.h"

enum {
    MOST_SKIPS_NAMED = 10
};

void ck_test_report_list(const CkTestPlan *plan)
{
    const GPtrArray *tests = plan->selection->tests;
    if (tests->len == 0)
        return;
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Test", CK_COLUMN_TEXT);
    ck_table_column(table, "Labels", CK_COLUMN_TEXT);
    ck_table_column(table, "State", CK_COLUMN_TEXT);
    if (plan->query.impact)
        ck_table_column(table, "Reason", CK_COLUMN_TEXT);
    for (guint i = 0; i < tests->len; i++) {
        const CkTest *test = tests->pdata[i];
        const bool is_built = ck_test_plan_is_built(plan, test);
        g_autofree char *labels = ck_strings_join(test->labels, ",");
        ck_table_text(table, test->name);
        ck_table_text(table, *labels ? labels : "-");
        ck_table_text(table, is_built ? "built" : "not built")->tone =
            is_built ? CK_TONE_PLAIN : CK_TONE_FAINT;
        if (plan->query.impact)
            ck_table_text(table, ck_test_plan_reason(plan, test));
    }
    ck_report_print(report, stdout);
}

static const struct {
    CkTestStatus status;
    const char *counted;
    const char *label;
    CkTone tone;
} kinds[] = {
    {CK_TEST_PASSED, "passed", "PASSED", CK_TONE_GOOD},
    {CK_TEST_SKIPPED, "skipped", "SKIPPED", CK_TONE_WARN},
    {CK_TEST_TIMEOUT, "timed out", "TIMEOUT", CK_TONE_BAD},
    {CK_TEST_FAILED, "failed", "FAILED", CK_TONE_BAD},
};

static void add_counts(CkReport *report, const GPtrArray *results)
{
    g_autoptr(GPtrArray) parts = ck_strings_new();
    CkTone tone = CK_TONE_PLAIN;
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        const unsigned count = ck_test_results_count(results, kinds[kind].status);
        if (count == 0)
            continue;
        g_ptr_array_add(parts, g_strdup_printf("%u %s", count, kinds[kind].counted));
        tone = kinds[kind].tone;
    }
    g_autofree char *counts = ck_strings_join(parts, ", ");
    ck_report_text(report, tone, "%u tests: %s", results->len, counts);
}

static void add_results(CkReport *report, const GPtrArray *results, size_t kind)
{
    for (guint i = 0; i < results->len; i++) {
        const CkTestResult *result = results->pdata[i];
        if (result->status != kinds[kind].status)
            continue;
        g_autofree char *time = ck_format_seconds(result->seconds);
        ck_report_text(report, kinds[kind].tone, "%-7s %s (%s%s%s)", kinds[kind].label,
                       result->name, result->detail ? result->detail : "",
                       result->detail ? ", " : "", time);
    }
}

void ck_test_report_results(const GPtrArray *results)
{
    if (results->len == 0)
        return;
    g_autoptr(CkReport) report = ck_report_new(NULL);
    if (results->len > 1)
        add_counts(report, results);
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        const CkTestStatus status = kinds[kind].status;
        if (results->len == 1 || ck_test_status_is_failure(status) ||
            (status == CK_TEST_SKIPPED &&
             ck_test_results_count(results, status) <= MOST_SKIPS_NAMED))
            add_results(report, results, kind);
    }
    ck_report_print(report, stdout);
}
