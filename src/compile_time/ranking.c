#include "compile_time/ranking.h"

const char *const ck_pass_names[] = {"host", "device", NULL};

static guint hash_entry(gconstpointer entry)
{
    return ((const CkRanked *)entry)->hash;
}

static gboolean have_same_name(gconstpointer a, gconstpointer b)
{
    const CkRanked *first = a;
    const CkRanked *second = b;
    return first->length == second->length && !memcmp(first->name, second->name, first->length);
}

static size_t size_of(const CkRanked *entry)
{
    return sizeof *entry + entry->length + 1;
}

static CkRanked key_for(const char *name, size_t length)
{
    const GString text = {.str = (char *)name, .len = length};
    return (CkRanked){.name = name, .length = (guint)length, .hash = g_string_hash(&text)};
}

static void insert(CkRanking *ranking, CkRanked *entry)
{
    g_ptr_array_add(ranking->entries, entry);
    g_hash_table_add(ranking->index, entry);
    ranking->bytes += size_of(entry);
}

void ck_ranking_init(CkRanking *ranking)
{
    *ranking = (CkRanking){g_ptr_array_new_with_free_func(g_free),
                           g_hash_table_new(hash_entry, have_same_name), 0};
}

void ck_ranking_clear(CkRanking *ranking)
{
    g_hash_table_unref(ranking->index);
    g_ptr_array_unref(ranking->entries);
}

CkRanked *ck_ranking_entry(CkRanking *ranking, const char *name, size_t length)
{
    const CkRanked key = key_for(name, length);
    CkRanked *entry = g_hash_table_lookup(ranking->index, &key);
    if (entry)
        return entry;
    entry = g_malloc(size_of(&key));
    char *text = memcpy(entry + 1, name, length);
    text[length] = '\0';
    *entry = key;
    entry->name = text;
    insert(ranking, entry);
    return entry;
}

const CkRanked *ck_ranking_find(const CkRanking *ranking, const char *name)
{
    const CkRanked key = key_for(name, strlen(name));
    return g_hash_table_lookup(ranking->index, &key);
}

static void add_cost(CkCost *sum, CkCost cost)
{
    sum->count += cost.count;
    sum->self_us += cost.self_us;
    sum->total_us += cost.total_us;
    sum->template_us += cost.template_us;
}

/* Empties the ranking, but leaves its entries to the caller. */
static void let_go(CkRanking *ranking)
{
    g_ptr_array_set_free_func(ranking->entries, NULL);
    ck_ranking_clear(ranking);
    ck_ranking_init(ranking);
}

void ck_ranking_absorb(CkRanking *ranking, CkRanking *from)
{
    for (guint i = 0; i < from->entries->len; i++) {
        CkRanked *entry = from->entries->pdata[i];
        CkRanked *known = g_hash_table_lookup(ranking->index, entry);
        if (!known) {
            insert(ranking, entry);
            continue;
        }
        for (CkPass pass = 0; pass < CK_PASS_COUNT; pass++)
            add_cost(&known->costs[pass], entry->costs[pass]);
        g_free(entry);
    }
    let_go(from);
}

void ck_ranking_halve(CkRanking *ranking)
{
    g_autoptr(GPtrArray) sorted = ck_ranking_top(ranking, CK_ORDER_TOTAL, G_MAXUINT);
    let_go(ranking);
    for (guint i = 0; i < sorted->len; i++) {
        if (i < sorted->len / 2)
            insert(ranking, sorted->pdata[i]);
        else
            g_free(sorted->pdata[i]);
    }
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
