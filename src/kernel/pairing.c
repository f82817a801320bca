#include "kernel/pairing.h"

#include "names/difference.h"
#include "names/kernel_name.h"

const CkKernel *ck_row_kernel(const CkKernelRow *row)
{
    return row->now ? row->now : row->before;
}

/* Occupancy follows from the rest, and a baseline may have reckoned it otherwise. */
static CkKernelChange compare(const CkKernel *now, const CkKernel *before)
{
    if (memcmp(now->figures, before->figures, sizeof now->figures) != 0 ||
        now->dynamic_stack != before->dynamic_stack)
        return CK_KERNEL_CHANGED;
    if (!*now->code_hash || !*before->code_hash)
        return CK_KERNEL_UNKNOWN;
    if (!g_str_equal(now->code_hash, before->code_hash))
        return CK_KERNEL_CHANGED;
    return now->needs_other_file ? CK_KERNEL_UNKNOWN : CK_KERNEL_SAME;
}

CkKernelChange ck_row_change(const CkKernelRow *row)
{
    if (!row->now || !row->before)
        return row->now ? CK_KERNEL_ADDED : CK_KERNEL_REMOVED;
    return compare(row->now, row->before);
}

/* Kernels that may be each other's counterparts, and have none yet. */
typedef struct {
    GPtrArray *rows;
    GPtrArray *earlier; /* of CkKernel */
} Group;

static void free_group(void *data)
{
    Group *group = data;
    g_ptr_array_unref(group->rows);
    g_ptr_array_unref(group->earlier);
    g_free(group);
}

typedef char *(*NameFunc)(const char *symbol);

static Group *group_of(GHashTable *groups, NameFunc name_of, const CkKernel *kernel)
{
    g_autofree char *name = name_of(kernel->symbol);
    g_autofree char *key = g_strconcat(kernel->target, " ", name, NULL);
    Group *group = g_hash_table_lookup(groups, key);
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){g_ptr_array_new(), g_ptr_array_new()};
        g_hash_table_insert(groups, g_steal_pointer(&key), group);
    }
    return group;
}

static void pair_in_order(Group *group, bool (*fits)(const CkKernel *, const CkKernel *))
{
    for (guint i = 0; i < group->rows->len; i++) {
        CkKernelRow *row = group->rows->pdata[i];
        for (guint j = 0; !row->before && j < group->earlier->len; j++)
            if (!fits || fits(row->now, group->earlier->pdata[j]))
                row->before = g_ptr_array_remove_index(group->earlier, j);
    }
}

static bool is_same(const CkKernel *now, const CkKernel *before)
{
    return compare(now, before) == CK_KERNEL_SAME;
}

static bool is_not_changed(const CkKernel *now, const CkKernel *before)
{
    return compare(now, before) != CK_KERNEL_CHANGED;
}

/* Several translation units may each hold a kernel of one name. Those that did not change pair up
 * first, so that the order of linking makes no difference. */
static void pair_namesakes(Group *group)
{
    pair_in_order(group, is_not_changed);
    pair_in_order(group, NULL);
}

typedef struct {
    const CkNameNode *name;
    unsigned distance;
    guint nearest;
    bool is_tied;
} Instance;

static void consider(Instance *instance, guint other, unsigned distance)
{
    if (distance < instance->distance)
        *instance = (Instance){instance->name, distance, other};
    else if (distance == instance->distance)
        instance->is_tied = true;
}

static void pair_nearest(const GPtrArray *rows, const GPtrArray *earlier)
{
    g_autoptr(CkNameForest) forest = ck_name_forest_new();
    g_autofree Instance *nows = g_new(Instance, rows->len);
    g_autofree Instance *befores = g_new(Instance, earlier->len);
    for (guint j = 0; j < earlier->len; j++) {
        const CkKernel *kernel = earlier->pdata[j];
        befores[j] = (Instance){ck_name_forest_parse_symbol(forest, kernel->symbol), UINT_MAX};
    }
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = rows->pdata[i];
        nows[i] = (Instance){ck_name_forest_parse_symbol(forest, row->now->symbol), UINT_MAX};
        for (guint j = 0; j < earlier->len; j++) {
            const unsigned distance = ck_name_distance(befores[j].name, nows[i].name);
            consider(&nows[i], j, distance);
            consider(&befores[j], i, distance);
        }
    }
    for (guint i = 0; i < rows->len; i++) {
        const Instance *nearest = &befores[nows[i].nearest];
        if (!nows[i].is_tied && !nearest->is_tied && nearest->nearest == i)
            ((CkKernelRow *)rows->pdata[i])->before = earlier->pdata[nows[i].nearest];
    }
}

static void pair_instances(Group *group)
{
    pair_in_order(group, is_same);
    for (guint i = group->rows->len; i > 0; i--)
        if (((const CkKernelRow *)group->rows->pdata[i - 1])->before)
            g_ptr_array_remove_index_fast(group->rows, i - 1);
    const uint64_t comparisons = (uint64_t)group->rows->len * group->earlier->len;
    if (comparisons > 0 && comparisons <= CK_PAIRING_MAX_COMPARISONS)
        pair_nearest(group->rows, group->earlier);
}

/* Of the baseline's kernels that no row has. */
static GPtrArray *list_unpaired(const GArray *rows, const GPtrArray *baseline)
{
    g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rows->len; i++)
        g_hash_table_add(paired, g_array_index(rows, CkKernelRow, i).before);
    GPtrArray *unpaired = g_ptr_array_new();
    for (guint i = 0; i < baseline->len; i++)
        if (!g_hash_table_contains(paired, baseline->pdata[i]))
            g_ptr_array_add(unpaired, baseline->pdata[i]);
    return unpaired;
}

static void pair_by(GArray *rows, const GPtrArray *baseline, NameFunc name_of,
                    void (*pair)(Group *))
{
    g_autoptr(GPtrArray) unpaired = list_unpaired(rows, baseline);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_group);
    for (guint i = 0; i < unpaired->len; i++)
        g_ptr_array_add(group_of(groups, name_of, unpaired->pdata[i])->earlier, unpaired->pdata[i]);
    for (guint i = 0; unpaired->len > 0 && i < rows->len; i++) {
        CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        if (!row->before)
            g_ptr_array_add(group_of(groups, name_of, row->now)->rows, row);
    }
    g_autoptr(GList) all = g_hash_table_get_values(groups);
    for (const GList *group = all; group; group = group->next)
        pair(group->data);
}

GArray *ck_kernels_pair(const GPtrArray *kernels, const GPtrArray *baseline)
{
    GArray *rows = g_array_sized_new(false, false, sizeof(CkKernelRow), kernels->len);
    for (guint i = 0; i < kernels->len; i++) {
        const CkKernelRow row = {.now = kernels->pdata[i]};
        g_array_append_val(rows, row);
    }
    if (!baseline)
        return rows;
    pair_by(rows, baseline, g_strdup, pair_namesakes);
    pair_by(rows, baseline, ck_name_base, pair_instances);
    g_autoptr(GPtrArray) unpaired = list_unpaired(rows, baseline);
    for (guint i = 0; i < unpaired->len; i++) {
        const CkKernelRow removed = {.before = unpaired->pdata[i]};
        g_array_append_val(rows, removed);
    }
    return rows;
}
