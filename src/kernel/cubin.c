#include "kernel/cubin.h"

#include "kernel/hash.h"
#include "kernel/occupancy.h"
#include "kernel/sass.h"

enum {
    SYMBOL_IS_KERNEL = 0x10,
    WARP_SIZE = 32,
    FORMAT_WITH_LENGTH = 4,
    ANNOTATION_OF_SPILL = 1,
    /* From this version of CUDA, ptxas is known to annotate each spill. */
    FIRST_ANNOTATING_VERSION = 129,
    FIRST_SM_COUNTING_RESERVED_SHARED = 90,
    /* Before CUDA 13, in the header's flags. */
    OLD_ABI = 7,
    OLD_FLAG_THIS_GPU_ONLY = 0x800,
};

#define UNKNOWN_STACK UINT32_MAX

typedef enum {
    ATTRIBUTE_MAX_THREADS = 0x05,
    ATTRIBUTE_THIS_GPU_ONLY = 0x09, /* in .nv.compat */
    ATTRIBUTE_REQUIRED_THREADS = 0x10,
    ATTRIBUTE_FRAME_SIZE = 0x11,
    ATTRIBUTE_MIN_STACK_SIZE = 0x12,
    ATTRIBUTE_PARAMETER_BYTES = 0x19,
    ATTRIBUTE_REGISTERS = 0x2f,
    ATTRIBUTE_CUDA_VERSION = 0x37,
    ATTRIBUTE_CLUSTER_SHAPE = 0x3d,
    ATTRIBUTE_NEEDS_CLUSTER = 0x3e,
    ATTRIBUTE_MAX_CLUSTER = 0x3f,
    ATTRIBUTE_BARRIERS = 0x4c,
    ATTRIBUTE_ANNOTATIONS = 0x55,
} Attribute;

typedef struct {
    unsigned attribute;
    CkBytes value;
} Record;

static bool take_record(CkBytes *rest, Record *record)
{
    CkBytes header;
    if (!ck_bytes_take(rest, 4, &header))
        return false;
    *record = (Record){header.data[1], {header.data + 2, 2}};
    return header.data[0] != FORMAT_WITH_LENGTH ||
           ck_bytes_take(rest, ck_bytes_number_at(header, 2, 2), &record->value);
}

static CkBytes section_bytes(const CkImage *image, const char *prefix, const char *name)
{
    const CkElfSection *section = ck_image_section_named(image, prefix, name);
    return section ? section->bytes : (CkBytes){0};
}

/* What .nv.info says of one symbol. */
typedef struct {
    uint32_t registers;
    uint32_t frame;
    uint32_t stack; /* with what it calls */
} Usage;

static bool read_usages(const CkImage *image, Usage *usages)
{
    CkBytes rest = section_bytes(image, ".nv.info", "");
    for (Record record; rest.length > 0;) {
        if (!take_record(&rest, &record))
            return false;
        const uint32_t symbol = ck_bytes_word_at(record.value, 0);
        const uint32_t value = ck_bytes_word_at(record.value, 4);
        if (symbol >= image->symbols->len)
            continue;
        if (record.attribute == ATTRIBUTE_REGISTERS)
            usages[symbol].registers = value;
        else if (record.attribute == ATTRIBUTE_FRAME_SIZE)
            usages[symbol].frame = value;
        else if (record.attribute == ATTRIBUTE_MIN_STACK_SIZE)
            usages[symbol].stack = value;
    }
    return true;
}

/* What a function's own .nv.info section says. */
typedef struct {
    uint32_t most_threads; /* 0 when it has no bounds */
    uint32_t barriers;
    uint32_t cuda_version;
    uint32_t spilled_registers;
    CkSum launch_settings;
    bool is_damaged;
} Attributes;

static bool is_launch_setting(unsigned attribute)
{
    switch (attribute) {
    case ATTRIBUTE_MAX_THREADS:
    case ATTRIBUTE_REQUIRED_THREADS:
    case ATTRIBUTE_PARAMETER_BYTES:
    case ATTRIBUTE_CLUSTER_SHAPE:
    case ATTRIBUTE_NEEDS_CLUSTER:
    case ATTRIBUTE_MAX_CLUSTER:
        return true;
    default:
        return false;
    }
}

static uint32_t count_spills(CkBytes annotations, CkBytes code)
{
    uint32_t count = 0;
    size_t at = 0;
    for (; ck_bytes_word_at(annotations, at) == ANNOTATION_OF_SPILL; at += 8)
        count += ck_sass_registers_stored(code, ck_bytes_word_at(annotations, at + 4));
    return count;
}

static Attributes read_attributes(CkImage *image, const CkFunction *function)
{
    Attributes attributes = {0};
    CkBytes rest = section_bytes(image, ".nv.info.", function->name ? function->name : "");
    attributes.is_damaged = !ck_image_spend(image, rest.length);
    for (Record record; rest.length > 0 && !attributes.is_damaged;) {
        if ((attributes.is_damaged = !take_record(&rest, &record)))
            break;
        if (is_launch_setting(record.attribute)) {
            ck_sum_number(&attributes.launch_settings, record.attribute);
            ck_sum_bytes(&attributes.launch_settings, record.value);
        }
        const uint32_t first = ck_bytes_word_at(record.value, 0);
        if (record.attribute == ATTRIBUTE_MAX_THREADS ||
            record.attribute == ATTRIBUTE_REQUIRED_THREADS)
            attributes.most_threads =
                first * ck_bytes_word_at(record.value, 4) * ck_bytes_word_at(record.value, 8);
        else if (record.attribute == ATTRIBUTE_BARRIERS)
            attributes.barriers = (uint32_t)ck_bytes_number_at(record.value, 0, 1);
        else if (record.attribute == ATTRIBUTE_CUDA_VERSION)
            attributes.cuda_version = first;
        else if (record.attribute == ATTRIBUTE_ANNOTATIONS)
            attributes.spilled_registers += count_spills(record.value, function->code);
    }
    return attributes;
}

/* Without separate compilation, a kernel's section ends with copies of the functions it calls. */
static bool inner_functions_use_stack(const CkImage *image, const CkFunction *kernel)
{
    for (size_t at = 0; at < kernel->code.length; at += 16) {
        if (!ck_sass_stores_to_stack(kernel->code, at))
            continue;
        const CkElfSymbol *home =
            ck_image_symbol_around(image, (CkPlace){kernel->place.section, at});
        if (!home || home->offset != kernel->place.offset)
            return true;
    }
    return false;
}

/* ptxas annotates spills, but not the registers that a called function saves for its caller, which
 * it counts as spills too. */
static void read_spills(CkImage *image, const GPtrArray *functions, uint32_t cuda_version,
                        CkKernel *kernel)
{
    const bool is_known = ck_sass_sm_number(image->elf) >= CK_SASS_FIRST_KNOWN_SM;
    const bool has_stack = kernel->figures[CK_KERNEL_SCRATCH_BYTES] > 0 || kernel->dynamic_stack;
    for (guint i = 0; i < functions->len; i++) {
        const CkFunction *function = functions->pdata[i];
        kernel->figures[CK_KERNEL_VGPR_SPILLS] +=
            read_attributes(image, function).spilled_registers;
        kernel->may_spill |= function->calls_unknown;
        if (!is_known)
            kernel->may_spill |= has_stack;
        else if (function->may_use_stack)
            kernel->may_spill |= i > 0 || cuda_version < FIRST_ANNOTATING_VERSION ||
                                 inner_functions_use_stack(image, function);
    }
}

static uint32_t static_shared_bytes(const CkImage *image, const char *kernel)
{
    const CkElfSection *section = ck_image_section_named(image, ".nv.shared.", kernel);
    const uint32_t bytes = section ? (uint32_t)MIN(section->size, UINT32_MAX) : 0;
    const bool counts_reserved = ck_elf_header(image->elf).is_linked &&
                                 ck_sass_sm_number(image->elf) >= FIRST_SM_COUNTING_RESERVED_SHARED;
    return counts_reserved && bytes >= CK_NVIDIA_RESERVED_SHARED ? bytes - CK_NVIDIA_RESERVED_SHARED
                                                                 : bytes;
}

static bool read_kernel(CkImage *image, Usage usage, CkKernel *kernel)
{
    g_autoptr(GPtrArray) functions = ck_image_functions_of(image, kernel->symbol);
    if (!functions)
        return false;
    const Attributes attributes = read_attributes(image, functions->pdata[0]);
    ck_image_hash(image, functions, attributes.launch_settings, kernel);

    uint32_t *figures = kernel->figures;
    kernel->dynamic_stack = usage.stack == UNKNOWN_STACK;
    figures[CK_KERNEL_VGPRS] = usage.registers;
    figures[CK_KERNEL_SCRATCH_BYTES] = MAX(usage.frame, kernel->dynamic_stack ? 0 : usage.stack);
    figures[CK_KERNEL_LDS_BYTES] = static_shared_bytes(image, kernel->symbol);
    figures[CK_KERNEL_WAVEFRONT_SIZE] = WARP_SIZE;
    figures[CK_KERNEL_WORKGROUP_SIZE] =
        MIN(attributes.most_threads ? attributes.most_threads : CK_NVIDIA_MAX_BLOCK,
            ck_nvidia_largest_block(usage.registers));
    kernel->occupancy =
        ck_nvidia_occupancy(kernel, ck_sass_sm_number(image->elf), attributes.barriers);
    read_spills(image, functions, attributes.cuda_version, kernel);
    return !attributes.is_damaged;
}

static const char *intern_target(const CkImage *image)
{
    const CkElfHeader header = ck_elf_header(image->elf);
    bool is_specific = header.abi_version <= OLD_ABI && header.flags & OLD_FLAG_THIS_GPU_ONLY;
    CkBytes rest = section_bytes(image, ".nv.compat", "");
    for (Record record; take_record(&rest, &record);)
        if (record.attribute == ATTRIBUTE_THIS_GPU_ONLY)
            is_specific = ck_bytes_number_at(record.value, 0, 1) != 0;
    g_autofree char *target =
        g_strdup_printf("sm_%u%s", ck_sass_sm_number(image->elf), is_specific ? "a" : "");
    return g_intern_string(target);
}

bool ck_cubin_read(const CkElf *elf, const char *target, GPtrArray *kernels, GError **error)
{
    g_autoptr(CkImage) image = ck_sass_image_new(elf);
    g_autofree Usage *usages = g_new0(Usage, image->symbols->len + 1);
    target =
        target && g_str_has_prefix(target, "sm_") ? g_intern_string(target) : intern_target(image);
    bool intact = image->symbols->len > 0 && read_usages(image, usages);
    for (guint i = 0; intact && i < image->symbols->len; i++) {
        const CkElfSymbol *symbol = &g_array_index(image->symbols, CkElfSymbol, i);
        if (!symbol->is_function || !symbol->section || !(symbol->other & SYMBOL_IS_KERNEL))
            continue;
        CkKernel *kernel = ck_kernels_add(kernels);
        kernel->symbol = g_strdup(symbol->name);
        kernel->target = target;
        intact = read_kernel(image, usages[i], kernel);
    }
    return ck_image_check_effort(image, error) &&
           (intact ||
            ck_fail(error, CK_ERROR_FORMAT, "the cubin's records of kernels are damaged"));
}
