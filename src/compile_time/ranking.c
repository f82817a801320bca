#include "compile_time/ranking.h"

const char *const ck_pass_names[] = {"host", "device", NULL};

static size_t size_of(const CkRanked *entry)
{
    return sizeof *entry + strlen(entry->name) + 1;
}

void ck_ranking_init(CkRanking *ranking)
{
    *ranking = (CkRanking){g_ptr_array_new_with_free_func(g_free),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), 0};
}

void ck_ranking_clear(CkRanking *ranking)
{
    g_hash_table_unref(ranking->index);
    g_ptr_array_unref(ranking->entries);
}

CkRanked *ck_ranking_entry(CkRanking *ranking, const char *name)
{
    CkRanked *entry = g_hash_table_lookup(ranking->index, name);
    if (entry)
        return entry;
    entry = g_new0(CkRanked, 1);
    entry->name = g_strdup(name);
    g_ptr_array_add(ranking->entries, entry);
    g_hash_table_insert(ranking->index, entry->name, entry);
    ranking->bytes += size_of(entry);
    return entry;
}

const CkRanked *ck_ranking_find(const CkRanking *ranking, const char *name)
{
    return g_hash_table_lookup(ranking->index, name);
}

static void add_cost(CkCost *sum, CkCost cost)
{
    sum->count += cost.count;
    sum->self_us += cost.self_us;
    sum->total_us += cost.total_us;
    sum->template_us += cost.template_us;
    sum->traces += cost.traces;
    sum->recursions += cost.recursions;
}

void ck_ranking_add(CkRanking *ranking, const char *name, const CkRanked *from, CkPass pass)
{
    if (pass != CK_PASS_BOTH && from->costs[pass].count == 0)
        return;
    CkRanked *entry = ck_ranking_entry(ranking, name);
    for (CkPass each = 0; each < CK_PASS_COUNT; each++)
        if (pass == each || pass == CK_PASS_BOTH)
            add_cost(&entry->costs[each], from->costs[each]);
}

static uint64_t weight(const CkRanked *entry, CkRankOrder order)
{
    const CkCost cost = ck_ranked_cost(entry, CK_PASS_BOTH);
    return order == CK_ORDER_SELF    ? cost.self_us
           : order == CK_ORDER_TOTAL ? cost.total_us
                                     : cost.count;
}

static int costlier_first(gconstpointer a, gconstpointer b, gpointer data)
{
    const CkRanked *first = *(const CkRanked *const *)a;
    const CkRanked *second = *(const CkRanked *const *)b;
    const uint64_t first_weight = weight(first, *(const CkRankOrder *)data);
    const uint64_t second_weight = weight(second, *(const CkRankOrder *)data);
    return first_weight == second_weight  ? strcmp(first->name, second->name)
           : first_weight > second_weight ? -1
                                          : 1;
}

void ck_ranking_halve(CkRanking *ranking)
{
    GPtrArray *entries = ranking->entries;
    g_ptr_array_sort_with_data(entries, costlier_first, &(CkRankOrder){CK_ORDER_TOTAL});
    for (guint i = entries->len / 2; i < entries->len; i++) {
        const CkRanked *entry = entries->pdata[i];
        ranking->bytes -= size_of(entry);
        g_hash_table_remove(ranking->index, entry->name);
    }
    g_ptr_array_set_size(entries, (gint)entries->len / 2);
}

GPtrArray *ck_ranking_top(const CkRanking *ranking, CkRankOrder order, guint limit)
{
    GPtrArray *top = g_ptr_array_sized_new(ranking->entries->len);
    g_ptr_array_extend(top, ranking->entries, NULL, NULL);
    g_ptr_array_sort_with_data(top, costlier_first, &order);
    g_ptr_array_set_size(top, (gint)MIN(top->len, limit));
    return top;
}

CkCost ck_ranked_cost(const CkRanked *entry, CkPass pass)
{
    CkCost sum = {0};
    for (CkPass each = 0; entry && each < CK_PASS_COUNT; each++)
        if (pass == each || pass == CK_PASS_BOTH)
            add_cost(&sum, entry->costs[each]);
    return sum;
}

CkCost ck_ranking_cost(const CkRanking *ranking, CkPass pass)
{
    CkCost sum = {0};
    for (guint i = 0; i < ranking->entries->len; i++)
        add_cost(&sum, ck_ranked_cost(ranking->entries->pdata[i], pass));
    return sum;
}
