#include "profile/read/dispatches.h"

#include "base/text.h"

#include <math.h>

static void set_sizes(uint32_t sizes[3], const double given[3])
{
    for (int i = 0; i < 3; i++)
        if (!(given[i] >= 1 && given[i] <= UINT32_MAX))
            return;
    for (int i = 0; i < 3; i++)
        sizes[i] = (uint32_t)given[i];
}

CkShape ck_shape_of_workgroups(const double grid[3], const double workgroup[3])
{
    CkShape shape = {0};
    set_sizes(shape.workgroups, grid);
    set_sizes(shape.threads, workgroup);
    return shape;
}

CkShape ck_shape_of_threads(const double grid[3], const double workgroup[3])
{
    double workgroups[3];
    for (int i = 0; i < 3; i++)
        workgroups[i] = ceil(grid[i] / workgroup[i]);
    return ck_shape_of_workgroups(workgroups, workgroup);
}

double ck_shape_workgroups(const CkShape *shape)
{
    return (double)shape->workgroups[0] * shape->workgroups[1] * shape->workgroups[2];
}

/* Every launch's name is looked up, and g_str_hash takes its hundreds of bytes one at a time. */
static guint hash_name(const void *data)
{
    const char *name = data;
    uint64_t hash = 0;
    for (size_t left = strlen(name); left >= sizeof hash; left -= sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, name, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
        name += sizeof word;
    }
    return (guint)hash ^ g_str_hash(name);
}

CkDispatches *ck_dispatches_new(void)
{
    CkDispatches *dispatches = g_new0(CkDispatches, 1);
    dispatches->rows = g_array_new(FALSE, FALSE, sizeof(CkDispatch));
    dispatches->kernels = ck_strings_new();
    dispatches->counters =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    dispatches->kernel_indices = g_hash_table_new(hash_name, g_str_equal);
    return dispatches;
}

void ck_dispatches_free(CkDispatches *dispatches)
{
    if (!dispatches)
        return;
    g_array_unref(dispatches->rows);
    g_hash_table_unref(dispatches->kernel_indices);
    g_ptr_array_unref(dispatches->kernels);
    g_hash_table_unref(dispatches->counters);
    g_clear_pointer(&dispatches->totals, g_array_unref);
    g_free(dispatches);
}

guint ck_dispatch_kind_hash(const void *dispatch)
{
    const CkDispatch *launch = dispatch;
    guint hash = launch->kernel * 31 + g_double_hash(&launch->grid);
    for (int i = 0; i < 3; i++)
        hash = (hash * 31 + launch->shape.workgroups[i]) * 31 + launch->shape.threads[i];
    return hash;
}

gboolean ck_dispatch_kind_equal(const void *a, const void *b)
{
    const CkDispatch *first = a;
    const CkDispatch *second = b;
    return first->kernel == second->kernel && first->grid == second->grid &&
           memcmp(&first->shape, &second->shape, sizeof first->shape) == 0;
}

GHashTable *ck_dispatches_by_kind(const CkDispatches *dispatches)
{
    GHashTable *kinds = g_hash_table_new_full(ck_dispatch_kind_hash, ck_dispatch_kind_equal, NULL,
                                              (GDestroyNotify)g_array_unref);
    for (guint row = 0; row < dispatches->rows->len; row++) {
        GArray *rows = g_hash_table_lookup(kinds, ck_dispatch_at(dispatches, row));
        if (!rows) {
            rows = g_array_new(FALSE, FALSE, sizeof(guint));
            g_hash_table_insert(kinds, ck_dispatch_at(dispatches, row), rows);
        }
        g_array_append_val(rows, row);
    }
    return kinds;
}

guint ck_dispatches_find_kernel(const CkDispatches *dispatches, const char *name)
{
    void *index = NULL;
    const bool found = g_hash_table_lookup_extended(dispatches->kernel_indices, name, NULL, &index);
    return found ? GPOINTER_TO_UINT(index) : G_MAXUINT;
}

bool ck_dispatches_read_csv(CkDispatches *dispatches, const char *path, const CkCsvFormat *format,
                            void *data, GPtrArray *warnings, GError **error)
{
    GPtrArray *doubts = g_ptr_array_new();
    const bool was_read = ck_csv_read(path, format, data, doubts, error);
    if (doubts->len > 0)
        dispatches->lacks = "the line break at the end of a CSV file, which may be truncated";
    g_ptr_array_extend_and_steal(warnings, doubts);
    return was_read;
}

guint ck_dispatches_kernel(CkDispatches *dispatches, const char *name)
{
    const guint known = ck_dispatches_find_kernel(dispatches, name);
    if (known != G_MAXUINT)
        return known;
    const guint added = dispatches->kernels->len;
    char *copy = g_strdup(name);
    g_ptr_array_add(dispatches->kernels, copy);
    g_hash_table_insert(dispatches->kernel_indices, copy, GUINT_TO_POINTER(added));
    return added;
}

bool ck_dispatches_add(CkDispatches *dispatches, const CkDispatch *dispatch, const CkCsv *csv,
                       GError **error)
{
    if (dispatches->rows->len >= CK_MAX_DISPATCHES)
        return ck_csv_fail(csv, error, CK_ERROR_LIMIT, "more than %d dispatches",
                           CK_MAX_DISPATCHES);
    g_array_append_vals(dispatches->rows, dispatch, 1);
    return true;
}

GArray *ck_dispatches_counter(CkDispatches *dispatches, const char *name)
{
    GArray *counter = g_hash_table_lookup(dispatches->counters, name);
    if (!counter) {
        counter = g_array_new(FALSE, FALSE, sizeof(double));
        g_hash_table_insert(dispatches->counters, g_strdup(name), counter);
    }
    return counter;
}

static void resize(GArray *counter, guint length)
{
    const guint filled = counter->len;
    g_array_set_size(counter, length);
    for (guint row = filled; row < length; row++)
        g_array_index(counter, double, row) = NAN;
}

void ck_counter_set(GArray *counter, guint row, double value)
{
    if (row >= counter->len)
        resize(counter, row + 1);
    g_array_index(counter, double, row) = value;
}

bool ck_counter_read(const CkCounterColumn *source, const CkCsv *csv, guint row, GError **error)
{
    double value = 0;
    if (!ck_csv_number(csv, source->column, &value, error))
        return false;
    ck_counter_set(source->counter, row, value * source->scale);
    return true;
}

bool ck_counters_read(const GArray *sources, const CkCsv *csv, guint row, GError **error)
{
    for (guint i = 0; i < sources->len; i++)
        if (!ck_counter_read(&g_array_index(sources, CkCounterColumn, i), csv, row, error))
            return false;
    return true;
}

static GArray *gather(GArray *source, const GArray *rows)
{
    const guint size = g_array_get_element_size(source);
    GArray *gathered = g_array_sized_new(FALSE, FALSE, size, rows->len);
    for (guint i = 0; i < rows->len; i++)
        g_array_append_vals(gathered, source->data + (size_t)size * g_array_index(rows, guint, i),
                            1);
    return gathered;
}

void ck_dispatches_rearrange(CkDispatches *dispatches, const GArray *rows)
{
    GHashTableIter iter;
    void *counter = NULL;
    g_hash_table_iter_init(&iter, dispatches->counters);
    while (g_hash_table_iter_next(&iter, NULL, &counter)) {
        resize(counter, dispatches->rows->len);
        g_hash_table_iter_replace(&iter, gather(counter, rows));
    }
    g_autoptr(GArray) before = dispatches->rows;
    dispatches->rows = gather(before, rows);
}

static bool has_value(const GArray *counter)
{
    for (guint row = 0; row < counter->len; row++)
        if (!isnan(g_array_index(counter, double, row)))
            return true;
    return false;
}

void ck_dispatches_finish(CkDispatches *dispatches)
{
    GArray *start = ck_dispatches_counter(dispatches, "Start_Timestamp");
    GArray *end = ck_dispatches_counter(dispatches, "End_Timestamp");
    for (guint row = 0; row < dispatches->rows->len; row++) {
        ck_counter_set(start, row, 0);
        ck_counter_set(end, row, ck_dispatch_at(dispatches, row)->duration);
    }
    GHashTableIter iter;
    void *counter = NULL;
    g_hash_table_iter_init(&iter, dispatches->counters);
    while (g_hash_table_iter_next(&iter, NULL, &counter)) {
        resize(counter, dispatches->rows->len);
        if (!has_value(counter))
            g_hash_table_iter_remove(&iter);
    }
}
