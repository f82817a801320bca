#include "kernel/baseline.h"

#include "kernel/occupancy.h"
#include "names/kernel_name.h"

#define FORMAT 1

static const char *const figure_keys[CK_KERNEL_FIGURE_COUNT] = {
    [CK_KERNEL_VGPRS] = "vgprs",
    [CK_KERNEL_AGPRS] = "agprs",
    [CK_KERNEL_SGPRS] = "sgprs",
    [CK_KERNEL_VGPR_SPILLS] = "vgpr_spills",
    [CK_KERNEL_SGPR_SPILLS] = "sgpr_spills",
    [CK_KERNEL_SCRATCH_BYTES] = "scratch_bytes",
    [CK_KERNEL_LDS_BYTES] = "lds_bytes",
    [CK_KERNEL_WORKGROUP_SIZE] = "workgroup_size",
    [CK_KERNEL_WAVEFRONT_SIZE] = "wavefront_size",
};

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
        ck_json_add_int(object, figure_keys[figure], kernel->figures[figure]);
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

CkJson *ck_listing_to_json(const GArray *rows, bool compared)
{
    static const char *const changes[] = {[CK_KERNEL_SAME] = "same",
                                          [CK_KERNEL_CHANGED] = "changed",
                                          [CK_KERNEL_ADDED] = "added",
                                          [CK_KERNEL_REMOVED] = "removed"};
    CkJson *json = ck_json_new_stored(FORMAT);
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
    return json;
}

static CkOccupancy read_occupancy(const CkJson *object)
{
    CkOccupancy occupancy = {(unsigned)ck_json_int(object, "occupancy", 0),
                             (unsigned)ck_json_int(object, "max_occupancy", 0), CK_LIMIT_NONE};
    for (CkOccupancyLimit limit = CK_LIMIT_NONE; limit <= CK_LIMIT_WAVES_PER_EU; limit++)
        if (g_strcmp0(ck_json_string(object, "limited_by"), ck_occupancy_limit_name(limit)) == 0)
            occupancy.limit = limit;
    return occupancy;
}

/* Gives the key that is missing or wrong, or NULL. */
static const char *read_kernel(const CkJson *object, const char *name, CkKernel *kernel)
{
    const char *file = ck_json_string(object, "file");
    kernel->symbol = g_strdup(ck_json_string(object, "symbol"));
    kernel->target = g_intern_string(ck_json_string(object, "target"));
    kernel->file = g_intern_string(file ? file : name);
    kernel->dynamic_stack = ck_json_bool(object, "dynamic_stack");
    kernel->occupancy = read_occupancy(object);
    if (!kernel->symbol || !kernel->target)
        return kernel->symbol ? "target" : "symbol";
    for (size_t figure = 0; figure < CK_KERNEL_FIGURE_COUNT; figure++) {
        const int64_t number = ck_json_int(object, figure_keys[figure], -1);
        if (number < 0 || number > UINT32_MAX)
            return figure_keys[figure];
        kernel->figures[figure] = (uint32_t)number;
    }
    return NULL;
}

GPtrArray *ck_kernels_from_json(const CkJson *json, const char *name, GError **error)
{
    const CkJson *objects = ck_json_get(json, "kernels");
    if (!ck_json_check_format(json, FORMAT, name, error))
        return NULL;
    if (!ck_json_is(objects, CK_JSON_ARRAY)) {
        ck_error_set(error, CK_ERROR_FORMAT,
                     "%s is not the output of 'ck kernels --json': it has no list of kernels",
                     name);
        return NULL;
    }
    g_autoptr(GPtrArray) kernels = ck_kernels_new();
    for (size_t i = 0; i < ck_json_length(objects); i++) {
        const char *bad_key = read_kernel(ck_json_at(objects, i), name, ck_kernels_add(kernels));
        if (bad_key) {
            ck_error_set(
                error, CK_ERROR_FORMAT,
                "%s is not the output of 'ck kernels --json': kernel %zu has no valid \"%s\"", name,
                i + 1, bad_key);
            return NULL;
        }
    }
    return g_steal_pointer(&kernels);
}
