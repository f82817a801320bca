#include "kernel/sass.h"

#define INSTRUCTION_BYTES ((size_t)16)

enum {
    ABI_OF_CUDA_13 = 8,

    OPCODE_MASK = 0xfff,
    OPERATION_MASK = 0x1ff, /* the rest of the opcode gives the kinds of operand */
    FORM_SHIFT = 9,
    FORM_CONSTANT_LAST = 3,
    FORM_CONSTANT_SECOND = 5,
    OPERATION_STL = 0x187,
    OPERATION_STS = 0x188,
    OPCODE_LDCU = 0x7ac,

    BANK_SHIFT = 54,
    BANK_MASK = 0x1f,
    BANK_OF_VARIABLES = 3, /* those that are __constant__ */
    BANK_OF_ADDRESSES = 4,
    ADDRESS_BYTES = 8,

    /* Each part of the call graph starts with a pair of 0 and one of these. */
    DIRECT_CALLS = -1,
    INDIRECT_CALLS = -3,
};

typedef struct {
    CkPlace caller;
    const CkElfSymbol *callee; /* NULL for a call through a pointer */
} Call;

unsigned ck_sass_sm_number(const CkElf *elf)
{
    const CkElfHeader header = ck_elf_header(elf);
    return header.flags >> (header.abi_version >= ABI_OF_CUDA_13 ? 8 : 0) & 0xff;
}

bool ck_sass_stores_to_stack(CkBytes code, uint64_t offset)
{
    return (ck_bytes_word_at(code, offset) & OPERATION_MASK) == OPERATION_STL;
}

unsigned ck_sass_registers_stored(CkBytes code, uint64_t offset)
{
    const uint32_t operation = ck_bytes_word_at(code, offset) & OPERATION_MASK;
    if (operation != OPERATION_STL && operation != OPERATION_STS)
        return 0;
    const unsigned width = ck_bytes_word_at(code, offset + 8) >> 9 & 7;
    return width == 6 ? 4 : width == 5 ? 2 : 1;
}

/* All the kernels of a cubin share these two banks, so an offset in them depends on the neighbours.
 * False when the instruction reads nothing known there. */
static bool read_constant(CkImage *image, CkFunction *function, uint64_t instruction,
                          CkReference *reference, CkSum *sum)
{
    const unsigned bank = instruction >> BANK_SHIFT & BANK_MASK;
    const uint64_t form = (instruction & OPCODE_MASK) >> FORM_SHIFT;
    if ((bank != BANK_OF_VARIABLES && bank != BANK_OF_ADDRESSES) ||
        (form != FORM_CONSTANT_LAST && form != FORM_CONSTANT_SECOND))
        return false;
    const unsigned shift = (instruction & OPCODE_MASK) == OPCODE_LDCU ? 37 : 38;
    const uint64_t field = ((UINT64_C(1) << BANK_SHIFT) - 1) >> shift << shift;
    const uint64_t offset = (instruction & field) >> shift;

    if (bank == BANK_OF_VARIABLES) {
        const CkPlace place = {ck_image_section_index(image, ".nv.constant3"), offset};
        if (!ck_image_symbol_around(image, place))
            return false;
        *reference = ck_image_describe(image, function, place, sum);
    } else {
        const uint64_t within = offset % ADDRESS_BYTES;
        const CkPlace slot = {ck_image_section_index(image, ".nv.constant4"), offset - within};
        *reference = (CkReference){.name = ck_image_relocated_name(image, slot), .within = within};
        if (!reference->name)
            return false;
        ck_image_describe_relocations(image, function, slot, ADDRESS_BYTES, sum);
        ck_sum_number(sum, within);
    }
    ck_sum_number(sum, instruction & ~field);
    return true;
}

static void read_instructions(CkImage *image, CkFunction *function, CkSum *sum)
{
    const CkBytes code = function->code;
    const bool is_known = ck_sass_sm_number(image->elf) >= CK_SASS_FIRST_KNOWN_SM;
    function->may_use_stack = !is_known;
    size_t done = 0;
    for (size_t at = 0; is_known && at + INSTRUCTION_BYTES <= code.length;
         at += INSTRUCTION_BYTES) {
        uint64_t low_half;
        memcpy(&low_half, code.data + at, sizeof low_half);
        low_half = GUINT64_FROM_LE(low_half);
        function->may_use_stack |= (low_half & OPERATION_MASK) == OPERATION_STL;
        CkReference reference;
        if (!read_constant(image, function, low_half, &reference, sum))
            continue;
        reference.offset = at;
        g_array_append_val(function->references, reference);
        ck_sum_bytes(sum, (CkBytes){code.data + done, at - done});
        done = at + sizeof low_half;
    }
    ck_sum_bytes(sum, (CkBytes){code.data + done, code.length - done});
}

/* The driver supplies these. */
static bool is_system_call(const char *name)
{
    static const char *const names[] = {"vprintf", "malloc", "free", "__assertfail", NULL};
    return g_strv_contains(names, name) || g_str_has_prefix(name, "__cuda_");
}

static void read_calls(CkImage *image, CkFunction *function)
{
    for (guint i = ck_places_search(image->links, function->place); i < image->links->len; i++) {
        const Call *call = &g_array_index(image->links, Call, i);
        if (ck_place_compare(&call->caller, &function->place) != 0)
            return;
        CkFunction *callee = call->callee ? ck_image_function(image, call->callee) : NULL;
        if (callee)
            g_ptr_array_add(function->callees, callee);
        else if (!call->callee || !is_system_call(call->callee->name))
            function->calls_unknown = true;
    }
}

static void read_function(CkImage *image, CkFunction *function, CkSum *sum)
{
    read_instructions(image, function, sum);
    read_calls(image, function);
    /* The compiler's own constants, such as the tables of a switch. */
    const CkElfSection *constants =
        function->name ? ck_image_section_named(image, ".nv.constant2.", function->name) : NULL;
    if (constants && ck_image_spend(image, constants->bytes.length))
        ck_sum_bytes(sum, constants->bytes);
}

static GArray *read_call_graph(const CkImage *image)
{
    GArray *calls = g_array_new(false, false, sizeof(Call));
    const CkElfSection *graph = ck_image_section_named(image, ".nv.callgraph", "");
    const CkElfSymbol *symbols = (const CkElfSymbol *)(const void *)image->symbols->data;
    int32_t part = 0;
    for (size_t at = 0; graph && at + 8 <= graph->bytes.length; at += 8) {
        const uint32_t caller = ck_bytes_word_at(graph->bytes, at);
        const uint32_t callee = ck_bytes_word_at(graph->bytes, at + 4);
        if (caller == 0)
            part = (int32_t)callee;
        if (caller == 0 || caller >= image->symbols->len ||
            (part != DIRECT_CALLS && part != INDIRECT_CALLS))
            continue;
        const bool is_known = part == DIRECT_CALLS && callee < image->symbols->len;
        const Call call = {{symbols[caller].section, symbols[caller].offset},
                           is_known ? &symbols[callee] : NULL};
        g_array_append_val(calls, call);
    }
    g_array_sort(calls, ck_place_compare);
    return calls;
}

CkImage *ck_sass_image_new(const CkElf *elf)
{
    CkImage *image = ck_image_new(elf, read_function);
    image->links = read_call_graph(image);
    /* NVIDIA gives variables that are not yet linked a type of its own. */
    for (guint i = 0; i < image->symbols->len; i++) {
        CkElfSymbol *symbol = &g_array_index(image->symbols, CkElfSymbol, i);
        symbol->is_data = !symbol->is_function;
    }
    ck_image_sort(image);
    return image;
}
