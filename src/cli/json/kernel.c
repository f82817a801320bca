#include "cli/json/kernel.h"

#include "format/json.h"
#include "kernel/baseline.h"
#include "kernel/occupancy.h"
#include "names/kernel_name.h"

static void add_waves(CkJson *object, const char *key, unsigned waves)
{
    if (waves)
        ck_json_add_int(object, key, waves);
    else
        ck_json_add_string(object, key, NULL);
}

static void add_costs(CkJson *object, const CkKernel *kernel)
{
    for (size_t figure = 0; figure < CK_KERNEL_FIGURE_COUNT; figure++)
        ck_json_add_int(object, ck_kernel_figure_keys[figure], kernel->figures[figure]);
    ck_json_add_bool(object, "dynamic_stack", kernel->dynamic_stack);
    add_waves(object, "occupancy", kernel->occupancy.waves);
    add_waves(object, "max_occupancy", kernel->occupancy.max_waves);
    ck_json_add_string(object, "limited_by", ck_occupancy_limit_name(kernel->occupancy.limit));
}

static CkJson *add_kernel(CkJson *array, const CkKernel *kernel)
{
    CkJson *object = ck_json_add_object(array, NULL);
    g_autofree char *full_name = ck_name_full(kernel->symbol);
    ck_json_add_string(object, "name", kernel->name);
    ck_json_add_string(object, "full_name", full_name);
    ck_json_add_string(object, "symbol", kernel->symbol);
    ck_json_add_string(object, "target", kernel->target);
    ck_json_add_string(object, "file", kernel->file);
    add_costs(object, kernel);
    return object;
}

void ck_json_print_kernels(const GArray *rows, bool compared)
{
    static const char *const changes[] = {[CK_KERNEL_SAME] = "same",
                                          [CK_KERNEL_CHANGED] = "changed",
                                          [CK_KERNEL_ADDED] = "added",
                                          [CK_KERNEL_REMOVED] = "removed"};
    g_autoptr(CkJson) json = ck_json_new_stored(CK_KERNELS_FORMAT);
    CkJson *kernels = ck_json_add_array(json, "kernels");
    CkJson *removed = compared ? ck_json_add_array(json, "removed") : NULL;
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        CkJson *object = add_kernel(row->now ? kernels : removed, ck_row_kernel(row));
        if (compared)
            ck_json_add_string(object, "change", changes[ck_row_change(row)]);
        if (row->now && row->before)
            add_costs(ck_json_add_object(object, "baseline"), row->before);
    }
    ck_json_print(json);
}
