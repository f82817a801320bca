#include "profile/shape_pairs.h"

#include <math.h>

static guint hash_shape(const void *data)
{
    const CkHotKernel *launches = data;
    return ck_dispatch_kind_hash(&(CkDispatch){.grid = launches->grid, .shape = launches->shape});
}

static gboolean same_shape(const void *left, const void *right)
{
    const CkHotKernel *a = left;
    const CkHotKernel *b = right;
    return a->grid == b->grid && memcmp(&a->shape, &b->shape, sizeof a->shape) == 0;
}

bool ck_shape_pair_is_alike(const CkShapePair *pair)
{
    return same_shape(pair->launches[0], pair->launches[1]);
}

static GArray *match_equal(const GPtrArray *before, const GPtrArray *after)
{
    g_autoptr(GHashTable) partners = g_hash_table_new(hash_shape, same_shape);
    for (guint i = 0; i < after->len; i++)
        g_hash_table_add(partners, after->pdata[i]);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(CkShapePair));
    for (guint i = 0; i < before->len; i++) {
        const CkShapePair pair = {
            {before->pdata[i], g_hash_table_lookup(partners, before->pdata[i])}};
        if (pair.launches[1])
            g_array_append_val(pairs, pair);
    }
    return pairs;
}

static int by_first_launch(const void *left, const void *right)
{
    const guint a = g_array_index((*(const CkHotKernel *const *)left)->rows, guint, 0);
    const guint b = g_array_index((*(const CkHotKernel *const *)right)->rows, guint, 0);
    return (a > b) - (a < b);
}

static int longest_first(const void *left, const void *right)
{
    const double a = fmax(((const CkShapePair *)left)->launches[0]->total, 0);
    const double b = fmax(((const CkShapePair *)right)->launches[0]->total, 0);
    return (a < b) - (a > b);
}

static GPtrArray *in_launch_order(const GPtrArray *shapes)
{
    GPtrArray *ordered = g_ptr_array_new();
    g_ptr_array_extend(ordered, (GPtrArray *)shapes, NULL, NULL);
    g_ptr_array_sort(ordered, by_first_launch);
    return ordered;
}

static double distance(const CkShapePair *pair)
{
    return fabs(log(pair->launches[1]->median / pair->launches[0]->median));
}

/* A sweep that moves on by one size has the same grids as one whose tiles were halved. Only the
 * times tell the two apart. */
static bool equal_shapes_fit_better(const GArray *equal, const GArray *ordered)
{
    g_autoptr(GHashTable) by_shape = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ordered->len; i++) {
        CkShapePair *pair = &g_array_index(ordered, CkShapePair, i);
        g_hash_table_insert(by_shape, (CkHotKernel *)pair->launches[0], pair);
    }
    double lead = 0;
    for (guint i = 0; i < equal->len; i++) {
        const CkShapePair *pair = &g_array_index(equal, CkShapePair, i);
        lead += distance(g_hash_table_lookup(by_shape, pair->launches[0])) - distance(pair);
    }
    return lead > 0;
}

GArray *ck_shape_pairs_match(const CkHotKernel *before, const CkHotKernel *after)
{
    g_autoptr(GArray) equal = match_equal(before->shapes, after->shapes);
    const guint count = before->shapes->len;
    if (equal->len == count || after->shapes->len != count)
        return g_steal_pointer(&equal);
    g_autoptr(GPtrArray) first = in_launch_order(before->shapes);
    g_autoptr(GPtrArray) second = in_launch_order(after->shapes);
    g_autoptr(GArray) ordered = g_array_new(FALSE, FALSE, sizeof(CkShapePair));
    for (guint i = 0; i < count; i++)
        g_array_append_vals(ordered, &(CkShapePair){{first->pdata[i], second->pdata[i]}}, 1);
    g_array_sort(ordered, longest_first);
    return equal_shapes_fit_better(equal, ordered) ? g_steal_pointer(&equal)
                                                   : g_steal_pointer(&ordered);
}

typedef struct {
    guint row;
    guint pair;
} Launch;

static int by_row(const void *left, const void *right)
{
    const Launch *a = left;
    const Launch *b = right;
    return (a->row > b->row) - (a->row < b->row);
}

/* In the order in which they were launched. */
static GArray *samples_of(const CkShapePair *pairs, guint count, const CkDispatches *dispatches,
                          int side)
{
    g_autoptr(GArray) launches = g_array_new(FALSE, FALSE, sizeof(Launch));
    for (guint p = 0; p < count; p++) {
        const GArray *rows = pairs[p].launches[side]->rows;
        for (guint i = 0; i < rows->len; i++)
            g_array_append_vals(launches, &(Launch){g_array_index(rows, guint, i), p}, 1);
    }
    if (count > 1)
        g_array_sort(launches, by_row);
    GArray *samples = g_array_sized_new(FALSE, FALSE, sizeof(CkSample), launches->len);
    for (guint i = 0; i < launches->len; i++) {
        const Launch *launch = &g_array_index(launches, Launch, i);
        const CkSample sample = {ck_dispatch_at(dispatches, launch->row)->duration, launch->pair};
        g_array_append_val(samples, sample);
    }
    return samples;
}

static CkJudgement judge(const CkShapePair *pairs, guint count,
                         const CkDispatches *const dispatches[2], double threshold)
{
    g_autoptr(GArray) before = samples_of(pairs, count, dispatches[0], 0);
    g_autoptr(GArray) after = samples_of(pairs, count, dispatches[1], 1);
    return ck_judge(before, after, threshold);
}

CkJudgement ck_shape_pairs_judge(GArray *pairs, const CkDispatches *const dispatches[2],
                                 double threshold)
{
    CkShapePair *all = (CkShapePair *)pairs->data;
    for (guint i = 0; i < pairs->len; i++)
        all[i].judgement = judge(&all[i], 1, dispatches, threshold);
    return pairs->len == 1 ? all->judgement : judge(all, pairs->len, dispatches, threshold);
}
