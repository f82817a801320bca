#include "profile/hot_kernels.h"

#include "base/text.h"
#include "names/kernel_name.h"
#include "profile/metrics/builtin.h"
#include "profile/metrics/evaluate.h"
#include "stats/summary.h"

#include <math.h>

#define SCRATCH "MAX(Scratch_Per_Workitem)"

void ck_hot_kernels_list_counters(CkVendor vendor, GHashTable *names)
{
    const char *const texts[] = {ck_builtin_conflicts(vendor), SCRATCH};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(CkFormula) formula = ck_formula_parse(texts[i], NULL, NULL, NULL);
        ck_formula_list_counters(formula, names);
    }
}

static bool parse_id(const char *text, int64_t *id)
{
    return g_ascii_string_to_signed(text, 10, 0, G_MAXINT64 - 1, id, NULL);
}

static bool parse_id_range(const char *range, int64_t *first, int64_t *last)
{
    if (*range == '>') {
        *last = G_MAXINT64;
        const bool parsed = parse_id(range + 1 + strspn(range + 1, " "), first);
        *first += 1;
        return parsed;
    }
    g_auto(GStrv) ends = g_strsplit_set(range, "-:", 2);
    return ends[0] && parse_id(ends[0], first) && parse_id(ends[1] ? ends[1] : ends[0], last);
}

static bool mark_dispatches(const CkDispatches *dispatches, const char *range, bool *marks,
                            GError **error)
{
    int64_t first = 0;
    int64_t last = 0;
    if (!parse_id_range(range, &first, &last))
        return ck_fail(error, CK_ERROR_USAGE,
                       "--dispatch takes an id such as 4, 4-7 or '>4', not '%s'", range);
    bool found = false;
    for (guint row = 0; row < dispatches->rows->len; row++) {
        const int64_t id = ck_dispatch_at(dispatches, row)->id;
        if (id >= first && id <= last)
            marks[row] = found = true;
    }
    return found || ck_fail(error, CK_ERROR_NOT_FOUND,
                            "there is no dispatch %s; ids run from %" G_GINT64_FORMAT
                            " to %" G_GINT64_FORMAT,
                            range, ck_dispatch_at(dispatches, 0)->id,
                            ck_dispatch_at(dispatches, dispatches->rows->len - 1)->id);
}

static void free_kernel(void *data)
{
    CkHotKernel *kernel = data;
    g_array_unref(kernel->rows);
    g_clear_pointer(&kernel->shapes, g_ptr_array_unref);
    g_free(kernel);
}

static CkHotKernel *add_kernel(GPtrArray *list, const char *name)
{
    CkHotKernel *kernel = g_new0(CkHotKernel, 1);
    kernel->name = name;
    kernel->rows = g_array_new(FALSE, FALSE, sizeof(guint));
    kernel->selected = true;
    g_ptr_array_add(list, kernel);
    return kernel;
}

/* `marks` is NULL for every dispatch. */
static GPtrArray *group(const CkDispatches *dispatches, const bool *marks)
{
    GPtrArray *kernels = g_ptr_array_new_with_free_func(free_kernel);
    g_autofree CkHotKernel **by_index = g_new0(CkHotKernel *, dispatches->kernels->len);
    g_autoptr(GHashTable) shapes = g_hash_table_new(ck_dispatch_kind_hash, ck_dispatch_kind_equal);
    for (guint row = 0; row < dispatches->rows->len; row++) {
        if (marks && !marks[row])
            continue;
        CkDispatch *dispatch = ck_dispatch_at(dispatches, row);
        CkHotKernel **kernel = &by_index[dispatch->kernel];
        if (!*kernel) {
            *kernel = add_kernel(kernels, dispatches->kernels->pdata[dispatch->kernel]);
            (*kernel)->shapes = g_ptr_array_new_with_free_func(free_kernel);
        }
        CkHotKernel *shape = g_hash_table_lookup(shapes, dispatch);
        if (!shape) {
            shape = add_kernel((*kernel)->shapes, (*kernel)->name);
            shape->shape = dispatch->shape;
            shape->grid = dispatch->grid;
            g_hash_table_insert(shapes, dispatch, shape);
        }
        g_array_append_val((*kernel)->rows, row);
        g_array_append_val(shape->rows, row);
    }
    return kernels;
}

static void time_kernel(CkHotKernel *kernel, const CkDispatches *dispatches)
{
    g_autofree double *durations = g_new(double, kernel->rows->len);
    for (guint i = 0; i < kernel->rows->len; i++)
        durations[i] = ck_dispatch_at(dispatches, g_array_index(kernel->rows, guint, i))->duration;
    const size_t count = ck_drop_nan(durations, kernel->rows->len);
    kernel->total = ck_sum(durations, count);
    kernel->mean = kernel->total / (double)count;
    kernel->median = ck_median(durations, count);
    if (dispatches->totals) {
        const CkDispatch *first = ck_dispatch_at(dispatches, g_array_index(kernel->rows, guint, 0));
        kernel->total = g_array_index(dispatches->totals, double, first->kernel);
        kernel->mean = kernel->total / kernel->rows->len;
    }
}

static int longest_first(const void *left, const void *right)
{
    const double a = fmax((*(const CkHotKernel *const *)left)->total, -INFINITY);
    const double b = fmax((*(const CkHotKernel *const *)right)->total, -INFINITY);
    return (a < b) - (a > b);
}

/* Returns their total time. */
static double measure_each(GPtrArray *list, const CkDispatches *dispatches,
                           const CkFormula *conflicts, const CkFormula *scratch)
{
    double total = 0;
    for (guint i = 0; i < list->len; i++) {
        CkHotKernel *kernel = list->pdata[i];
        time_kernel(kernel, dispatches);
        kernel->conflicts = ck_evaluate(conflicts, dispatches, kernel->rows);
        kernel->scratch = ck_evaluate(scratch, dispatches, kernel->rows);
        total += isnan(kernel->total) ? 0 : kernel->total;
    }
    g_ptr_array_sort(list, longest_first);
    return total;
}

static void measure(GPtrArray *kernels, const CkDispatches *dispatches, CkVendor vendor)
{
    g_autoptr(CkFormula) conflicts =
        ck_formula_parse(ck_builtin_conflicts(vendor), NULL, NULL, NULL);
    g_autoptr(CkFormula) scratch = ck_formula_parse(SCRATCH, NULL, NULL, NULL);
    const double total = measure_each(kernels, dispatches, conflicts, scratch);
    for (guint k = 0; k < kernels->len; k++) {
        CkHotKernel *kernel = kernels->pdata[k];
        kernel->percent = 100 * kernel->total / total;
        measure_each(kernel->shapes, dispatches, conflicts, scratch);
        for (guint i = 0; i < kernel->shapes->len; i++) {
            CkHotKernel *shape = kernel->shapes->pdata[i];
            shape->percent = 100 * shape->total / total;
        }
    }
}

GPtrArray *ck_hot_kernels_find(const CkDispatches *dispatches, CkVendor vendor,
                               const GPtrArray *ids, GError **error)
{
    g_autofree bool *marks = ids->len ? g_new0(bool, dispatches->rows->len) : NULL;
    for (guint i = 0; i < ids->len; i++)
        if (!mark_dispatches(dispatches, ids->pdata[i], marks, error))
            return NULL;
    GPtrArray *kernels = group(dispatches, marks);
    measure(kernels, dispatches, vendor);
    return kernels;
}

const CkHotKernel *ck_hot_kernel_main_shape(const CkHotKernel *kernel)
{
    for (guint i = 0; i < kernel->shapes->len; i++)
        if (((const CkHotKernel *)kernel->shapes->pdata[i])->selected)
            return kernel->shapes->pdata[i];
    return kernel->shapes->pdata[0];
}

void ck_hot_kernel_select(CkHotKernel *kernel, bool selected)
{
    kernel->selected = selected;
    for (guint i = 0; i < kernel->shapes->len; i++)
        ((CkHotKernel *)kernel->shapes->pdata[i])->selected = selected;
}

static bool is_position(const char *filter, guint64 *position)
{
    return g_ascii_string_to_unsigned(filter, 10, 0, G_MAXUINT64, position, NULL);
}

bool ck_kernel_filter_matches(const char *filter, guint position, const char *name)
{
    guint64 wanted = 0;
    if (is_position(filter, &wanted))
        return wanted == position;
    g_autofree char *full = ck_name_full(name);
    if (strstr(name, filter) || strstr(full, filter))
        return true;
    g_autofree char *text = ck_printable(full);
    g_autofree char *wildcards = ck_printable(filter);
    g_autofree char *pattern = g_strconcat("*", wildcards, "*", NULL);
    return g_pattern_match_simple(pattern, text);
}

bool ck_kernel_filter_fail(const char *filter, guint count, GError **error)
{
    guint64 position = 0;
    if (is_position(filter, &position))
        return ck_fail(error, CK_ERROR_NOT_FOUND,
                       "there is no kernel %s; they are numbered from 0 to %u\n"
                       "Numbers after -k are kernels. Give blocks before it, or with -b.",
                       filter, count - 1);
    return ck_fail(error, CK_ERROR_NOT_FOUND, "no kernel's name matches '%s'", filter);
}

GArray *ck_hot_kernels_selected_rows(const GPtrArray *kernels, const CkDispatches *dispatches)
{
    g_autofree bool *marks = g_new0(bool, dispatches->rows->len);
    for (guint k = 0; k < kernels->len; k++) {
        const CkHotKernel *kernel = kernels->pdata[k];
        for (guint s = 0; s < kernel->shapes->len; s++) {
            const CkHotKernel *shape = kernel->shapes->pdata[s];
            for (guint i = 0; i < shape->rows->len; i++)
                marks[g_array_index(shape->rows, guint, i)] = shape->selected;
        }
    }
    GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(guint), dispatches->rows->len);
    for (guint row = 0; row < dispatches->rows->len; row++)
        if (marks[row])
            g_array_append_val(rows, row);
    return rows;
}
