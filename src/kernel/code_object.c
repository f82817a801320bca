#include "kernel/code_object.h"

#include "format/msgpack_reader.h"
#include "kernel/amd_code.h"
#include "kernel/amd_target.h"
#include "kernel/hash.h"
#include "kernel/occupancy.h"

enum {
    METADATA_NOTE = 32,
    DESCRIPTOR_SIZE = 64,
    DESCRIPTOR_SIZES_LENGTH = 12,    /* of LDS, scratch and arguments */
    DESCRIPTOR_SETTINGS_OFFSET = 44, /* between the two stands where the code is */
    DESCRIPTOR_RESOURCES_OFFSET = 48,
    ASSUMED_STACK = 16384,
};

static const CkBytes figure_keys[CK_KERNEL_FIGURE_COUNT] = {
    [CK_KERNEL_VGPRS] = CK_BYTES_INIT(".vgpr_count"),
    [CK_KERNEL_AGPRS] = CK_BYTES_INIT(".agpr_count"),
    [CK_KERNEL_SGPRS] = CK_BYTES_INIT(".sgpr_count"),
    [CK_KERNEL_VGPR_SPILLS] = CK_BYTES_INIT(".vgpr_spill_count"),
    [CK_KERNEL_SGPR_SPILLS] = CK_BYTES_INIT(".sgpr_spill_count"),
    [CK_KERNEL_SCRATCH_BYTES] = CK_BYTES_INIT(".private_segment_fixed_size"),
    [CK_KERNEL_LDS_BYTES] = CK_BYTES_INIT(".group_segment_fixed_size"),
    [CK_KERNEL_WORKGROUP_SIZE] = CK_BYTES_INIT(".max_flat_workgroup_size"),
    [CK_KERNEL_WAVEFRONT_SIZE] = CK_BYTES_INIT(".wavefront_size"),
};

#define OPTIONAL_FIGURES \
    (1u << CK_KERNEL_AGPRS | 1u << CK_KERNEL_VGPR_SPILLS | 1u << CK_KERNEL_SGPR_SPILLS)
#define ALL_FIGURES ((1u << CK_KERNEL_FIGURE_COUNT) - 1)

static bool take_text(CkBytes *rest, char **text)
{
    CkBytes bytes;
    if (*text || !ck_msgpack_string(rest, &bytes))
        return false;
    *text = g_strndup((const char *)bytes.data, bytes.length);
    return true;
}

static bool take_field(CkBytes *rest, CkBytes key, CkKernel *kernel, unsigned *figures_seen)
{
    uint64_t number = 0;
    for (unsigned figure = 0; figure < CK_KERNEL_FIGURE_COUNT; figure++) {
        if (key.length != figure_keys[figure].length ||
            memcmp(key.data, figure_keys[figure].data, key.length) != 0)
            continue;
        if (!ck_msgpack_number(rest, &number) || number > UINT32_MAX)
            return false;
        kernel->figures[figure] = (uint32_t)number;
        *figures_seen |= 1u << figure;
        return true;
    }
    if (ck_bytes_equal(key, ".name"))
        return take_text(rest, &kernel->symbol);
    if (!ck_bytes_equal(key, ".uses_dynamic_stack"))
        return ck_msgpack_skip(rest);
    const bool taken = ck_msgpack_number(rest, &number);
    kernel->dynamic_stack = number != 0;
    return taken;
}

static bool take_kernel(CkBytes *rest, CkKernel *kernel)
{
    uint64_t fields = 0;
    unsigned figures_seen = 0;
    if (!ck_msgpack_map(rest, &fields))
        return false;
    for (CkBytes key; fields > 0; fields--)
        if (!ck_msgpack_string(rest, &key) || !take_field(rest, key, kernel, &figures_seen))
            return false;
    /* Hand-written metadata counts no spills. */
    kernel->may_spill = !(figures_seen & 1u << CK_KERNEL_VGPR_SPILLS);
    return kernel->symbol && (figures_seen | OPTIONAL_FIGURES) == ALL_FIGURES;
}

static bool take_kernels(CkBytes *rest, GPtrArray *kernels)
{
    uint64_t count = 0;
    if (!ck_msgpack_array(rest, &count))
        return false;
    for (; count > 0; count--)
        if (!take_kernel(rest, ck_kernels_add(kernels)))
            return false;
    return true;
}

/* The processor and its features follow the triple's empty environment. */
static const char *intern_target(const char *target_id, const char *fallback)
{
    const char *processor = target_id ? strstr(target_id, "-gfx") : NULL;
    return processor ? g_intern_string(processor + 1) : fallback;
}

static bool read_note(CkBytes rest, const char *fallback_target, GPtrArray *kernels)
{
    const guint first = kernels->len;
    g_autofree char *target_id = NULL;
    bool has_kernels = false;
    uint64_t fields = 0;
    bool intact = ck_msgpack_map(&rest, &fields);
    for (CkBytes key; intact && fields > 0; fields--) {
        if (!ck_msgpack_string(&rest, &key))
            return false;
        if (ck_bytes_equal(key, "amdhsa.kernels"))
            intact = has_kernels = take_kernels(&rest, kernels);
        else if (ck_bytes_equal(key, "amdhsa.target"))
            intact = take_text(&rest, &target_id);
        else
            intact = ck_msgpack_skip(&rest);
    }
    const char *target = intern_target(target_id, fallback_target);
    for (guint i = first; i < kernels->len; i++)
        ((CkKernel *)kernels->pdata[i])->target = target;
    return intact && has_kernels;
}

/* Empty when there is none. */
static CkBytes find_descriptor(const CkImage *image, const CkKernel *kernel)
{
    g_autofree char *name = g_strconcat(kernel->symbol, CK_DESCRIPTOR_SUFFIX, NULL);
    const CkElfSymbol *symbol = ck_image_symbol(image, name);
    CkBytes descriptor = {0};
    if (symbol)
        ck_bytes_slice(ck_image_section(image, symbol->section)->bytes, symbol->offset,
                       DESCRIPTOR_SIZE, &descriptor);
    return descriptor;
}

/* The metadata has the registers in use; the descriptor, those that the hardware reserves. */
static void reckon_occupancy(CkKernel *kernel, CkBytes descriptor)
{
    const uint32_t resources = ck_bytes_word_at(descriptor, DESCRIPTOR_RESOURCES_OFFSET);
    kernel->occupancy = ck_occupancy(kernel, descriptor.length ? &resources : NULL);
}

/* The metadata counts the kernel's own spills only. */
static bool may_spill_in_calls(const CkKernel *kernel, const GPtrArray *functions)
{
    if (!functions || kernel->dynamic_stack)
        return true;
    for (guint i = 0; i < functions->len; i++) {
        const CkFunction *function = functions->pdata[i];
        if (function->calls_unknown || (i > 0 && function->may_use_stack))
            return true;
    }
    return false;
}

/* A spill to AGPRs takes no scratch. */
static bool calls_write_agprs(const GPtrArray *functions)
{
    for (guint i = 1; functions && i < functions->len; i++)
        if (((const CkFunction *)functions->pdata[i])->may_write_agprs)
            return true;
    return false;
}

/* The compiler then cannot add up the stack. It says so, or before version 5 assumes a size. */
static bool may_call_through_pointer(const CkKernel *kernel, const GPtrArray *functions)
{
    const bool calls =
        functions->len > 1 || ((const CkFunction *)functions->pdata[0])->calls_unknown;
    return calls &&
           (kernel->dynamic_stack || kernel->figures[CK_KERNEL_SCRATCH_BYTES] >= ASSUMED_STACK);
}

static CkSum sum_descriptor(CkBytes descriptor)
{
    CkSum sum = {0};
    if (descriptor.length == 0)
        return sum;
    ck_sum_bytes(&sum, (CkBytes){descriptor.data, DESCRIPTOR_SIZES_LENGTH});
    ck_sum_bytes(&sum, (CkBytes){descriptor.data + DESCRIPTOR_SETTINGS_OFFSET,
                                 DESCRIPTOR_SIZE - DESCRIPTOR_SETTINGS_OFFSET});
    return sum;
}

static void read_code(CkImage *image, CkKernel *kernel)
{
    const CkBytes descriptor = find_descriptor(image, kernel);
    reckon_occupancy(kernel, descriptor);

    g_autoptr(GPtrArray) functions = ck_image_functions_of(image, kernel->symbol);
    if (functions && may_call_through_pointer(kernel, functions))
        ck_function_may_reach(functions->pdata[0], CK_REACH_ANY_FUNCTION);
    if (functions)
        ck_image_hash(image, functions, sum_descriptor(descriptor), kernel);

    const bool has_scratch = kernel->figures[CK_KERNEL_SCRATCH_BYTES] > 0 || kernel->dynamic_stack;
    kernel->may_spill = has_scratch && (kernel->may_spill || may_spill_in_calls(kernel, functions));
    kernel->may_spill |= kernel->figures[CK_KERNEL_AGPRS] > 0 && calls_write_agprs(functions);
}

bool ck_code_object_read(const CkElf *elf, const char *target_id, GPtrArray *kernels,
                         GError **error)
{
    g_autoptr(GArray) notes = ck_elf_notes(elf, "AMDGPU", METADATA_NOTE, error);
    if (!notes)
        return false;
    if (notes->len == 0)
        return ck_fail(error, CK_ERROR_FORMAT,
                       "the code object has no metadata: it is damaged, or older than version 3");

    /* A linker that joins objects keeps a note from each. */
    const char *target = intern_target(target_id, ck_amd_target(ck_elf_header(elf)));
    g_autoptr(GPtrArray) found = ck_kernels_new();
    for (guint i = 0; i < notes->len; i++)
        if (!read_note(g_array_index(notes, CkBytes, i), target, found))
            return ck_fail(error, CK_ERROR_FORMAT, "the code object's metadata is damaged");

    g_autoptr(CkImage) image = ck_amd_image_new(elf);
    for (guint i = 0; i < found->len; i++)
        read_code(image, found->pdata[i]);
    g_ptr_array_extend_and_steal(kernels, g_steal_pointer(&found));
    return ck_image_check_effort(image, error);
}
