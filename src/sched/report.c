#include "sched/report.h"

static void clear_cost(CkJobCost *cost)
{
    g_free(cost->name);
    g_free(cost->output);
}

static GArray *new_costs(void)
{
    GArray *costs = g_array_new(FALSE, FALSE, sizeof(CkJobCost));
    g_array_set_clear_func(costs, (GDestroyNotify)clear_cost);
    return costs;
}

CkSchedReport ck_sched_report_new(void)
{
    return (CkSchedReport){
        .slowest = new_costs(),
        .largest = new_costs(),
        .too_large = new_costs(),
        .crowded_out = new_costs(),
    };
}

void ck_sched_report_clear(CkSchedReport *report)
{
    g_clear_pointer(&report->slowest, g_array_unref);
    g_clear_pointer(&report->largest, g_array_unref);
    g_clear_pointer(&report->too_large, g_array_unref);
    g_clear_pointer(&report->crowded_out, g_array_unref);
}
