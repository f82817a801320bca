#include "cmd/profile/compare_report.h"

#include "base/text.h"
#include "cli/verdict.h"
#include "cmd/profile/trace_report.h"
#include "names/family.h"
#include "names/kernel_name.h"

#include <math.h>
#include <string.h>

/* A change of conflicts per access is worth a word from here. */
#define NOTABLE_CONFLICTS 0.1
/* So is a warm-up of more than this share of the dispatches. */
#define NOTABLE_WARM_UP 0.25

enum {
    MOST_SHAPES = 6,
};

typedef struct {
    const CkKernelPair *pair;
    char *names[2]; /* short */
    char *label;    /* with both names when they differ */
} Row;

static void clear_row(Row *row)
{
    g_free(row->names[0]);
    g_free(row->names[1]);
    g_free(row->label);
}

static bool has_changed(const CkKernelPair *pair)
{
    return ck_verdict_is_change(pair->judgement.verdict);
}

static bool has_grown(const CkKernelPair *pair)
{
    return pair->judgement.total_grew || pair->judgement.early_grew;
}

/* "gemm<128> → <256>" */
static char *join_names(const char *before, const char *after)
{
    const size_t base = strcspn(before, "<");
    if (g_str_equal(before, after))
        return g_strdup(before);
    const bool same_base = before[base] && strncmp(before, after, base + 1) == 0;
    return g_strconcat(before, " → ", same_base ? after + base : after, NULL);
}

static bool is_shown(const CkRocprofView *view, const CkComparison *comparison,
                     const CkKernelPair *pair)
{
    if (view->request.kernels->len > 0 || has_changed(pair) || has_grown(pair))
        return true;
    const GPtrArray *after = comparison->sides[1]->kernels;
    for (guint i = 0; i < MIN(after->len, view->top); i++)
        if (after->pdata[i] == pair->kernels[1])
            return true;
    return pair->position < view->top;
}

/* The hottest kernels of both profiles, and any other that changed. */
static GArray *choose_rows(const CkRocprofView *view, const CkComparison *comparison)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_array_set_clear_func(rows, (GDestroyNotify)clear_row);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Row row = {.pair = &g_array_index(comparison->pairs, CkKernelPair, i)};
        if (!is_shown(view, comparison, row.pair))
            continue;
        g_array_append_val(rows, row);
        g_ptr_array_add(names, (char *)ck_kernel_pair_name(row.pair));
        g_ptr_array_add(names, (char *)row.pair->kernels[row.pair->kernels[1] ? 1 : 0]->name);
    }
    g_autoptr(GPtrArray) short_names = ck_names_shorten(names);
    for (guint i = 0; i < rows->len; i++) {
        Row *row = &g_array_index(rows, Row, i);
        row->names[0] = g_strdup(short_names->pdata[2 * i]);
        row->names[1] = g_strdup(short_names->pdata[2 * i + 1]);
        row->label = join_names(row->names[0], row->names[1]);
    }
    return rows;
}

static CkCell *add_change_cell(CkTable *table, double percent)
{
    if (isnan(percent))
        return ck_table_number(table, percent, g_strdup(""));
    return ck_table_number(table, percent,
                           fabs(percent) < 0.05 ? g_strdup("0.0%")
                                                : g_strdup_printf("%+.1f%%", percent));
}

/* From the times on. A kernel with several shapes has no typical time. */
static void add_judgement(CkTable *table, const CkHotKernel *const launches[2],
                          const CkJudgement *judgement, const char *outcome)
{
    const CkTone tone =
        launches[0] && launches[1] ? ck_verdict_tone(judgement->verdict) : CK_TONE_FAINT;
    guint counts[2] = {0};
    for (int side = 0; side < 2; side++) {
        const CkHotKernel *some = launches[side];
        const bool is_typical = some && (!some->shapes || some->shapes->len == 1);
        ck_rocprof_time_cell(table, is_typical ? some->median : NAN);
        counts[side] = some ? some->rows->len : 0;
    }
    add_change_cell(table, judgement->change)->tone =
        ck_verdict_is_change(judgement->verdict) ? tone : CK_TONE_PLAIN;
    ck_table_number(table, judgement->low,
                    isnan(judgement->low)
                        ? g_strdup("")
                        : g_strdup_printf("%+.1f to %+.1f", judgement->low, judgement->high))
        ->tone = CK_TONE_FAINT;
    ck_table_number(table, counts[0], g_strdup_printf("%u/%u", counts[0], counts[1]));
    ck_table_text(table, outcome)->tone = tone;
}

static char *describe_shapes(const CkShapePair *pair)
{
    g_autofree char *before = ck_rocprof_describe_shape(pair->launches[0]);
    g_autofree char *after = ck_rocprof_describe_shape(pair->launches[1]);
    return join_names(before, after);
}

static bool has_several_shapes(const CkKernelPair *pair)
{
    return pair->shapes->len > 1 || ck_kernel_pair_unmatched_shapes(pair) > 0;
}

static void add_second_name(CkTable *table, const char *name)
{
    ck_table_text(table, "");
    ck_table_textf(table, "→ %s", name);
    for (guint i = 2; i < table->columns->len; i++)
        ck_table_text(table, "");
}

static void add_time_rows(CkTable *table, const Row *row, bool for_page)
{
    const CkKernelPair *pair = row->pair;
    ck_rocprof_value_cell(table, pair->position);
    const bool takes_two_lines = !for_page && !g_str_equal(row->names[0], row->names[1]) &&
                                 g_utf8_strlen(row->label, -1) > CK_NAME_COMFORTABLE_LENGTH;
    ck_rocprof_kernel_cell(table, takes_two_lines ? row->names[0] : row->label,
                           ck_kernel_pair_name(pair));
    add_judgement(table, (const CkHotKernel *[]){pair->kernels[0], pair->kernels[1]},
                  &pair->judgement, ck_kernel_pair_outcome(pair));
    if (takes_two_lines)
        add_second_name(table, row->names[1]);
    for (guint i = 0; has_several_shapes(pair) && i < MIN(pair->shapes->len, MOST_SHAPES); i++) {
        const CkShapePair *shape = &g_array_index(pair->shapes, CkShapePair, i);
        g_autofree char *sizes = describe_shapes(shape);
        ck_table_number(table, pair->position, g_strdup(""));
        ck_table_textf(table, "  %s", sizes)->tone = CK_TONE_FAINT;
        add_judgement(table, shape->launches, &shape->judgement,
                      ck_verdict_name(shape->judgement.verdict));
    }
}

static void say_totals(CkReport *report, const CkComparison *comparison)
{
    const double before = ck_comparison_time(comparison, 0);
    const double after = ck_comparison_time(comparison, 1);
    const double change = ck_change_percent(before, after);
    if (isnan(change))
        return;
    g_autofree char *first = ck_format_seconds(before / 1e9);
    g_autofree char *second = ck_format_seconds(after / 1e9);
    ck_report_text(report, CK_TONE_PLAIN, "Total time: %s before, %s after (%+.1f%%).", first,
                   second, change);
}

static void say_shapes_differ(CkReport *report, const Row *row)
{
    const GArray *shapes = row->pair->shapes;
    const guint unmatched = ck_kernel_pair_unmatched_shapes(row->pair);
    if (unmatched > 0)
        ck_report_text(report, CK_TONE_WARN,
                       "%s has %u shape%s in one run only, whose launches are not judged.",
                       row->label, unmatched, ck_plural(unmatched));
    for (guint i = 0; i < shapes->len; i++) {
        const CkShapePair *shape = &g_array_index(shapes, CkShapePair, i);
        if (ck_shape_pair_is_alike(shape))
            continue;
        g_autofree char *sizes = describe_shapes(shape);
        ck_report_text(report, CK_TONE_FAINT, "%s changed its shape, %s%s.", row->label, sizes,
                       shapes->len > 1 ? ", so shapes are paired in the order of launch" : "");
        return;
    }
}

static void add_times(CkReport *report, const GArray *rows, const CkComparison *comparison,
                      bool for_page)
{
    const guint all = comparison->pairs->len;
    ck_report_heading(report, "Median time per dispatch");
    CkTable *table = ck_report_table(report);
    table->chart = CK_CHART_BARS;
    ck_table_column(table, "#", CK_COLUMN_NUMBER);
    ck_table_column(table, "Kernel", CK_COLUMN_NAME);
    ck_table_column(table, "Before", for_page ? CK_COLUMN_BAR : CK_COLUMN_NUMBER);
    ck_table_column(table, "After", for_page ? CK_COLUMN_BAR : CK_COLUMN_NUMBER);
    ck_table_column(table, "Change", CK_COLUMN_NUMBER);
    ck_table_column(table, "Interval", CK_COLUMN_NUMBER);
    /* With a trace, the table above has them too. */
    (ck_comparison_has_trace(comparison) ? ck_table_extra_column
                                         : ck_table_column)(table, "Calls", CK_COLUMN_NUMBER);
    ck_table_column(table, "Verdict", CK_COLUMN_TEXT);
    for (guint i = 0; i < rows->len; i++)
        add_time_rows(table, &g_array_index(rows, Row, i), for_page);
    if (all > rows->len)
        ck_report_text(report, CK_TONE_FAINT, "%u more%s", all - rows->len,
                       for_page ? "." : "; --top 0 shows all.");
}

static void say_change(CkReport *report, const Row *row)
{
    const CkJudgement *judgement = &row->pair->judgement;
    const double before = ck_kernel_pair_launches(row->pair, 0)->conflicts;
    const double after = ck_kernel_pair_launches(row->pair, 1)->conflicts;
    g_autofree char *conflicts =
        fabs(after - before) >= NOTABLE_CONFLICTS
            ? g_strdup_printf(" Bank conflicts per access %s from %.2f to %.2f.",
                              after < before ? "fell" : "rose", before, after)
            : g_strdup("");
    ck_report_text(report, ck_verdict_tone(judgement->verdict),
                   "%s is %s: it takes %.1f%% %s time.%s", row->label,
                   ck_verdict_name(judgement->verdict), fabs(judgement->change),
                   judgement->change < 0 ? "less" : "more", conflicts);
}

static void say_total_grew(CkReport *report, const Row *row)
{
    ck_report_text(
        report, CK_TONE_WARN,
        "%s takes %.1f%% more time in all, in %u dispatches against %u, though a typical "
        "one is no slower.",
        row->label, row->pair->judgement.total, row->pair->kernels[1]->rows->len,
        row->pair->kernels[0]->rows->len);
}

static bool has_lost_times(const CkKernelPair *pair)
{
    return pair->untimed > 0 && pair->judgement.verdict == CK_VERDICT_UNSURE &&
           !isnan(pair->judgement.low);
}

static void say_doubt(CkReport *report, const Row *row)
{
    const CkKernelPair *pair = row->pair;
    const guint slow = pair->judgement.warm_up[1];
    if (pair->judgement.total_grew)
        say_total_grew(report, row);
    else if (has_lost_times(pair))
        ck_report_text(report, CK_TONE_WARN, "%s has %u dispatch%s without a time.", row->label,
                       pair->untimed, pair->untimed == 1 ? "" : "es");
    else
        ck_report_text(report, CK_TONE_WARN,
                       "The first %u dispatch%s of %s got slower, though the later ones did not.",
                       slow, slow == 1 ? "" : "es", row->label);
}

static void say_long_warm_up(CkReport *report, const Row *row)
{
    const CkJudgement *judgement = &row->pair->judgement;
    for (int side = 0; side < 2; side++) {
        const guint slow = judgement->warm_up[side];
        const guint all = slow + judgement->used[side];
        if (slow > NOTABLE_WARM_UP * all)
            ck_report_text(report, CK_TONE_WARN,
                           "%s: the first %u of %u dispatches of %s were slow, and were set aside "
                           "as warm-up.",
                           ck_side_titles[side], slow, all, row->label);
    }
}

static void add_conclusions(CkReport *report, const GArray *rows, guint top)
{
    guint changed = 0;
    guint same = 0;
    guint doubted = 0;
    guint too_few = 0;
    guint too_noisy = 0;
    guint unpaired = 0;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        const CkJudgement *judgement = &row->pair->judgement;
        if (has_changed(row->pair) && changed++ < top)
            say_change(report, row);
        unpaired += !ck_kernel_pair_has_both(row->pair);
        same += judgement->verdict == CK_VERDICT_SAME;
        const bool has_doubt = has_grown(row->pair) || has_lost_times(row->pair);
        if (has_doubt && doubted++ < top)
            say_doubt(report, row);
        if (judgement->verdict == CK_VERDICT_UNSURE && !has_doubt && row->pair->shapes->len > 0 &&
            !ck_kernel_pair_is_mostly_unmatched(row->pair))
            *(isnan(judgement->low) ? &too_few : &too_noisy) += 1;
    }
    const guint unsure = doubted + too_few + too_noisy;
    if (same > 0 && changed + unsure == 0)
        ck_report_text(report, CK_TONE_PLAIN, "No significant change%s.",
                       unpaired ? " in the kernels that both runs have" : "");
    else if (same > 0 && changed == 0)
        ck_report_text(report, CK_TONE_PLAIN, "No significant change in %u of %u kernels.", same,
                       same + unsure);
    if (too_few > 0)
        ck_report_text(report, CK_TONE_WARN,
                       "Too few timed dispatches to judge %u kernel%s: a verdict needs %d in each "
                       "run, and 20 are better.",
                       too_few, ck_plural(too_few), CK_VERDICT_MIN_SAMPLES);
    if (too_noisy > 0)
        ck_report_text(report, CK_TONE_WARN,
                       "Times vary too much to judge %u kernel%s. More dispatches may help; "
                       "'ck bench' compares whole runs.",
                       too_noisy, ck_plural(too_noisy));
}

/* A metric's typical value, or each of them where its columns are different things. */
static bool is_headline(const CkValuePair *value)
{
    const GPtrArray *titles = value->table->value_titles;
    const char *typical = value->table->spreads ? "Median" : "Avg";
    return !ck_strings_contain(titles, typical) ||
           g_str_equal(titles->pdata[value->column], typical);
}

static void add_metric_row(CkTable *table, const CkValuePair *value, double before, double after)
{
    const char *name = value->metric->name;
    const GPtrArray *titles = value->table->value_titles;
    ck_rocprof_id_cell(table, value->metric->id);
    if (g_ascii_isdigit(*name) && !name[strspn(name, G_CSET_DIGITS)])
        ck_table_textf(table, "%s [%s]",
                       value->table->spreads ? value->table->title
                                             : (const char *)titles->pdata[value->column],
                       name);
    else
        ck_table_text(table, name);
    ck_rocprof_value_cell(table, before);
    ck_rocprof_value_cell(table, after);
    const double change = ck_change_percent(before, after);
    CkCell *cell = add_change_cell(table, change);
    /* Only of these is it clear which way is better. */
    if ((strstr(name, "Conflict") || strstr(name, "Stall")) && fabs(change) >= 10)
        cell->tone = change < 0 ? CK_TONE_GOOD : CK_TONE_BAD;
    ck_table_text(table, value->metric->unit)->tone = CK_TONE_FAINT;
}

static CkTable *start_metric_table(CkReport *report, const char *heading)
{
    ck_report_heading(report, "%s", heading);
    CkTable *table = ck_report_table(report);
    ck_table_extra_column(table, "Id", CK_COLUMN_TEXT);
    ck_table_column(table, "Metric", CK_COLUMN_NAME);
    ck_table_column(table, "Before", CK_COLUMN_NUMBER);
    ck_table_column(table, "After", CK_COLUMN_NUMBER);
    ck_table_column(table, "Change", CK_COLUMN_NUMBER);
    ck_table_column(table, "Unit", CK_COLUMN_TEXT);
    return table;
}

/* `pair` is NULL for all kernels together. What is zero or blank in both profiles is left out. */
static void add_metrics(CkReport *report, const CkComparison *comparison, const CkKernelPair *pair,
                        const char *heading)
{
    g_autofree double *first = ck_comparison_values(comparison, pair, 0);
    g_autofree double *second = ck_comparison_values(comparison, pair, 1);
    CkTable *table = NULL;
    for (guint i = 0; i < comparison->values->len; i++) {
        const CkValuePair *value = &g_array_index(comparison->values, CkValuePair, i);
        const double before = first[value->values[0]];
        const double after = second[value->values[1]];
        if (!is_headline(value) || !(fabs(before) > 0 || fabs(after) > 0))
            continue;
        table = table ? table : start_metric_table(report, heading);
        add_metric_row(table, value, before, after);
    }
}

static void describe_sides(CkReport *report, const CkComparison *comparison)
{
    for (int side = 0; side < 2; side++) {
        g_autofree char *description = ck_rocprof_describe(comparison->sides[side]->workload);
        ck_report_text(report, CK_TONE_FAINT, "%s: %s", ck_side_titles[side], description);
    }
}

static bool has_only_totals(const CkWorkload *workload)
{
    return workload->dispatches->totals != NULL;
}

CkReport *ck_rocprof_compare_report(const CkRocprofView *view, const CkComparison *comparison,
                                    bool for_page)
{
    g_autofree char *title = g_strconcat(view->names->pdata[0], " → ", view->names->pdata[1], NULL);
    g_autoptr(GArray) rows = choose_rows(view, comparison);
    CkReport *report = ck_report_new(title);
    describe_sides(report, comparison);
    ck_rocprof_add_difference(report, comparison, view->top);
    add_times(report, rows, comparison, for_page);
    if (ck_comparison_shared_gpu(comparison))
        ck_report_text(report, CK_TONE_WARN,
                       "No verdict: another program used the GPU. Record again on a free one.");
    else if (comparison->difference)
        ck_report_text(report, CK_TONE_WARN, "No verdict: %s. Record both in the same way.",
                       comparison->difference);
    else if (comparison->gap)
        ck_report_text(report, CK_TONE_WARN, "No verdict: %s.", comparison->gap);
    else if (has_only_totals(comparison->sides[0]->workload) ||
             has_only_totals(comparison->sides[1]->workload))
        ck_report_text(report, CK_TONE_WARN,
                       "No verdict: statistics hold only totals. Compare the kernel traces.");
    else
        add_conclusions(report, rows, view->top);
    say_totals(report, comparison);
    for (guint i = 0; i < rows->len; i++) {
        say_shapes_differ(report, &g_array_index(rows, Row, i));
        say_long_warm_up(report, &g_array_index(rows, Row, i));
    }
    guint paired = 0;
    for (guint i = 0; i < rows->len && paired < view->top; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        paired += ck_kernel_pair_has_both(row->pair);
        if (row->pair->shapes->len == 0)
            continue;
        g_autofree char *sizes = describe_shapes(&g_array_index(row->pair->shapes, CkShapePair, 0));
        g_autofree char *heading =
            g_strconcat(row->label, has_several_shapes(row->pair) ? " at " : NULL, sizes, NULL);
        add_metrics(report, comparison, row->pair, heading);
    }
    if (paired == 0) {
        ck_report_text(report, CK_TONE_WARN, "The runs have no kernel in common.%s",
                       for_page ? "" : " --pair BEFORE=AFTER compares two by name.");
        add_metrics(report, comparison, NULL, "All kernels");
    }
    return report;
}
