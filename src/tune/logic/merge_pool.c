#include "tune/logic/merge_pool.h"

/* Equal solutions, oldest first. */
typedef struct {
    const CkYaml *identity;
    CkPooled *first;
    CkPooled *last;
} Equals;

struct CkPool {
    CkYamlDoc *doc;
    GPtrArray *all;      /* of CkPooled */
    GPtrArray *released; /* since the last sweep */
    GHashTable *equals;  /* a solution less its labels, to Equals */
};

CkPool *ck_pool_new(CkYamlDoc *doc)
{
    CkPool *pool = g_new(CkPool, 1);
    *pool = (CkPool){.doc = doc,
                     .all = g_ptr_array_new_with_free_func(g_free),
                     .released = g_ptr_array_new(),
                     .equals = ck_yaml_table_new()};
    return pool;
}

void ck_pool_free(CkPool *pool)
{
    g_list_free_full(g_hash_table_get_values(pool->equals), g_free);
    g_hash_table_unref(pool->equals);
    g_ptr_array_unref(pool->released);
    g_ptr_array_unref(pool->all);
    g_free(pool);
}

static const CkYaml *without_labels(CkYamlDoc *doc, const CkYaml *solution)
{
    return ck_yaml_with(doc, ck_yaml_with(doc, solution, "SolutionIndex", NULL), "SolutionNameMin",
                        NULL);
}

CkPooled *ck_pool_add(CkPool *pool, const CkYaml *solution, const CkYaml *settled)
{
    CkPooled *pooled = g_new0(CkPooled, 1);
    pooled->node = solution;
    g_ptr_array_add(pool->all, pooled);

    const CkYaml *key = without_labels(pool->doc, settled);
    Equals *equals = g_hash_table_lookup(pool->equals, key);
    if (!equals) {
        equals = g_new0(Equals, 1);
        equals->identity = key;
        g_hash_table_insert(pool->equals, (gpointer)key, equals);
    }
    *(equals->first ? &equals->last->next_equal : &equals->first) = pooled;
    equals->last = pooled;
    pooled->identity = equals->identity;
    return pooled;
}

CkPooled *ck_pool_find(CkPool *pool, const CkYaml *solution, CkYamlDoc *scratch)
{
    Equals *equals = g_hash_table_lookup(pool->equals, without_labels(scratch, solution));
    while (equals && equals->first && equals->first->dropped)
        equals->first = equals->first->next_equal;
    return equals ? equals->first : NULL;
}

CkPooled *ck_pool_intern(CkPool *pool, const CkYaml *solution, CkYamlDoc *scratch)
{
    CkPooled *known = ck_pool_find(pool, solution, scratch);
    if (known)
        return known;
    const CkYaml *copy = ck_yaml_copy(pool->doc, solution);
    return ck_pool_add(pool, copy, copy);
}

void ck_pool_release(CkPool *pool, CkPooled *solution)
{
    if (--solution->uses == 0)
        g_ptr_array_add(pool->released, solution);
}

void ck_pool_sweep(CkPool *pool)
{
    for (guint i = 0; i < pool->released->len; i++) {
        CkPooled *solution = pool->released->pdata[i];
        solution->dropped = solution->uses == 0;
    }
    g_ptr_array_set_size(pool->released, 0);
}

GPtrArray *ck_pool_number(CkPool *pool)
{
    GPtrArray *nodes = g_ptr_array_new();
    for (guint i = 0; i < pool->all->len; i++) {
        CkPooled *solution = pool->all->pdata[i];
        solution->position = nodes->len;
        if (!solution->dropped)
            g_ptr_array_add(nodes, (gpointer)solution->node);
    }
    return nodes;
}
