#include "kernel/amd_code.h"

#include "kernel/amd_target.h"
#include "kernel/extent.h"
#include "kernel/hash.h"

#define WORD ((size_t)4)

/* Instructions, with their registers left 0. */
#define S_NOP 0xbf800000u
#define S_CODE_END 0xbf9f0000u
#define SOP1 0xbe800000u
#define SOP1_MASK 0xff80ff00u
#define S_ADD_U32 0x80000000u
#define S_ADDC_U32 0x82000000u
#define S_ADD_NC_U64 0xa9800000u
#define SCALAR 0x80000000u
#define SCALAR_MASK 0xc07e0000u /* with the pair that holds the destination */
#define SOPP 0xbf800000u
#define SOPP_MASK 0xff800000u
#define SMEM_BEFORE_GFX10 0xc0000000u
#define SMEM 0xf4000000u
#define SMEM_MASK 0xfc000000u
#define SMEM_HAS_NUMBER 0x20000u /* before gfx10, for its offset */
#define SMEM_HAS_REGISTER 0x4000u
#define V_READFIRSTLANE 0x7e000400u
#define V_READFIRSTLANE_MASK 0xfffdfe00u /* with the pair that holds the destination */
#define V_ACCVGPR_WRITE 0xd3d90000u

enum {
    OPERAND_ZERO = 0x80,
    OPERAND_MINUS_ONE = 0xc1,
    OPERAND_LONG_LITERAL = 0xfe,
    OPERAND_LITERAL = 0xff,
    /* Waits and a sign extension may stand between the parts of an address. */
    MOST_WORDS_BETWEEN = 4,
    MOST_WORDS_BEFORE_USE = 16,
    MOST_BYTES_BEFORE_TABLE = 4096,
};

typedef struct {
    uint32_t get_pc; /* s_setpc and s_swappc have the next two numbers */
    uint32_t branch;
    uint32_t scalar_load;
    unsigned load_width_shift; /* to the logarithm of the registers that it fills */
    uint32_t no_offset;        /* as the second word of a scalar load */
    /* Private memory is reached through buffer instructions, or through scratch ones: */
    uint32_t scratch_mask;
    uint32_t scratch;
} Encoding;

/* A GPU that is not known is taken for one of the newest. */
static Encoding encoding_of(const CkElf *elf)
{
    static const Encoding by_generation[] = {
        {SOP1 | 0x1c00, SOPP | 0x020000, SMEM_BEFORE_GFX10, 18, 0, 0xfc00c000, 0xdc004000},
        {SOP1 | 0x1f00, SOPP | 0x020000, SMEM, 18, 0xfa000000, 0xfc00c000, 0xdc004000},
        {SOP1 | 0x4700, SOPP | 0x200000, SMEM, 18, 0xf8000000, 0xfc030000, 0xdc010000},
        {SOP1 | 0x4700, SOPP | 0x200000, SMEM, 13, 0xf8000000, 0xff000000, 0xed000000},
    };
    const char *number = ck_amd_processor(ck_elf_header(elf)) + strlen("gfx");
    if (g_ascii_isdigit(number[0]) && number[0] != '1')
        return by_generation[0];
    return by_generation[number[1] == '0' ? 1 : number[1] == '1' ? 2 : 3];
}

static bool is_jump(uint32_t word, Encoding encoding)
{
    return (word & SOP1_MASK) == encoding.get_pc + 0x100;
}

static bool is_call(uint32_t word, Encoding encoding)
{
    return (word & SOP1_MASK) == encoding.get_pc + 0x200;
}

/* An address is the program counter, with literals added to it. */
typedef struct {
    CkPlace addition;   /* the first that adds a literal */
    uint64_t end;       /* of the last */
    uint64_t high_half; /* where a second instruction adds that, or 0 */
    CkPlace target;     /* nowhere if it is in no section, or is named for the linker */
    bool is_certain;    /* to lie in what the source names */
} Address;

static uint32_t word_at(const uint8_t *data)
{
    uint32_t word;
    memcpy(&word, data, sizeof word);
    return GUINT32_FROM_LE(word);
}

/* The offset of the next `operation` that adds a constant to `pair`, or 0. */
static uint64_t find_addition(CkBytes code, uint64_t from, uint32_t operation, uint32_t pair)
{
    for (uint64_t at = from; at <= from + MOST_WORDS_BETWEEN * WORD; at += WORD)
        if ((ck_bytes_word_at(code, at) & 0xffff00ff) == (operation | pair << 16 | pair))
            return at;
    return 0;
}

static unsigned operand_at(CkBytes code, uint64_t offset)
{
    return ck_bytes_word_at(code, offset) >> 8 & 0xff;
}

static bool read_halves(CkBytes code, uint64_t from, uint32_t pair, Address *address)
{
    const uint64_t low = find_addition(code, from, S_ADD_U32, pair);
    const uint64_t high = low ? find_addition(code, low + 2 * WORD, S_ADDC_U32, pair + 1) : 0;
    if (!high || operand_at(code, low) != OPERAND_LITERAL)
        return false;
    const unsigned operand = operand_at(code, high);
    address->addition.offset = low;
    address->high_half = high;
    address->end = high + (operand == OPERAND_LITERAL ? 2 : 1) * WORD;
    return operand == OPERAND_LITERAL || operand == OPERAND_ZERO || operand == OPERAND_MINUS_ONE;
}

static bool read_whole(CkBytes code, uint64_t from, uint32_t pair, Address *address)
{
    const uint64_t at = find_addition(code, from, S_ADD_NC_U64, pair);
    const unsigned operand = at ? operand_at(code, at) : 0;
    address->addition.offset = at;
    address->high_half = 0;
    address->end = at + (operand == OPERAND_LONG_LITERAL ? 3 : 2) * WORD;
    return operand == OPERAND_LITERAL || operand == OPERAND_LONG_LITERAL;
}

static bool loads_without_offset(CkBytes code, uint64_t at, uint32_t pair, Encoding encoding)
{
    const uint32_t word = ck_bytes_word_at(code, at);
    if ((word & SMEM_MASK) != encoding.scalar_load || (word & 0x3f) != pair / 2)
        return false;
    return ck_bytes_word_at(code, at + WORD) == encoding.no_offset &&
           (encoding.scalar_load == SMEM ||
            (word & (SMEM_HAS_NUMBER | SMEM_HAS_REGISTER)) == SMEM_HAS_NUMBER);
}

static bool may_overwrite(uint32_t word, uint32_t pair, Encoding encoding)
{
    if ((word & SMEM_MASK) == encoding.scalar_load)
        return pair - (word >> 6 & 0x7e) < 1u << (word >> encoding.load_width_shift & 7);
    if ((word & SOPP_MASK) == SOPP)
        return (word & 0xffff0000) == encoding.branch;
    return (word & SCALAR_MASK) == (SCALAR | pair << 16) ||
           (word & V_READFIRSTLANE_MASK) == (V_READFIRSTLANE | pair << 17);
}

/* Whether the code loads from the address in `pair`, or goes there, with nothing added. */
static bool is_used_as_it_is(CkBytes code, uint64_t from, uint32_t pair, Encoding encoding)
{
    for (uint64_t at = from; at < from + MOST_WORDS_BEFORE_USE * WORD; at += WORD) {
        const uint32_t word = ck_bytes_word_at(code, at);
        if (is_jump(word, encoding) || is_call(word, encoding))
            return (word & 0xff) == pair;
        if (loads_without_offset(code, at, pair, encoding))
            return true;
        if (may_overwrite(word, pair, encoding))
            return false;
    }
    return false;
}

static CkPlace find_target(const CkImage *image, CkPlace literal, uint64_t counter)
{
    const CkElfSection *section = ck_image_section(image, literal.section);
    const uint64_t offset =
        counter + (uint64_t)(int32_t)ck_bytes_word_at(section->bytes, literal.offset);
    if (offset < section->size)
        return (CkPlace){literal.section, offset};
    const guint home = ck_elf_section_at(image->elf, section->address + offset);
    return (CkPlace){home, section->address + offset - ck_image_section(image, home)->address};
}

/* Before linking, what is private to the file is given by its section and an offset. */
static void aim(const CkImage *image, Address *address, uint64_t counter)
{
    const CkPlace literal = {address->addition.section, address->addition.offset + WORD};
    const CkElfRelocation *relocation = ck_image_relocation_at(image, literal);
    if (!relocation) {
        address->target = find_target(image, literal, counter);
        return;
    }
    const CkElfSymbol *symbol = &relocation->symbol;
    if (symbol->section && symbol->size == 0)
        address->target = (CkPlace){symbol->section, symbol->offset + counter - literal.offset +
                                                         (uint64_t)relocation->addend};
    else
        address->is_certain = true;
}

static void find_addresses(CkImage *image, guint section, Encoding encoding)
{
    const CkBytes code = ck_image_section(image, section)->bytes;
    for (uint64_t at = 0; at + WORD <= code.length; at += WORD) {
        const uint32_t word = word_at(code.data + at);
        if ((word & SOP1_MASK) != encoding.get_pc)
            continue;
        const uint32_t pair = word >> 16 & 0x7f;
        Address address = {.addition.section = section};
        if (!read_halves(code, at + WORD, pair, &address) &&
            !read_whole(code, at + WORD, pair, &address))
            continue;
        address.is_certain = is_used_as_it_is(code, address.end, pair, encoding);
        aim(image, &address, at + WORD);
        g_array_append_val(image->links, address);
        g_array_append_val(image->starts, address.target);
        at = address.end - WORD;
    }
}

static uint64_t without_padding(CkBytes code, uint64_t start, uint64_t end)
{
    while (end >= start + WORD) {
        const uint32_t last = ck_bytes_word_at(code, end - WORD);
        if (last != S_NOP && last != S_CODE_END && last != 0)
            break;
        end -= WORD;
    }
    return end;
}

static bool is_kernel(const CkImage *image, const CkElfSymbol *symbol)
{
    g_autofree char *descriptor = g_strconcat(symbol->name, CK_DESCRIPTOR_SUFFIX, NULL);
    return ck_image_symbol(image, descriptor) != NULL;
}

/* A hand-written kernel seldom states its size. It runs up to the next function. */
static void size_kernels(CkImage *image)
{
    g_autoptr(GPtrArray) unsized = g_ptr_array_new();
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(CkPlace));
    for (guint i = 0; i < image->symbols->len; i++) {
        CkElfSymbol *symbol = &g_array_index(image->symbols, CkElfSymbol, i);
        const CkPlace start = {symbol->section, symbol->offset};
        if (!ck_image_section(image, symbol->section)->is_code)
            continue;
        if (symbol->size == 0 && is_kernel(image, symbol))
            g_ptr_array_add(unsized, symbol);
        else if (symbol->size == 0 || !symbol->is_function)
            continue;
        g_array_append_val(starts, start);
    }
    g_array_sort(starts, ck_place_compare);
    for (guint i = 0; i < unsized->len; i++) {
        CkElfSymbol *kernel = unsized->pdata[i];
        const CkBytes code = ck_image_section(image, kernel->section)->bytes;
        const guint index =
            ck_places_search(starts, (CkPlace){kernel->section, kernel->offset + 1});
        const CkPlace *next = index < starts->len ? &g_array_index(starts, CkPlace, index) : NULL;
        const uint64_t end =
            next && next->section == kernel->section ? MIN(next->offset, code.length) : code.length;
        if (kernel->offset < end && ck_image_spend(image, end - kernel->offset))
            kernel->size = without_padding(code, kernel->offset, end) - kernel->offset;
        kernel->is_function = true;
    }
}

/* Any word counts, though it may be a literal: these only ever make ck less sure. */
static void look_over_words(CkFunction *function, Encoding encoding, bool *calls)
{
    static const uint32_t buffer_mask = 0xfc000000;
    static const uint32_t buffer = 0xe0000000;
    guint addresses = 0;
    for (size_t at = 0; at + WORD <= function->code.length; at += WORD) {
        const uint32_t word = word_at(function->code.data + at);
        addresses += (word & SOP1_MASK) == encoding.get_pc;
        *calls |= is_call(word, encoding);
        function->may_write_agprs |= word >> 16 == V_ACCVGPR_WRITE >> 16;
        function->may_use_stack |=
            (word & buffer_mask) == buffer || (word & encoding.scratch_mask) == encoding.scratch;
    }
    /* Code that is written by hand may work out an address in any way. */
    if (addresses > function->references->len)
        ck_function_may_reach(function, CK_REACH_ANY_DATA);
}

static const CkElfSymbol *variable_around(const CkImage *image, CkPlace place)
{
    const CkElfSymbol *symbol = ck_image_symbol_around(image, place);
    return symbol && symbol->is_data && !g_str_has_suffix(symbol->name, CK_DESCRIPTOR_SUFFIX)
               ? symbol
               : NULL;
}

/* It may be for a member or a row, as well as for next_table[i - 1]. */
static bool is_amid_variable(const CkImage *image, const Address *address)
{
    const CkElfSymbol *variable = variable_around(image, address->target);
    return !address->is_certain && variable && variable->offset != address->target.offset;
}

/* For table[i - 100], the compiler takes an address far from the table. One in a variable, or at
 * the start of something, is taken to mean that, or else data that has no other reader. */
static CkReach reach_of(CkImage *image, const Address *address)
{
    if (address->is_certain && !ck_extent_is_guessed(image, address->target))
        return CK_REACH_KNOWN;
    if (variable_around(image, address->target))
        return CK_REACH_STRAY_DATA;
    const CkBytes bytes = ck_image_section(image, address->target.section)->bytes;
    const bool is_padding = ck_bytes_word_at(bytes, address->target.offset) == S_NOP ||
                            ck_bytes_word_at(bytes, address->target.offset) == S_CODE_END;
    return !is_padding && ck_extent_starts_at(image, address->target) ? CK_REACH_STRAY_DATA
                                                                      : CK_REACH_ANY_DATA;
}

/* Feeds `sum` the instructions of an address, less the literals, and then what it points to. */
static void read_address(CkImage *image, CkFunction *function, const Address *address, CkSum *sum)
{
    const CkBytes section = ck_image_section(image, function->place.section)->bytes;
    const uint64_t first = address->addition.offset;
    ck_sum_number(sum, ck_bytes_word_at(section, first));
    for (uint64_t at = first + 2 * WORD; at < address->high_half; at += WORD)
        ck_sum_number(sum, ck_bytes_word_at(section, at));

    CkReference reference = {.within = address->target.offset - function->place.offset};
    if (!address->target.section) {
        const char *name =
            ck_image_relocated_name(image, (CkPlace){function->place.section, first + WORD});
        reference = (CkReference){.name = name ? name : "address"};
        ck_sum_number(sum, ck_bytes_word_at(section, first + WORD));
    } else if (address->target.section == function->place.section &&
               reference.within < function->code.length) {
        ck_sum_number(sum, reference.within);
    } else {
        reference = ck_image_describe(image, function, address->target, sum);
    }
    if (is_amid_variable(image, address))
        ck_image_describe_tables(image, function, address->target, MOST_BYTES_BEFORE_TABLE, sum);
    ck_function_may_reach(function, reach_of(image, address));
    reference.offset = first - function->place.offset;
    g_array_append_val(function->references, reference);
}

static void read_function(CkImage *image, CkFunction *function, CkSum *sum)
{
    const CkPlace start = function->place;
    if (!function->name)
        function->code.length = without_padding(function->code, 0, function->code.length);
    const CkBytes code = function->code;
    uint64_t done = 0;
    for (guint i = ck_places_search(image->links, start); i < image->links->len; i++) {
        const Address *address = &g_array_index(image->links, Address, i);
        if (address->addition.section != start.section || address->end - start.offset > code.length)
            break;
        ck_sum_bytes(sum,
                     (CkBytes){code.data + done, address->addition.offset - start.offset - done});
        read_address(image, function, address, sum);
        done = address->end - start.offset;
    }
    ck_sum_bytes(sum, (CkBytes){code.data + done, code.length - done});

    bool calls = false;
    look_over_words(function, encoding_of(image->elf), &calls);
    function->calls_unknown = calls && function->callees->len == 0;
}

/* A variable that is used from the middle has a reader too. */
static void add_used_variables(CkImage *image)
{
    for (guint i = 0; i < image->links->len; i++) {
        const Address *address = &g_array_index(image->links, Address, i);
        const CkElfSymbol *around = variable_around(image, address->target);
        if (around)
            g_array_append_vals(image->starts, &(CkPlace){around->section, around->offset}, 1);
    }
    g_array_sort(image->starts, ck_place_compare);
}

CkImage *ck_amd_image_new(const CkElf *elf)
{
    CkImage *image = ck_image_new(elf, read_function);
    image->links = g_array_new(false, false, sizeof(Address));
    size_kernels(image);
    for (guint i = 1; i < ck_elf_sections(elf)->len; i++) {
        const CkElfSection *section = ck_image_section(image, i);
        if (section->is_code && ck_image_spend(image, section->bytes.length))
            find_addresses(image, i, encoding_of(elf));
    }
    ck_image_sort(image);
    add_used_variables(image);
    return image;
}
