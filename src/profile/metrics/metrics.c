#include "profile/metrics/metrics.h"

#include "base/text.h"

#include <math.h>

enum {
    MOST_WARNINGS = 10,
};

static void free_metric(void *data)
{
    CkMetric *metric = data;
    g_free(metric->name);
    g_free(metric->unit);
    g_ptr_array_unref(metric->labels);
    g_ptr_array_unref(metric->formulas);
    g_free(metric);
}

static void free_table(void *data)
{
    CkMetricTable *table = data;
    g_free(table->title);
    g_ptr_array_unref(table->label_titles);
    g_ptr_array_unref(table->value_titles);
    g_ptr_array_unref(table->metrics);
    g_free(table);
}

CkMetrics *ck_metrics_new(GArray *blocks, GHashTable *system, CkNormalization normalization,
                          GPtrArray *warnings)
{
    CkMetrics *metrics = g_new0(CkMetrics, 1);
    metrics->tables = g_ptr_array_new_with_free_func(free_table);
    metrics->blocks = g_array_ref(blocks);
    metrics->normalization = normalization;
    metrics->variables = ck_variables_new(system, normalization);
    metrics->warnings = g_ptr_array_ref(warnings);
    return metrics;
}

void ck_metrics_free(CkMetrics *metrics)
{
    if (!metrics)
        return;
    g_ptr_array_unref(metrics->tables);
    g_array_unref(metrics->blocks);
    g_hash_table_unref(metrics->variables);
    g_ptr_array_unref(metrics->warnings);
    g_free(metrics);
}

CkMetricTable *ck_metrics_add_table(CkMetrics *metrics, int block, int number, const char *title)
{
    const CkMetricId id = {block, number, CK_BLOCK_ANY};
    if (!ck_blocks_include(metrics->blocks, id))
        return NULL;
    CkMetricTable *table = g_new0(CkMetricTable, 1);
    table->id = id;
    table->title = g_strdup(title);
    table->label_titles = ck_strings_new();
    table->value_titles = ck_strings_new();
    table->metrics = g_ptr_array_new_with_free_func(free_metric);
    g_ptr_array_add(metrics->tables, table);
    return table;
}

CkMetric *ck_metrics_add(CkMetrics *metrics, CkMetricTable *table, const char *name)
{
    const CkMetricId id = {table->id.block, table->id.table, table->rows++};
    metrics->metric_count++;
    if (!ck_blocks_include(metrics->blocks, id) ||
        (metrics->names && !ck_strings_contain(metrics->names, name)))
        return NULL;
    CkMetric *metric = g_new0(CkMetric, 1);
    metric->id = id;
    metric->name = g_strdup(name);
    metric->unit = g_strdup("");
    metric->labels = ck_strings_new();
    metric->formulas = g_ptr_array_new_with_free_func((GDestroyNotify)ck_formula_free);
    metric->first_value = metrics->value_count;
    metrics->value_count += table->value_titles->len;
    g_ptr_array_add(table->metrics, metric);
    return metric;
}

void ck_metric_add_formula(CkMetrics *metrics, CkMetric *metric, const char *text,
                           const char *level, const char *origin)
{
    g_autoptr(GError) error = NULL;
    g_ptr_array_add(metric->formulas,
                    *text ? ck_formula_parse(text, level, metrics->variables, &error) : NULL);
    if (error && metrics->warnings->len < MOST_WARNINGS)
        ck_strings_addf(metrics->warnings,
                        "%s: cannot read a formula of '%s', which is left blank: %s", origin,
                        metric->name, error->message);
}

void ck_metric_set_unit(const CkMetrics *metrics, CkMetric *metric, const char *text)
{
    g_free(metric->unit);
    if (strstr(text, "$normUnit")) {
        text += *text == '(';
        g_autofree char *counted = g_strstrip(g_strndup(text, strcspn(text, "+$")));
        const char *per = ck_normalization_names[metrics->normalization] + strlen("per_");
        metric->unit = g_strchug(g_strconcat(counted, " per ", per, NULL));
    } else {
        metric->unit = g_strdup(text);
    }
}

static int by_id(const void *left, const void *right)
{
    const CkMetricId a = (*(const CkMetricTable *const *)left)->id;
    const CkMetricId b = (*(const CkMetricTable *const *)right)->id;
    return a.block != b.block ? a.block - b.block : a.table - b.table;
}

void ck_metrics_finish(CkMetrics *metrics)
{
    for (guint i = metrics->tables->len; i-- > 0;)
        if (((const CkMetricTable *)metrics->tables->pdata[i])->metrics->len == 0)
            g_ptr_array_remove_index(metrics->tables, i);
    g_ptr_array_sort(metrics->tables, by_id);
}

bool ck_metrics_have_name(const CkMetrics *metrics, const char *name)
{
    for (guint t = 0; t < metrics->tables->len; t++) {
        const CkMetricTable *table = metrics->tables->pdata[t];
        for (guint m = 0; m < table->metrics->len; m++)
            if (g_str_equal(((const CkMetric *)table->metrics->pdata[m])->name, name))
                return true;
    }
    return false;
}

static bool defines(const CkMetrics *metrics, CkMetricId id)
{
    for (guint t = 0; t < metrics->tables->len; t++) {
        const CkMetricTable *table = metrics->tables->pdata[t];
        if (ck_metric_ids_overlap(table->id, id) && id.row < table->rows)
            return true;
    }
    return false;
}

const CkMetricId *ck_metrics_find_undefined(const CkMetrics *metrics)
{
    for (guint i = 0; i < metrics->blocks->len; i++) {
        const CkMetricId *id = &g_array_index(metrics->blocks, CkMetricId, i);
        if (id->block != CK_BLOCK_DISPATCHES && id->block != CK_BLOCK_SYSTEM &&
            !defines(metrics, *id))
            return id;
    }
    return NULL;
}

void ck_metrics_list_counters(const CkMetrics *metrics, GHashTable *names)
{
    for (guint t = 0; t < metrics->tables->len; t++) {
        const CkMetricTable *table = metrics->tables->pdata[t];
        for (guint m = 0; m < table->metrics->len; m++) {
            const GPtrArray *formulas = ((const CkMetric *)table->metrics->pdata[m])->formulas;
            for (guint f = 0; f < formulas->len; f++)
                if (formulas->pdata[f])
                    ck_formula_list_counters(formulas->pdata[f], names);
        }
    }
}

static void evaluate_metric(const CkMetricTable *table, const CkMetric *metric,
                            const CkDispatches *dispatches, const GArray *rows, double *values)
{
    for (guint i = 0; i < table->value_titles->len; i++)
        values[i] = NAN;
    for (guint i = 0; i < metric->formulas->len; i++) {
        const CkFormula *formula = metric->formulas->pdata[i];
        if (formula && table->spreads)
            ck_evaluate_spread(formula, dispatches, rows, values);
        else if (formula)
            values[i] = ck_evaluate(formula, dispatches, rows);
    }
}

double *ck_metrics_evaluate(const CkMetrics *metrics, const CkDispatches *dispatches,
                            const GArray *rows)
{
    double *values = g_new(double, metrics->value_count + 1);
    for (guint t = 0; t < metrics->tables->len; t++) {
        const CkMetricTable *table = metrics->tables->pdata[t];
        for (guint m = 0; m < table->metrics->len; m++) {
            const CkMetric *metric = table->metrics->pdata[m];
            evaluate_metric(table, metric, dispatches, rows, values + metric->first_value);
        }
    }
    return values;
}
