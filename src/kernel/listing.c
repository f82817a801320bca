#include "kernel/listing.h"

#include "base/text.h"
#include "names/demangle.h"
#include "names/kernel_name.h"

#include <regex.h>

typedef struct {
    const char *text;
    const regex_t *expression; /* NULL when the text is none */
} Pattern;

static void keep(GArray *rows, bool (*wanted)(const CkKernel *, const Pattern *),
                 const Pattern *pattern)
{
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow row = g_array_index(rows, CkKernelRow, i);
        if ((row.now && wanted(row.now, pattern)) || (row.before && wanted(row.before, pattern)))
            g_array_index(rows, CkKernelRow, kept++) = row;
    }
    g_array_set_size(rows, kept);
}

static bool matches(const char *name, const Pattern *pattern)
{
    return strstr(name, pattern->text) ||
           (pattern->expression && regexec(pattern->expression, name, 0, NULL, 0) == 0);
}

/* Parameters are left out, or "tile" would find every kernel with a volatile one. */
static bool is_named(const CkKernel *kernel, const Pattern *pattern)
{
    if (matches(kernel->name, pattern) || g_str_equal(kernel->symbol, pattern->text))
        return true;
    const bool signature = g_str_has_suffix(pattern->text, ")");
    g_autofree char *full =
        signature ? ck_name_demangle(kernel->symbol, CK_DEMANGLE_SIGNATURE) : NULL;
    if (full && strstr(full, pattern->text))
        return true;
    g_autofree char *qualified = ck_name_demangle(kernel->symbol, CK_DEMANGLE_NAME);
    return matches(qualified ? qualified : kernel->symbol, pattern);
}

static void keep_named(GArray *rows, const char *pattern)
{
    regex_t expression;
    const bool compiled = regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) == 0;
    keep(rows, is_named, &(Pattern){pattern, compiled ? &expression : NULL});
    if (compiled)
        regfree(&expression);
}

static bool is_for_target(const CkKernel *kernel, const Pattern *pattern)
{
    if (!g_str_has_prefix(kernel->target, pattern->text))
        return false;
    const char next = kernel->target[strlen(pattern->text)];
    return next == '\0' || next == ':' || (ck_kernel_is_nvidia(kernel) && g_ascii_isalpha(next));
}

static double cost(const CkKernel *kernel, CkKernelOrder order)
{
    const uint32_t *figures = kernel->figures;
    const double costs[] = {
        [CK_ORDER_VGPRS] = figures[CK_KERNEL_VGPRS],
        [CK_ORDER_AGPRS] = figures[CK_KERNEL_AGPRS],
        [CK_ORDER_SGPRS] = figures[CK_KERNEL_SGPRS],
        [CK_ORDER_SPILLS] = (double)figures[CK_KERNEL_VGPR_SPILLS] + figures[CK_KERNEL_SGPR_SPILLS],
        [CK_ORDER_SCRATCH] = figures[CK_KERNEL_SCRATCH_BYTES],
        [CK_ORDER_LDS] = figures[CK_KERNEL_LDS_BYTES],
        [CK_ORDER_OCCUPANCY] = kernel->occupancy.waves ? 1.0 / kernel->occupancy.waves : 0,
    };
    return costs[order];
}

static int compare_rows(const void *left, const void *right, void *data)
{
    const CkKernelOrder order = *(const CkKernelOrder *)data;
    const CkKernel *a = ck_row_kernel(left);
    const CkKernel *b = ck_row_kernel(right);
    if (cost(a, order) != cost(b, order))
        return cost(a, order) > cost(b, order) ? -1 : 1;
    const int by_target = a->target == b->target ? 0 : strverscmp(a->target, b->target);
    if (order == CK_ORDER_TARGET && by_target != 0)
        return by_target;
    const int by_name = strverscmp(a->name, b->name);
    return by_name ? by_name : by_target;
}

void ck_listing_sort(GArray *rows, CkKernelOrder order)
{
    g_array_sort_with_data(rows, compare_rows, &order);
}

guint ck_listing_count_spilling(const GArray *rows)
{
    guint count = 0;
    for (guint i = 0; i < rows->len; i++) {
        const CkKernel *kernel = g_array_index(rows, CkKernelRow, i).now;
        count += kernel && ck_kernel_spills(kernel);
    }
    return count;
}

static GPtrArray *distinct_values(const GPtrArray *kernels, bool of_targets)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *values = ck_strings_new();
    for (guint i = 0; i < kernels->len; i++) {
        const CkKernel *kernel = kernels->pdata[i];
        g_autofree char *value = of_targets ? g_strdup(kernel->target) : ck_name_base(kernel->name);
        if (!g_hash_table_contains(seen, value)) {
            g_hash_table_add(seen, value);
            g_ptr_array_add(values, g_steal_pointer(&value));
        }
    }
    return values;
}

/* Choosing nothing is an error, or a typo would let --fail-on-spill pass. */
bool ck_listing_choose(GArray *rows, const GPtrArray *kernels, const char *gpu, const char *filter,
                       GError **error)
{
    if (gpu)
        keep(rows, is_for_target, &(Pattern){gpu, NULL});
    if (gpu && rows->len == 0) {
        g_autoptr(GPtrArray) targets = distinct_values(kernels, true);
        g_autofree char *list = ck_strings_join(targets, ", ");
        ck_error_set(error, CK_ERROR_NOT_FOUND, "no kernel was built for %s%s%s", gpu,
                     *list ? ", only for " : "", list);
        g_autoptr(GPtrArray) chips = ck_strings_new();
        for (guint i = 0; i < targets->len; i++)
            ck_strings_add_once(chips, g_strdelimit(targets->pdata[i], ":", '\0'));
        ck_error_suggest(error, gpu, chips);
        return false;
    }
    if (filter)
        keep_named(rows, filter);
    if (filter && rows->len == 0) {
        g_autoptr(GPtrArray) names = distinct_values(kernels, false);
        ck_error_set(error, CK_ERROR_NOT_FOUND, "no kernel's name matches '%s'", filter);
        ck_error_suggest(error, filter, names);
        return false;
    }
    return true;
}
