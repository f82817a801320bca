#include "cmd/compile_time/report.h"

#include "base/text.h"
#include "compile_time/advice.h"
#include "compile_time/changes.h"
#include "compile_time/files.h"

enum {
    SUMMARY_ROWS = 8,
    MAP_FAMILIES = 150,
    WIDEST_NAME = 120,
    WIDEST_LINE = 80,
};

static const struct {
    const char *heading;
    const char *column;
    guint rows;
} kinds[CK_RANK_COUNT] = {
    [CK_RANK_FILES] = {"Files", "File", 20},
    [CK_RANK_PHASES] = {"Phases", "Phase", 20},
    [CK_RANK_FAMILIES] = {"Template families", "Family", 50},
    [CK_RANK_INSTANTIATIONS] = {"Instantiations", "Instantiation", 30},
    [CK_RANK_HEADERS] = {"Headers", "Header", 30},
};

static const char *const stage_titles[CK_STAGE_COUNT] = {"Templates", "Parsing", "Optimisation",
                                                         "Code generation", "Other"};

typedef struct {
    CkReport *report;
    const CkCostsView *view;
    CkCostsForm form;
    CkCost sum;
    bool has_both_passes;
} Writer;

static char *format_us(double microseconds)
{
    return ck_format_seconds(microseconds / 1e6);
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole * 100 : 0;
}

static void add_time(CkTable *table, uint64_t microseconds)
{
    const double value = (double)microseconds;
    ck_table_number(table, value, microseconds ? format_us(value) : g_strdup("-"));
}

static void add_share(CkTable *table, uint64_t part, uint64_t whole)
{
    ck_table_number(table, percent(part, whole), g_strdup_printf("%.1f%%", percent(part, whole)));
}

static void add_name(CkTable *table, const char *name)
{
    g_autofree char *fitted = ck_ellipsize(name, WIDEST_NAME);
    ck_table_text(table, fitted)->detail = g_str_equal(fitted, name) ? NULL : g_strdup(name);
}

static guint row_limit(const Writer *writer, CkRankKind kind)
{
    if (writer->view->top)
        return writer->view->top;
    return writer->form == CK_COSTS_SUMMARY ? SUMMARY_ROWS : kinds[kind].rows;
}

static void add_facts(const Writer *writer)
{
    const CkCostsView *view = writer->view;
    CkTable *facts = ck_report_facts(writer->report);
    g_autofree char *compile = format_us((double)writer->sum.total_us);
    g_autofree char *templates = format_us((double)writer->sum.template_us);
    ck_table_fact(facts, "Compile time", "%s", compile);
    ck_table_fact(facts, "Template time", "%s (%.0f%%)", templates,
                  percent(writer->sum.template_us, writer->sum.total_us));

    const CkRanking *families = &view->costs->rankings[CK_RANK_FAMILIES];
    const guint family_count = families->entries->len;
    g_autofree char *count = ck_format_count(ck_ranking_cost(families, CK_PASS_BOTH).count);
    ck_table_fact(facts, "Instantiations", "%s in %u famil%s", count, family_count,
                  family_count == 1 ? "y" : "ies");
    ck_table_fact(facts, "Traces", "%" G_GUINT64_FORMAT " host, %" G_GUINT64_FORMAT " device",
                  ck_costs_sum(view->costs, CK_PASS_HOST).count,
                  ck_costs_sum(view->costs, CK_PASS_DEVICE).count);
    if (view->target) {
        g_autofree char *build = ck_format_seconds(view->build_seconds);
        ck_table_fact(facts, "Granularity", "%" G_GINT64_FORMAT " µs", view->granularity_us);
        ck_table_fact(facts, "This build took", "%s", build);
    }
    if (writer->form != CK_COSTS_SUMMARY) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        g_autofree char *date = g_date_time_format(now, "%F %R");
        ck_table_fact(facts, "Generated", "%s", date);
    }
}

static void add_omissions(const Writer *writer)
{
    const GPtrArray *files = writer->view->files;
    /* On a terminal these have just been shown as warnings. */
    for (guint i = 0; i < files->len && writer->form != CK_COSTS_SUMMARY; i++) {
        const GError *error = ((const CkTimeTraceFile *)files->pdata[i])->error;
        if (error)
            ck_report_text(writer->report, CK_TONE_WARN, "Left out: %.*s",
                           (int)strcspn(error->message, "\n"), error->message);
    }
    if (writer->view->costs->forgot_instantiations)
        ck_report_text(writer->report, CK_TONE_WARN,
                       "There were too many single instantiations to keep, so theirs are lower "
                       "bounds. All other figures are exact.");
}

static void add_stages(const Writer *writer)
{
    const CkColumnKind kind = writer->form == CK_COSTS_PAGE ? CK_COLUMN_BAR : CK_COLUMN_NUMBER;
    CkTable *table = ck_report_table(writer->report);
    table->chart = CK_CHART_STACKED;
    table->folded = true;
    ck_table_column(table, "Pass", CK_COLUMN_TEXT);
    ck_table_column(table, "Total", CK_COLUMN_NUMBER);
    for (CkCompileStage stage = 0; stage < CK_STAGE_COUNT; stage++)
        (stage == CK_STAGE_OTHER ? ck_table_extra_column
                                 : ck_table_column)(table, stage_titles[stage], kind);
    for (CkPass pass = 0; pass < CK_PASS_COUNT; pass++) {
        const CkCost sum = ck_costs_sum(writer->view->costs, pass);
        if (sum.count == 0)
            continue;
        uint64_t stage_us[CK_STAGE_COUNT];
        ck_costs_by_stage(writer->view->costs, pass, stage_us);
        ck_table_text(table, ck_pass_names[pass]);
        add_time(table, sum.total_us);
        for (CkCompileStage stage = 0; stage < CK_STAGE_COUNT; stage++)
            add_time(table, stage_us[stage]);
    }
}

static void add_tile(CkTable *table, const char *name, CkCompileStage stage, uint64_t microseconds)
{
    add_name(table, name);
    ck_table_text(table, stage_titles[stage]);
    add_time(table, microseconds);
}

/* All of the compile time: templates by family, and the other stages whole. */
static void add_map(const Writer *writer)
{
    const CkCosts *costs = writer->view->costs;
    CkTable *table = ck_report_table(writer->report);
    table->chart = CK_CHART_TREEMAP;
    table->colour_column = 1;
    table->folded = true;
    ck_table_column(table, "Part", CK_COLUMN_NAME);
    ck_table_column(table, "Stage", CK_COLUMN_TEXT);
    ck_table_column(table, "Self", CK_COLUMN_BAR);

    uint64_t stage_us[CK_STAGE_COUNT];
    ck_costs_by_stage(costs, CK_PASS_BOTH, stage_us);
    g_autoptr(GPtrArray) top =
        ck_ranking_top(&costs->rankings[CK_RANK_FAMILIES], CK_ORDER_SELF, MAP_FAMILIES);
    for (guint i = 0; i < top->len; i++) {
        const CkRanked *family = top->pdata[i];
        const uint64_t self_us = ck_ranked_cost(family, CK_PASS_BOTH).self_us;
        add_tile(table, family->name, CK_STAGE_TEMPLATES, self_us);
        stage_us[CK_STAGE_TEMPLATES] -= self_us;
    }
    for (CkCompileStage stage = 0; stage < CK_STAGE_COUNT; stage++)
        add_tile(table, stage == CK_STAGE_TEMPLATES ? "Other templates" : stage_titles[stage],
                 stage, stage_us[stage]);
}

static void add_pass_columns(const Writer *writer, CkTable *table)
{
    if (writer->has_both_passes) {
        ck_table_extra_column(table, "Host", CK_COLUMN_NUMBER);
        ck_table_extra_column(table, "Device", CK_COLUMN_NUMBER);
    }
}

static void add_pass_times(const Writer *writer, CkTable *table, const CkRanked *entry, bool total)
{
    for (CkPass pass = 0; pass < CK_PASS_COUNT && writer->has_both_passes; pass++)
        add_time(table, total ? entry->costs[pass].total_us : entry->costs[pass].self_us);
}

static void add_files(const Writer *writer)
{
    g_autoptr(GPtrArray) top = ck_ranking_top(&writer->view->costs->rankings[CK_RANK_FILES],
                                              CK_ORDER_TOTAL, row_limit(writer, CK_RANK_FILES));
    ck_report_heading(writer->report, "Files by compile time");
    CkTable *table = ck_report_table(writer->report);
    ck_table_column(table, "File", CK_COLUMN_NAME);
    ck_table_column(table, "Compile", CK_COLUMN_BAR);
    add_pass_columns(writer, table);
    ck_table_extra_column(table, "Templates", CK_COLUMN_NUMBER);
    ck_table_extra_column(table, "Of file", CK_COLUMN_NUMBER);
    for (guint i = 0; i < top->len; i++) {
        const CkRanked *file = top->pdata[i];
        const CkCost cost = ck_ranked_cost(file, CK_PASS_BOTH);
        add_name(table, file->name);
        add_time(table, cost.total_us);
        add_pass_times(writer, table, file, true);
        add_time(table, cost.template_us);
        add_share(table, cost.template_us, cost.total_us);
    }
}

/* The time that orders the table comes first, and is the one that is split by pass. */
static void add_ranking(const Writer *writer, CkRankKind kind, CkRankOrder order)
{
    static const char *const order_titles[] = {"self time", "total time", "count"};
    g_autoptr(GPtrArray) top =
        ck_ranking_top(&writer->view->costs->rankings[kind], order, row_limit(writer, kind));
    if (top->len == 0)
        return;
    const bool by_total = order == CK_ORDER_TOTAL;
    const bool with_mean = writer->form != CK_COSTS_SUMMARY;
    ck_report_heading(writer->report, "%s by %s", kinds[kind].heading, order_titles[order]);
    CkTable *table = ck_report_table(writer->report);
    ck_table_column(table, kinds[kind].column, CK_COLUMN_NAME);
    ck_table_column(table, by_total ? "Total" : "Self", CK_COLUMN_BAR);
    add_pass_columns(writer, table);
    ck_table_extra_column(table, by_total ? "Self" : "Total", CK_COLUMN_NUMBER);
    ck_table_column(table, "Count", CK_COLUMN_NUMBER);
    if (with_mean) {
        ck_table_column(table, "Mean", CK_COLUMN_NUMBER);
        ck_table_column(table, "Of compile", CK_COLUMN_NUMBER);
    }
    for (guint i = 0; i < top->len; i++) {
        const CkRanked *entry = top->pdata[i];
        const CkCost cost = ck_ranked_cost(entry, CK_PASS_BOTH);
        const uint64_t first_us = by_total ? cost.total_us : cost.self_us;
        add_name(table, entry->name);
        add_time(table, first_us);
        add_pass_times(writer, table, entry, by_total);
        add_time(table, by_total ? cost.self_us : cost.total_us);
        ck_table_number(table, (double)cost.count, ck_format_count(cost.count));
        if (with_mean) {
            add_time(table, first_us / cost.count);
            add_share(table, first_us, writer->sum.total_us);
        }
    }
}

static void add_rankings(const Writer *writer, CkRankKind kind)
{
    const CkRankOrder chosen = writer->view->order;
    add_ranking(writer, kind, chosen);
    if (writer->form == CK_COSTS_SUMMARY || kind == CK_RANK_PHASES)
        return;
    const CkRankOrder last = kind == CK_RANK_FAMILIES ? CK_ORDER_COUNT : CK_ORDER_TOTAL;
    for (CkRankOrder order = 0; order <= last; order++)
        if (order != chosen)
            add_ranking(writer, kind, order);
}

static CkTable *add_change_table(const Writer *writer, const char *column)
{
    CkTable *table = ck_report_table(writer->report);
    ck_table_column(table, column, CK_COLUMN_NAME);
    ck_table_column(table, "Before", CK_COLUMN_NUMBER);
    ck_table_column(table, "After", CK_COLUMN_NUMBER);
    ck_table_column(table, "Change", CK_COLUMN_NUMBER);
    ck_table_extra_column(table, "%", CK_COLUMN_NUMBER);
    ck_table_extra_column(table, "Count", CK_COLUMN_NUMBER);
    return table;
}

static void add_change(CkTable *table, const CkCostChange *change)
{
    const double change_us = ck_cost_change_us(change);
    const CkTone tone = change_us > 0 ? CK_TONE_BAD : change_us < 0 ? CK_TONE_GOOD : CK_TONE_PLAIN;
    add_name(table, change->name);
    add_time(table, change->before.self_us);
    add_time(table, change->after.self_us);
    g_autofree char *time = format_us(change_us);
    ck_table_number(table, change_us, g_strconcat(change_us > 0 ? "+" : "", time, NULL))->tone =
        tone;
    if (change->before.self_us && change->after.count) {
        const double share = change_us / (double)change->before.self_us * 100;
        ck_table_number(table, share, g_strdup_printf("%+.1f%%", share))->tone = tone;
    } else {
        ck_table_text(table, !change->before.count == !change->after.count ? "-"
                             : change->after.count                         ? "new"
                                                                           : "gone");
    }
    ck_table_number(table, (double)change->after.count - (double)change->before.count,
                    g_strdup_printf("%" G_GUINT64_FORMAT " → %" G_GUINT64_FORMAT,
                                    change->before.count, change->after.count));
}

static void add_changes(const Writer *writer)
{
    const CkCostsView *view = writer->view;
    const CkRanking *before = view->baseline->rankings;
    const CkRanking *after = view->costs->rankings;
    ck_report_heading(writer->report, "Changes in self time since the baseline");
    CkTable *table = add_change_table(writer, "Whole");
    add_change(table, &(CkCostChange){"Compile time", ck_costs_sum(view->baseline, view->pass),
                                      writer->sum});
    add_change(table, &(CkCostChange){"Template time",
                                      ck_ranking_cost(&before[CK_RANK_FAMILIES], view->pass),
                                      ck_ranking_cost(&after[CK_RANK_FAMILIES], view->pass)});
    for (CkRankKind kind = 0; kind < CK_RANK_COUNT; kind++) {
        if (kind == CK_RANK_INSTANTIATIONS)
            continue;
        g_autoptr(GArray) changes =
            ck_ranking_changes(&before[kind], &after[kind], view->pass, row_limit(writer, kind));
        if (changes->len > 0)
            table = add_change_table(writer, kinds[kind].column);
        for (guint i = 0; i < changes->len; i++)
            add_change(table, &g_array_index(changes, CkCostChange, i));
    }
}

static void add_advice(const Writer *writer)
{
    g_autoptr(GArray) list = ck_costs_advice(writer->view->costs);
    if (list->len > 0)
        ck_report_heading(writer->report, "Advice");
    for (guint i = 0; i < list->len; i++) {
        const CkAdvice *advice = &g_array_index(list, CkAdvice, i);
        g_autofree char *subject = ck_ellipsize(
            advice->subject, writer->form == CK_COSTS_SUMMARY ? WIDEST_LINE : WIDEST_NAME);
        ck_report_text(writer->report, CK_TONE_WARN, "%s", subject);
        ck_report_text(writer->report, CK_TONE_PLAIN, "  %s", advice->finding);
        ck_report_text(writer->report, CK_TONE_PLAIN, "  %s", advice->cure);
    }
}

static void add_statistics(const Writer *writer)
{
    const CkRanking *ranking = &writer->view->costs->rankings[CK_RANK_FAMILIES];
    g_autoptr(GPtrArray) families = ck_ranking_top(ranking, CK_ORDER_COUNT, G_MAXUINT);
    if (families->len == 0)
        return;
    const uint64_t count = ck_ranking_cost(ranking, CK_PASS_BOTH).count;
    g_autofree char *mean = format_us((double)writer->sum.template_us / (double)count);
    g_autofree char *median =
        ck_format_count(ck_ranked_cost(families->pdata[families->len / 2], CK_PASS_BOTH).count);
    ck_report_heading(writer->report, "Statistics");
    CkTable *facts = ck_report_facts(writer->report);
    ck_table_fact(facts, "Mean time of an instantiation", "%s", mean);
    ck_table_fact(facts, "Median instantiations in a family", "%s", median);
}

CkReport *ck_costs_report(const CkCostsView *view, CkCostsForm form)
{
    g_autofree char *title =
        g_strconcat(CK_COSTS_TITLE, view->target ? " of " : "", view->target, NULL);
    const CkCost sum = ck_costs_sum(view->costs, CK_PASS_BOTH);
    const uint64_t on_host = ck_costs_sum(view->costs, CK_PASS_HOST).count;
    const Writer writer = {ck_report_new(title), view, form, sum,
                           on_host > 0 && on_host < sum.count};
    add_facts(&writer);
    add_omissions(&writer);
    ck_report_heading(writer.report, "Where the time goes");
    add_stages(&writer);
    if (form == CK_COSTS_PAGE)
        add_map(&writer);
    if (view->baseline)
        add_changes(&writer);
    if (view->baseline && form == CK_COSTS_SUMMARY)
        return writer.report;

    add_files(&writer);
    for (CkRankKind kind = CK_RANK_PHASES; kind < CK_RANK_COUNT; kind++)
        add_rankings(&writer, kind);
    add_advice(&writer);
    if (form != CK_COSTS_SUMMARY)
        add_statistics(&writer);
    return writer.report;
}
