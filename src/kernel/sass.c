#include "kernel/sass.h"

#include "kernel/hash.h"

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
    OPCODE_MOV_NUMBER = 0x802,
    OPCODE_ULDC = 0xab9,
    OPCODE_ULDC_INDEXED = 0xabb,
    OPCODE_LDC = 0xb82,
    ZERO_REGISTER = 0xff,
    MOST_INSTRUCTIONS_BEFORE_LOAD = 64,

    BANK_SHIFT = 54,
    BANK_MASK = 0x1f,
    BANK_OF_DRIVER = 0,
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

/* Of a load or store. */
static unsigned bytes_moved(CkBytes code, uint64_t offset)
{
    static const unsigned widths[] = {1, 1, 2, 2, 4, 8, 16, 4};
    return widths[ck_bytes_word_at(code, offset + 8) >> 9 & 7];
}

unsigned ck_sass_registers_stored(CkBytes code, uint64_t offset)
{
    const uint32_t operation = ck_bytes_word_at(code, offset) & OPERATION_MASK;
    if (operation != OPERATION_STL && operation != OPERATION_STS)
        return 0;
    return MAX(bytes_moved(code, offset) / 4, 1);
}

/* An operand in constant memory. */
typedef struct {
    unsigned bank;
    uint64_t offset;
    uint64_t field; /* the instruction's bits that hold the offset */
    bool is_load;
    bool is_indexed; /* a register is added to the offset */
} Constant;

static unsigned destination_of(uint64_t instruction)
{
    return instruction >> 16 & 0xff;
}

static unsigned index_of(uint64_t instruction)
{
    return instruction >> 24 & 0xff;
}

static bool find_constant(uint64_t instruction, Constant *constant)
{
    const unsigned opcode = instruction & OPCODE_MASK;
    const unsigned form = opcode >> FORM_SHIFT;
    if (form != FORM_CONSTANT_LAST && form != FORM_CONSTANT_SECOND)
        return false;
    const unsigned shift = opcode == OPCODE_LDCU ? 37 : 38;
    const uint64_t field = ((UINT64_C(1) << BANK_SHIFT) - 1) >> shift << shift;
    const bool has_index = opcode == OPCODE_LDC || opcode == OPCODE_LDCU;
    *constant = (Constant){
        .bank = instruction >> BANK_SHIFT & BANK_MASK,
        .offset = (instruction & field) >> shift,
        .field = field,
        .is_load = has_index || opcode == OPCODE_ULDC || opcode == OPCODE_ULDC_INDEXED,
        .is_indexed =
            opcode == OPCODE_ULDC_INDEXED || (has_index && index_of(instruction) != ZERO_REGISTER),
    };
    return true;
}

/* All the kernels of a cubin share the banks of variables and of addresses, so an offset in them
 * depends on the neighbours. */
typedef struct {
    CkImage *image;
    CkFunction *function;
    CkSum *sum;
    guint variables; /* the banks' sections */
    guint addresses;
    bool reads_any_variable;
    bool reads_any_address;
    bool holds_known_slot[ZERO_REGISTER + 1];
} Reader;

/* Where the driver's bank has the address of the bank of variables. */
static uint64_t offset_of_variables_address(const CkElf *elf)
{
    const unsigned sm = ck_sass_sm_number(elf);
    return sm >= 100 ? 0x120 : sm >= 90 ? 0xd0 : 0x50;
}

static bool read_variable(Reader *reader, uint64_t at, Constant constant, CkReference *reference)
{
    const CkPlace place = {reader->variables, constant.offset};
    reader->reads_any_variable |= constant.is_indexed;
    /* One load may fetch several small variables. */
    if (constant.is_load && !constant.is_indexed)
        ck_image_describe_initialised(reader->image, reader->function,
                                      (CkPlace){place.section, place.offset + 1},
                                      bytes_moved(reader->function->code, at) - 1, reader->sum);
    if (!ck_image_symbol_around(reader->image, place))
        return false;
    *reference = ck_image_describe(reader->image, reader->function, place, reader->sum);
    return true;
}

static bool read_slot(Reader *reader, uint64_t offset, CkReference *reference)
{
    const uint64_t within = offset % ADDRESS_BYTES;
    const CkPlace slot = {reader->addresses, offset - within};
    *reference =
        (CkReference){.name = ck_image_relocated_name(reader->image, slot), .within = within};
    if (!reference->name)
        return false;
    ck_image_describe_relocations(reader->image, reader->function, slot, ADDRESS_BYTES,
                                  reader->sum);
    ck_sum_number(reader->sum, within);
    return true;
}

/* To call printf, ptxas moves the offset of its address to a register, and then loads from that. */
static bool is_slot_for_load(CkBytes code, uint64_t move)
{
    const unsigned index = destination_of(ck_bytes_word_at(code, move));
    for (size_t i = 1; i <= MOST_INSTRUCTIONS_BEFORE_LOAD; i++) {
        const uint64_t next = ck_bytes_number_at(code, move + i * INSTRUCTION_BYTES, 8);
        Constant constant;
        if ((next & OPCODE_MASK) == OPCODE_LDC && index_of(next) == index)
            return find_constant(next, &constant) && constant.bank == BANK_OF_ADDRESSES &&
                   constant.offset == 0;
        if (destination_of(next) == index && (next & OPCODE_MASK) == OPCODE_MOV_NUMBER)
            return false;
    }
    return false;
}

/* Gives the bits of the instruction that say where something is, having described that; or 0. */
static uint64_t read_operand(Reader *reader, uint64_t at, uint64_t instruction,
                             CkReference *reference)
{
    if ((instruction & OPCODE_MASK) == OPCODE_MOV_NUMBER) {
        const bool is_slot = reader->addresses && is_slot_for_load(reader->function->code, at) &&
                             read_slot(reader, instruction >> 32, reference);
        reader->holds_known_slot[destination_of(instruction)] = is_slot;
        return is_slot ? (uint64_t)UINT32_MAX << 32 : 0;
    }
    Constant constant;
    if (!find_constant(instruction, &constant))
        return 0;
    bool is_known = false;
    if (constant.bank == BANK_OF_DRIVER)
        reader->reads_any_variable |=
            constant.offset == offset_of_variables_address(reader->image->elf);
    else if (constant.bank == BANK_OF_VARIABLES)
        is_known = read_variable(reader, at, constant, reference);
    else if (constant.bank == BANK_OF_ADDRESSES && constant.is_indexed)
        reader->reads_any_address |= !reader->holds_known_slot[index_of(instruction)];
    else if (constant.bank == BANK_OF_ADDRESSES)
        is_known = read_slot(reader, constant.offset, reference);
    return is_known ? constant.field : 0;
}

static void read_instructions(CkImage *image, CkFunction *function, CkSum *sum)
{
    const CkBytes code = function->code;
    const bool is_known = ck_sass_sm_number(image->elf) >= CK_SASS_FIRST_KNOWN_SM;
    /* Until the code is linked, its offsets are blank, and relocations name the variables. */
    const bool is_linked = ck_elf_header(image->elf).is_linked;
    Reader reader = {image,
                     function,
                     sum,
                     is_linked ? ck_image_section_index(image, ".nv.constant3") : 0,
                     ck_image_section_index(image, ".nv.constant4"),
                     .reads_any_variable = !is_known,
                     .reads_any_address = !is_known};
    function->may_use_stack = !is_known;
    size_t done = 0;
    for (size_t at = 0; is_known && at + INSTRUCTION_BYTES <= code.length;
         at += INSTRUCTION_BYTES) {
        uint64_t low_half;
        memcpy(&low_half, code.data + at, sizeof low_half);
        low_half = GUINT64_FROM_LE(low_half);
        function->may_use_stack |= (low_half & OPERATION_MASK) == OPERATION_STL;
        CkReference reference;
        const uint64_t field = read_operand(&reader, at, low_half, &reference);
        if (!field)
            continue;
        reference.offset = at;
        g_array_append_val(function->references, reference);
        ck_sum_number(sum, low_half & ~field);
        ck_sum_bytes(sum, (CkBytes){code.data + done, at - done});
        done = at + sizeof low_half;
    }
    ck_sum_bytes(sum, (CkBytes){code.data + done, code.length - done});
    if (reader.reads_any_variable && reader.variables)
        ck_image_describe_initialised(image, function, (CkPlace){reader.variables}, UINT64_MAX,
                                      sum);
    if (reader.reads_any_address && reader.addresses)
        ck_image_describe_relocations(image, function, (CkPlace){reader.addresses}, UINT64_MAX,
                                      sum);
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
        else if (!call->callee || !ck_is_system_function(call->callee->name))
            function->calls_unknown = true;
        if (!call->callee)
            ck_function_may_reach(function, CK_REACH_ANY_FUNCTION);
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
