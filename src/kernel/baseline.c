#include "kernel/baseline.h"

#include "format/json.h"
#include "kernel/occupancy.h"
#include "kernel/scan.h"

const char *const ck_kernel_figure_keys[CK_KERNEL_FIGURE_COUNT] = {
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

const char *const ck_instruction_kind_keys[CK_INSTRUCTION_OTHER] = {
    [CK_INSTRUCTION_MATRIX] = "matrix",
    [CK_INSTRUCTION_LDS_READ] = "lds_read",
    [CK_INSTRUCTION_LDS_WRITE] = "lds_write",
    [CK_INSTRUCTION_GLOBAL_READ] = "global_read",
    [CK_INSTRUCTION_GLOBAL_WRITE] = "global_write",
    [CK_INSTRUCTION_SCRATCH] = "scratch",
    [CK_INSTRUCTION_WAIT] = "wait",
    [CK_INSTRUCTION_BARRIER] = "barrier",
};

static void read_code(const CkJson *object, CkKernel *kernel)
{
    const char *hash = ck_json_string(object, "code_hash");
    g_strlcpy(kernel->code_hash, hash ? hash : "", sizeof kernel->code_hash);
    kernel->code_bytes = (uint64_t)MAX(ck_json_int(object, "code_bytes", 0), 0);

    const CkJson *loop = ck_json_get(object, "loop");
    kernel->loop_is_known = loop != NULL;
    kernel->loop.instructions = (unsigned)ck_json_int(loop, "instructions", 0);
    for (size_t kind = 0; kind < CK_INSTRUCTION_OTHER; kind++)
        kernel->loop.counts[kind] = (unsigned)ck_json_int(loop, ck_instruction_kind_keys[kind], 0);
}

static CkOccupancy read_occupancy(const CkJson *object)
{
    CkOccupancy occupancy = {(unsigned)ck_json_int(object, "occupancy", 0),
                             (unsigned)ck_json_int(object, "max_occupancy", 0), CK_LIMIT_NONE};
    for (CkOccupancyLimit limit = CK_LIMIT_NONE; limit < CK_LIMIT_COUNT; limit++)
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
    read_code(object, kernel);
    if (!kernel->symbol || !kernel->target)
        return kernel->symbol ? "target" : "symbol";
    for (size_t figure = 0; figure < CK_KERNEL_FIGURE_COUNT; figure++) {
        const int64_t number = ck_json_int(object, ck_kernel_figure_keys[figure], -1);
        if (number < 0 || number > UINT32_MAX)
            return ck_kernel_figure_keys[figure];
        kernel->figures[figure] = (uint32_t)number;
    }
    return NULL;
}

static CkKernelSet *kernels_from_json(const CkJson *json, const char *name, GError **error)
{
    const CkJson *objects = ck_json_get(json, "kernels");
    if (!ck_json_check_format(json, CK_KERNELS_FORMAT, name, error))
        return NULL;
    if (!ck_json_is(objects, CK_JSON_ARRAY)) {
        ck_error_set(error, CK_ERROR_FORMAT,
                     "%s is not the output of 'ck kernels --json': it has no list of kernels",
                     name);
        return NULL;
    }
    g_autoptr(CkKernelSet) set = ck_kernel_set_new();
    g_ptr_array_extend_and_steal(set->unread, ck_json_strings(json, "unread"));
    set->has_gaps = ck_json_bool(json, "incomplete");
    for (size_t i = 0; i < ck_json_length(objects); i++) {
        const char *bad_key =
            read_kernel(ck_json_at(objects, i), name, ck_kernels_add(set->kernels));
        if (bad_key) {
            ck_error_set(
                error, CK_ERROR_FORMAT,
                "%s is not the output of 'ck kernels --json': kernel %zu has no valid \"%s\"", name,
                i + 1, bad_key);
            return NULL;
        }
    }
    return g_steal_pointer(&set);
}

CkKernelSet *ck_kernels_read_baseline(const char *path, GError **error)
{
    g_autoptr(GBytes) contents = ck_scan_load(path, error);
    if (!contents)
        return NULL;
    gsize length = 0;
    const char *data = g_bytes_get_data(contents, &length);
    if (length == 0 || ck_scan_recognises(contents)) {
        g_autoptr(CkScan) scan = ck_scan_new();
        return ck_scan_add(scan, path, contents, error) ? ck_scan_finish(scan, error) : NULL;
    }
    if (length > CK_JSON_MAX_FILE_BYTES || memchr(data, '\0', length)) {
        ck_error_set(error, CK_ERROR_FORMAT,
                     "%s is neither a built file nor JSON in UTF-8 of at most 256 MiB", path);
        return NULL;
    }
    g_autofree char *text = g_strndup(data, length);
    g_autoptr(CkJson) json = ck_json_parse(text, path, error);
    return json ? kernels_from_json(json, path, error) : NULL;
}
