#include "kernel/amd_code.h"

#include "kernel/amd_target.h"

#define WORD ((size_t)4)

/* Instructions, with their registers left 0. */
#define S_NOP 0xbf800000u
#define S_CODE_END 0xbf9f0000u
#define SOP1 0xbe800000u
#define SOP1_MASK 0xff80ff00u
#define S_ADD_U32 0x80000000u
#define S_ADDC_U32 0x82000000u
#define S_ADD_NC_U64 0xa9800000u
#define SOP2 0x80000000u
#define SOP2_MASK 0xc07f0000u /* with the destination */
#define SMEM_BEFORE_GFX10 0xc0000000u
#define SMEM 0xf4000000u
#define SMEM_MASK 0xfc00003fu /* with the base */
#define V_ACCVGPR_WRITE 0xd3d90000u

enum {
    OPERAND_ZERO = 0x80,
    OPERAND_MINUS_ONE = 0xc1,
    OPERAND_LONG_LITERAL = 0xfe,
    OPERAND_LITERAL = 0xff,
    /* Waits and a sign extension may stand between the parts of an address. */
    MOST_WORDS_BETWEEN = 4,
    MOST_WORDS_BEFORE_LOAD = 16,
    /* How far before an array its address is looked for, in bytes. */
    MOST_NEGATIVE_OFFSET = 256,
};

typedef struct {
    uint32_t get_pc;
    uint32_t swap_pc;
    uint32_t scalar_load;
    /* Private memory is reached through buffer instructions, or through scratch ones: */
    uint32_t scratch_mask;
    uint32_t scratch;
} Encoding;

/* A GPU that is not known is taken for one of the newest. */
static Encoding encoding_of(const CkElf *elf)
{
    const char *number = ck_amd_processor(ck_elf_header(elf)) + strlen("gfx");
    if (g_ascii_isdigit(number[0]) && number[0] != '1')
        return (Encoding){SOP1 | 0x1c00, SOP1 | 0x1e00, SMEM_BEFORE_GFX10, 0xfc00c000, 0xdc004000};
    if (number[1] == '0')
        return (Encoding){SOP1 | 0x1f00, SOP1 | 0x2100, SMEM, 0xfc00c000, 0xdc004000};
    if (number[1] == '1')
        return (Encoding){SOP1 | 0x4700, SOP1 | 0x4900, SMEM, 0xfc030000, 0xdc010000};
    return (Encoding){SOP1 | 0x4700, SOP1 | 0x4900, SMEM, 0xff000000, 0xed000000};
}

/* An address is the program counter, with literals added to it. */
typedef struct {
    CkPlace addition;   /* the first that adds a literal */
    uint64_t end;       /* of the last */
    uint64_t high_half; /* where a second instruction adds that, or 0 */
    CkPlace target;     /* nowhere if the linker has yet to fill it in */
    uint64_t value;     /* 0 in that case */
    bool is_only_loaded;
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

/* Whether a scalar load takes the address in `pair` as it is. */
static bool is_loaded_from(CkBytes code, uint64_t from, uint32_t pair, Encoding encoding)
{
    for (uint64_t at = from; at < from + MOST_WORDS_BEFORE_LOAD * WORD; at += WORD) {
        const uint32_t word = ck_bytes_word_at(code, at);
        if ((word & SOP2_MASK) == (SOP2 | pair << 16))
            return false;
        if ((word & SMEM_MASK) == (encoding.scalar_load | pair / 2))
            return true;
    }
    return false;
}

static CkPlace find_target(const CkImage *image, Address *address, uint64_t counter)
{
    const CkPlace literal = {address->addition.section, address->addition.offset + WORD};
    const CkElfSection *section = ck_image_section(image, literal.section);
    const uint64_t offset =
        counter + (uint64_t)(int32_t)ck_bytes_word_at(section->bytes, literal.offset);
    if (ck_image_relocated_name(image, literal))
        return (CkPlace){0};
    address->value = section->address + offset;
    if (offset < section->size)
        return (CkPlace){literal.section, offset};
    const guint home = ck_elf_section_at(image->elf, section->address + offset);
    return (CkPlace){home, section->address + offset - ck_image_section(image, home)->address};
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
        address.target = find_target(image, &address, at + WORD);
        address.is_only_loaded = is_loaded_from(code, address.end, pair, encoding);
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
static void look_for_calls_and_stack(CkFunction *function, Encoding encoding, bool *calls)
{
    static const uint32_t buffer_mask = 0xfc000000;
    static const uint32_t buffer = 0xe0000000;
    for (size_t at = 0; at + WORD <= function->code.length; at += WORD) {
        const uint32_t word = word_at(function->code.data + at);
        *calls |= (word & SOP1_MASK) == encoding.swap_pc;
        function->may_write_agprs |= word >> 16 == V_ACCVGPR_WRITE >> 16;
        function->may_use_stack |=
            (word & buffer_mask) == buffer || (word & encoding.scratch_mask) == encoding.scratch;
    }
}

/* For table[i - 1], the compiler takes an address before the table: in another variable, or in
 * padding. */
static bool may_precede_array(const CkImage *image, const Address *address)
{
    const CkElfSection *section = ck_image_section(image, address->target.section);
    if (!address->value || address->is_only_loaded || section->is_code)
        return false;
    const CkElfSymbol *around = ck_image_symbol_around(image, address->target);
    return around ? around->offset != address->target.offset
                  : ck_bytes_number_at(section->bytes, address->target.offset, 1) == 0;
}

static void describe_following(CkImage *image, CkFunction *function, uint64_t address, CkSum *sum)
{
    const uint64_t end = address + 1 + MOST_NEGATIVE_OFFSET;
    const guint count = ck_elf_sections(image->elf)->len;
    const guint callees = function->callees->len;
    if (!ck_image_spend(image, count))
        return;
    for (guint i = 1; i < count; i++) {
        const CkElfSection *section = ck_image_section(image, i);
        const uint64_t start = MAX(address + 1, section->address);
        if (section->is_loaded && !section->is_code && start < end)
            ck_image_describe_initialised(image, function, (CkPlace){i, start - section->address},
                                          end - start, sum);
    }
    /* A table of functions that merely stands near is no reason to list them. */
    g_ptr_array_set_size(function->callees, (gint)callees);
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
    if (may_precede_array(image, address))
        describe_following(image, function, address->value, sum);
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
    look_for_calls_and_stack(function, encoding_of(image->elf), &calls);
    function->calls_unknown = calls && function->callees->len == 0;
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
    return image;
}
