#include "profile/metrics/recorded.h"

void ck_recorded_counters_load(const GPtrArray *counters, CkMetrics *metrics)
{
    static const char *const titles[] = {"Avg", "Min", "Max"};
    static const CkOp summaries[] = {CK_OP_MEAN, CK_OP_MINIMUM, CK_OP_MAXIMUM};
    CkMetricTable *table = ck_metrics_add_table(metrics, CK_BLOCK_RECORDED, 1, "Recorded Counters");
    if (!table)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        g_ptr_array_add(table->value_titles, g_strdup(titles[i]));
    for (guint c = 0; c < MIN(counters->len, CK_MAX_METRICS); c++) {
        CkMetric *metric = ck_metrics_add(metrics, table, counters->pdata[c]);
        for (size_t i = 0; metric && i < G_N_ELEMENTS(summaries); i++)
            g_ptr_array_add(metric->formulas, ck_formula_of_counter(metric->name, summaries[i]));
    }
}
