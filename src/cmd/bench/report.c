#include "cmd/bench/report.h"

#include "base/text.h"
#include "cli/verdict.h"
#include "cmd/bench/wording.h"
#include "cmd/kernel/report.h"

#include <math.h>

enum {
    MOST_PLOTS = 20,
};

static void add_answer(CkReport *report, const CkCases *cases)
{
    static const CkVerdict by_weight[] = {CK_VERDICT_SAME, CK_VERDICT_FASTER, CK_VERDICT_UNSURE,
                                          CK_VERDICT_SLOWER};
    CkVerdict weightiest = CK_VERDICT_SAME;
    for (size_t i = 0; i < G_N_ELEMENTS(by_weight) && cases->criteria.compares; i++)
        if (ck_bench_count(cases, ck_verdict_name(by_weight[i])) > 0)
            weightiest = by_weight[i];
    g_autofree char *answer = ck_bench_answer(cases);
    ck_report_text(report, ck_verdict_tone(weightiest), "%s", answer);
}

static void add_time(CkTable *table, double nanoseconds)
{
    ck_table_number(table, nanoseconds,
                    isnan(nanoseconds) ? g_strdup("") : ck_format_seconds(nanoseconds / 1e9));
}

static void add_row(CkTable *table, const CkCases *cases, const CkCase *item)
{
    const CkJudgement *judgement = &item->judgement;
    const bool compares = cases->criteria.compares;
    const CkTone tone = item->obstacle == CK_OBSTACLE_ONE_SIDE
                            ? CK_TONE_FAINT
                            : ck_verdict_tone(judgement->verdict);
    g_autofree char *label = ck_bench_label(item);
    ck_table_text(table, label);
    if (compares)
        add_time(table, item->time[CK_BEFORE]);
    add_time(table, item->time[CK_AFTER]);
    if (compares)
        ck_table_number(table, judgement->change, ck_bench_change(judgement))->tone =
            ck_verdict_is_change(judgement->verdict) ? tone : CK_TONE_PLAIN;
    ck_table_number(table, judgement->low, ck_bench_interval(judgement))->tone = CK_TONE_FAINT;
    if (compares)
        ck_table_text(table, ck_case_outcome(item))->tone = tone;
}

static void add_table(CkReport *report, const CkCases *cases)
{
    const bool compares = cases->criteria.compares;
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Case", CK_COLUMN_NAME);
    if (compares)
        ck_table_column(table, ck_side_titles[CK_BEFORE], CK_COLUMN_NUMBER);
    ck_table_column(table, compares ? ck_side_titles[CK_AFTER] : "Time", CK_COLUMN_NUMBER);
    if (compares)
        ck_table_column(table, "Change", CK_COLUMN_NUMBER);
    ck_table_column(table, "Interval", CK_COLUMN_NUMBER);
    if (compares)
        ck_table_column(table, "Verdict", CK_COLUMN_TEXT);
    for (guint i = 0; i < cases->all->len; i++)
        add_row(table, cases, cases->all->pdata[i]);
}

static void add_method(CkReport *report, const CkSides *sides, const CkBenchResult *result)
{
    const CkCases *cases = result->cases;
    for (int side = 0; side < 2 && cases->criteria.compares; side++)
        ck_report_text(report, CK_TONE_FAINT, "%s: %s", ck_side_titles[side],
                       sides->all[side].label);
    g_autofree char *time = ck_format_seconds(result->seconds);
    ck_report_text(report, CK_TONE_FAINT, "%u run%s%s in %s%s%s. Intervals are %g%%, in percent.",
                   cases->runs, ck_plural(cases->runs), cases->criteria.compares ? " of each" : "",
                   time, result->place ? ", on " : "", result->place ? result->place : "",
                   100 * (1 - CK_BENCH_RISK));
}

static void add_plot(CkReport *report, const CkCases *cases, const CkCase *item)
{
    const int first = cases->criteria.compares ? CK_BEFORE : CK_AFTER;
    g_autofree char *label = ck_bench_label(item);
    ck_report_heading(report, "%s", label);
    CkTable *table = ck_report_table(report);
    table->chart = CK_CHART_POINTS;
    table->folded = true;
    ck_table_column(table, "Run", CK_COLUMN_TEXT);
    for (int side = first; side < 2; side++)
        ck_table_column(table, first ? "Time" : ck_side_titles[side], CK_COLUMN_BAR);
    for (guint turn = 0; turn < 2 * cases->runs; turn++) {
        const int side = ck_bench_first_side(turn / 2) ^ (int)(turn % 2);
        if (side < first)
            continue;
        ck_table_textf(table, "%u", ck_table_rows(table) + 1);
        for (int column = first; column < 2; column++)
            add_time(table,
                     column == side ? g_array_index(item->times[side], double, turn / 2) : NAN);
    }
}

/* Those that changed come first. */
static void add_plots(CkReport *report, const CkCases *cases)
{
    guint count = 0;
    for (int wanted = 1; wanted >= 0; wanted--) {
        for (guint i = 0; i < cases->all->len; i++) {
            const CkCase *item = cases->all->pdata[i];
            if (!isnan(item->judgement.change) &&
                ck_verdict_is_change(item->judgement.verdict) == wanted && count++ < MOST_PLOTS)
                add_plot(report, cases, item);
        }
    }
    if (count > MOST_PLOTS)
        ck_report_text(report, CK_TONE_FAINT, "%u more cases are not plotted.", count - MOST_PLOTS);
}

CkReport *ck_bench_report(const CkSides *sides, const CkBenchResult *result, CkBenchMedium medium)
{
    CkReport *report =
        ck_report_new(medium == CK_BENCH_FOR_TERMINAL ? NULL : CK_BENCH_REPORT_TITLE);
    add_answer(report, result->cases);
    add_table(report, result->cases);
    g_autoptr(GPtrArray) caveats = ck_bench_caveats(result);
    for (guint i = 0; i < caveats->len; i++)
        ck_report_text(report, CK_TONE_WARN, "%s", (const char *)caveats->pdata[i]);
    if (sides->kernels)
        ck_kernels_add_summary(report, sides->kernels->rows, sides->kernels->has_gaps);
    add_method(report, sides, result);
    if (medium == CK_BENCH_FOR_PAGE)
        add_plots(report, result->cases);
    return report;
}
