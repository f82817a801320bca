#include "base/message.h"
#include "base/text.h"
#include "cli/csv.h"
#include "cli/terminal.h"
#include "cmd/profile/compare_report.h"
#include "cmd/profile/rocprof.h"
#include "names/kernel_name.h"

#include <math.h>

static const char *const side_keys[] = {"before", "after"};

/* `pair` is NULL for all kernels together. */
static void add_metrics(CkJson *object, const CkComparison *comparison, const CkKernelPair *pair)
{
    g_autofree double *first = ck_comparison_values(comparison, pair, 0);
    g_autofree double *second = ck_comparison_values(comparison, pair, 1);
    CkJson *list = ck_json_add_array(object, "metrics");
    CkJson *befores = NULL;
    CkJson *afters = NULL;
    CkJson *changes = NULL;
    for (guint i = 0; i < comparison->values->len; i++) {
        const CkValuePair *value = &g_array_index(comparison->values, CkValuePair, i);
        if (i == 0 || value[-1].metric != value->metric) {
            CkJson *metric = ck_rocprof_json_metric(list, value->table, value->metric);
            befores = ck_json_add_object(metric, side_keys[0]);
            afters = ck_json_add_object(metric, side_keys[1]);
            changes = ck_json_add_object(metric, "change_percent");
        }
        const char *title = value->table->value_titles->pdata[value->column];
        const double before = first[value->values[0]];
        const double after = second[value->values[1]];
        ck_json_add_double(befores, title, before);
        ck_json_add_double(afters, title, after);
        ck_json_add_double(changes, title, ck_change_percent(before, after));
    }
}

static void add_pair(CkJson *object, const CkComparison *comparison, const CkKernelPair *pair)
{
    const CkJudgement *judgement = &pair->judgement;
    ck_json_add_string(object, "name", ck_kernel_pair_name(pair));
    ck_json_add_string(object, "verdict", ck_verdict_name(judgement->verdict));
    ck_json_add_double(object, "change_percent", judgement->change);
    ck_json_add_double(object, "low_percent", judgement->low);
    ck_json_add_double(object, "high_percent", judgement->high);
    ck_json_add_double(object, "confidence", judgement->confidence);
    for (int side = 0; side < 2; side++) {
        if (!pair->kernels[side]) {
            ck_json_add_string(object, side_keys[side], NULL);
            continue;
        }
        CkJson *kernel = ck_json_add_object(object, side_keys[side]);
        ck_rocprof_json_kernel(kernel, pair->kernels[side]);
        ck_json_add_int(kernel, "warm_up", judgement->warm_up[side]);
    }
    add_metrics(object, comparison, pair);
}

static void print_json(const CkRocprofView *view, const CkComparison *comparison)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    for (int side = 0; side < 2; side++)
        ck_rocprof_json_run(ck_json_add_object(json, side_keys[side]), view->runs->pdata[side],
                            comparison->runs[side]);
    CkJson *kernels = ck_json_add_array(json, "kernels");
    for (guint i = 0; i < comparison->pairs->len; i++)
        add_pair(ck_json_add_object(kernels, NULL), comparison,
                 &g_array_index(comparison->pairs, CkKernelPair, i));
    add_metrics(json, comparison, NULL);
    ck_json_print(json);
}

static void add_csv_row(CkTable *table, const char *const texts[5], const double numbers[5],
                        const char *verdict)
{
    for (int i = 0; i < 5; i++)
        ck_table_text(table, texts[i]);
    for (int i = 0; i < 5; i++)
        ck_table_number(table, numbers[i], g_strdup(""));
    ck_table_text(table, verdict);
}

static void add_csv_rows(CkTable *table, const CkComparison *comparison, const CkKernelPair *pair)
{
    const char *name = ck_kernel_pair_name(pair);
    const CkJudgement *judgement = &pair->judgement;
    add_csv_row(table, (const char *[]){name, "", "Time", "Median", "ns"},
                (double[]){pair->kernels[0] ? pair->kernels[0]->median : NAN,
                           pair->kernels[1] ? pair->kernels[1]->median : NAN, judgement->change,
                           judgement->low, judgement->high},
                ck_verdict_name(judgement->verdict));
    g_autofree double *first = ck_comparison_values(comparison, pair, 0);
    g_autofree double *second = ck_comparison_values(comparison, pair, 1);
    for (guint i = 0; i < comparison->values->len; i++) {
        const CkValuePair *value = &g_array_index(comparison->values, CkValuePair, i);
        g_autofree char *id = ck_metric_id_text(value->metric->id);
        const double before = first[value->values[0]];
        const double after = second[value->values[1]];
        add_csv_row(table,
                    (const char *[]){name, id, value->metric->name,
                                     value->table->value_titles->pdata[value->column],
                                     value->metric->unit},
                    (double[]){before, after, ck_change_percent(before, after), NAN, NAN}, "");
    }
}

static void print_csv(const CkComparison *comparison)
{
    static const char *const titles[] = {
        "kernel",         "id",          "name",         "column",  "unit", "before", "after",
        "change_percent", "low_percent", "high_percent", "verdict",
    };
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *table = ck_report_table(report);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        ck_table_column(table, titles[i], CK_COLUMN_TEXT);
    for (guint i = 0; i < comparison->pairs->len; i++)
        add_csv_rows(table, comparison, &g_array_index(comparison->pairs, CkKernelPair, i));
    ck_table_write_csv(table, stdout);
}

static bool show(const CkContext *context, const CkRocprofView *view,
                 const CkComparison *comparison, GError **error)
{
    if (view->csv) {
        print_csv(comparison);
    } else if (ck_context_json(context)) {
        print_json(view, comparison);
    } else {
        g_autoptr(CkReport) report = ck_rocprof_compare_report(view, comparison, false);
        ck_report_print(report, stdout);
    }
    ck_rocprof_warn(comparison->runs[0]);
    ck_rocprof_warn(comparison->runs[1]);
    g_autoptr(CkReport) page =
        view->html ? ck_rocprof_compare_report(view, comparison, true) : NULL;
    return !page || ck_rocprof_view_save_html(view, page, error);
}

static bool check_slowdown(const CkComparison *comparison, double limit, GError **error)
{
    const CkKernelPair *worst = NULL;
    guint over = 0;
    guint unjudged = 0;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const CkKernelPair *pair = &g_array_index(comparison->pairs, CkKernelPair, i);
        const CkJudgement *judgement = &pair->judgement;
        unjudged += judgement->verdict == CK_VERDICT_UNSURE || !pair->kernels[0];
        if (judgement->verdict != CK_VERDICT_SLOWER || judgement->change <= limit)
            continue;
        over++;
        worst = !worst || judgement->change > worst->judgement.change ? pair : worst;
    }
    if (unjudged > 0)
        ck_warn("--fail-over could not judge %u of %u kernel%s", unjudged, comparison->pairs->len,
                ck_plural(comparison->pairs->len));
    if (!worst)
        return true;
    g_autofree char *name = ck_name_base(ck_kernel_pair_name(worst));
    return ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                          "%u kernel%s slowed down by more than %g%%; the worst is %s, by %.1f%%",
                          over, ck_plural(over), limit, name, worst->judgement.change);
}

static bool run_compare(CkContext *context, GError **error)
{
    g_auto(CkRocprofView) view = {0};
    double limit = INFINITY;
    if (!ck_rocprof_view_parse(context, 2, &view, error) ||
        !ck_args_double(context->args, "fail-over", 0, &limit, error))
        return false;
    double threshold = CK_VERDICT_DEFAULT_THRESHOLD;
    if (!ck_args_double(context->args, "threshold", 0, &threshold, error))
        return false;
    threshold = MIN(threshold, limit);
    g_autoptr(CkComparison) comparison = ck_comparison_new(
        &view.places, view.runs->pdata[0], view.runs->pdata[1], &view.request, threshold, error);
    return comparison && show(context, &view, comparison, error) &&
           (isinf(limit) || check_slowdown(comparison, limit, error));
}

static const CkOption options[] = {
    {"fail-over", "PCT", .help = "Exit with 2 when a kernel is significantly slower, by over PCT"},
    {"threshold", "PCT", .help = "Call smaller changes the same (default: 2)"},
    CK_ROCPROF_VIEW_OPTIONS,
    {0},
};

const CkCommand ck_rocprof_compare = {
    .name = "compare",
    .operands = "BEFORE AFTER [BLOCK...]",
    .summary = "Tell, for each kernel, whether a change made it faster",
    .details =
        "Each run is a saved run, any workload folder, or a CSV file from ncu. The verdict rests\n"
        "on the spread between dispatches, so launch each kernel 20 times or "
        "more.\n" CK_ROCPROF_BLOCK_HELP "\n"
        "Examples:\n"
        "  ck rocprof compare before after\n"
        "  ck rocprof compare main branch sol l2 --fail-over 5",
    .options = options,
    .flags = CK_USES_SAVED_PROFILES | CK_TAKES_JSON,
    .completes = CK_COMPLETE_RUNS,
    .run = run_compare,
};
