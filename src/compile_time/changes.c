#include "compile_time/changes.h"

#include <math.h>

double ck_cost_change_us(const CkCostChange *change)
{
    return (double)change->after.self_us - (double)change->before.self_us;
}

static int larger_first(gconstpointer a, gconstpointer b)
{
    const double first = fabs(ck_cost_change_us(a));
    const double second = fabs(ck_cost_change_us(b));
    return (first < second) - (first > second);
}

static void add_change(GArray *changes, const CkRanked *before, const CkRanked *after, CkPass pass)
{
    const CkCostChange change = {(after ? after : before)->name, ck_ranked_cost(before, pass),
                                 ck_ranked_cost(after, pass)};
    if (change.before.self_us != change.after.self_us || change.before.count != change.after.count)
        g_array_append_val(changes, change);
}

GArray *ck_ranking_changes(const CkRanking *before, const CkRanking *after, CkPass pass,
                           guint limit)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(CkCostChange));
    g_autoptr(GPtrArray) present = ck_ranking_top(after, CK_ORDER_SELF, G_MAXUINT);
    for (guint i = 0; i < present->len; i++) {
        const CkRanked *entry = present->pdata[i];
        add_change(changes, ck_ranking_find(before, entry->name), entry, pass);
    }
    g_autoptr(GPtrArray) earlier = ck_ranking_top(before, CK_ORDER_SELF, G_MAXUINT);
    for (guint i = 0; i < earlier->len; i++) {
        const CkRanked *entry = earlier->pdata[i];
        if (!ck_ranking_find(after, entry->name))
            add_change(changes, entry, NULL, pass);
    }
    g_array_sort(changes, larger_first);
    return g_array_set_size(changes, MIN(changes->len, limit));
}
