#include "kernel/image.h"

#include "names/demangle.h"
#include "names/kernel_name.h"

#include <inttypes.h>

#define EFFORT_ALLOWANCE ((int64_t)16 << 20)
#define TABLE_ALIGNMENT 16
#define TEXT_SAMPLE 16
#define NAMELESS_DATA "constant"
#define NAMELESS_FUNCTION "function"

typedef struct {
    CkPlace place;
    CkElfRelocation relocation;
} Relocation;

typedef struct {
    CkPlace place;
    const CkElfSymbol *symbol;
} Symbol;

typedef struct {
    CkPlace place;
    uint64_t size;
    CkSum sum;
    bool is_zero;
} Value;

int ck_place_compare(const void *left, const void *right)
{
    const CkPlace *a = left;
    const CkPlace *b = right;
    if (a->section != b->section)
        return a->section < b->section ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

guint ck_places_search(const GArray *items, CkPlace place)
{
    const size_t size = g_array_get_element_size((GArray *)items);
    guint low = 0;
    for (guint high = items->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        if (ck_place_compare(items->data + middle * size, &place) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Kernels' names run to kilobytes, and g_str_hash takes them a byte at a time. */
static guint hash_name(const void *name)
{
    CkSum sum = {0};
    ck_sum_bytes(&sum, (CkBytes){name, strlen(name)});
    return (guint)sum.value;
}

static guint hash_place(const void *data)
{
    const CkPlace *place = data;
    return place->section * 31 + (guint)(place->offset / 4);
}

static gboolean same_place(const void *left, const void *right)
{
    return ck_place_compare(left, right) == 0;
}

static void free_function(void *data)
{
    CkFunction *function = data;
    g_ptr_array_unref(function->callees);
    g_array_unref(function->references);
    g_free(function);
}

static GArray *read_relocations(const CkElf *elf)
{
    g_autoptr(GArray) unsorted = ck_elf_relocations(elf);
    GArray *relocations = g_array_sized_new(false, false, sizeof(Relocation), unsorted->len);
    for (guint i = 0; i < unsorted->len; i++) {
        const CkElfRelocation *next = &g_array_index(unsorted, CkElfRelocation, i);
        const Relocation relocation = {{next->section, next->offset}, *next};
        g_array_append_val(relocations, relocation);
    }
    g_array_sort(relocations, ck_place_compare);
    return relocations;
}

CkImage *ck_image_new(const CkElf *elf, CkFunctionReader read_function)
{
    CkImage *image = g_new(CkImage, 1);
    *image = (CkImage){
        .elf = elf,
        .symbols = ck_elf_symbols(elf),
        .starts = g_array_new(false, false, sizeof(CkPlace)),
        .read_function = read_function,
        .relocations = read_relocations(elf),
        .by_place = g_array_new(false, false, sizeof(Symbol)),
        .by_name = g_hash_table_new(hash_name, g_str_equal),
        .sections_by_name = g_hash_table_new(hash_name, g_str_equal),
        .functions = g_hash_table_new_full(hash_place, same_place, NULL, free_function),
        .values = g_hash_table_new_full(hash_place, same_place, g_free, NULL),
        .effort_left = EFFORT_ALLOWANCE + (int64_t)ck_elf_header(elf).length * CK_IMAGE_MAX_EFFORT,
    };
    for (guint i = 0; i < ck_elf_sections(elf)->len; i++) {
        const CkElfSection *section = ck_image_section(image, i);
        g_hash_table_insert(image->sections_by_name, (char *)section->name, (void *)section);
    }
    for (guint i = 0; i < image->symbols->len; i++) {
        CkElfSymbol *symbol = &g_array_index(image->symbols, CkElfSymbol, i);
        if (symbol->section && *symbol->name)
            g_hash_table_insert(image->by_name, (char *)symbol->name, symbol);
    }
    return image;
}

void ck_image_sort(CkImage *image)
{
    g_array_set_size(image->by_place, 0);
    for (guint i = 0; i < image->symbols->len; i++) {
        const CkElfSymbol *next = &g_array_index(image->symbols, CkElfSymbol, i);
        const Symbol symbol = {{next->section, next->offset}, next};
        if (next->section && next->size > 0 && (next->is_function || next->is_data))
            g_array_append_val(image->by_place, symbol);
    }
    g_array_sort(image->by_place, ck_place_compare);
    g_array_sort(image->starts, ck_place_compare);
}

void ck_image_free(CkImage *image)
{
    g_array_unref(image->symbols);
    g_array_unref(image->starts);
    g_clear_pointer(&image->links, g_array_unref);
    g_array_unref(image->relocations);
    g_array_unref(image->by_place);
    g_hash_table_unref(image->by_name);
    g_hash_table_unref(image->sections_by_name);
    g_hash_table_unref(image->functions);
    g_hash_table_unref(image->values);
    g_free(image);
}

bool ck_image_spend(CkImage *image, uint64_t bytes)
{
    image->effort_left -= (int64_t)bytes;
    return image->effort_left >= 0;
}

bool ck_image_check_effort(const CkImage *image, GError **error)
{
    return image->effort_left >= 0 ||
           ck_fail(error, CK_ERROR_LIMIT,
                   "its functions and data overlap beyond the limit of %d times its size",
                   CK_IMAGE_MAX_EFFORT);
}

const CkElfSection *ck_image_section(const CkImage *image, guint index)
{
    return &g_array_index(ck_elf_sections(image->elf), CkElfSection, index);
}

guint ck_image_section_index(const CkImage *image, const char *name)
{
    const CkElfSection *section = g_hash_table_lookup(image->sections_by_name, name);
    return section ? (guint)(section - ck_image_section(image, 0)) : 0;
}

const CkElfSection *ck_image_section_named(const CkImage *image, const char *prefix,
                                           const char *name)
{
    g_autofree char *whole = g_strconcat(prefix, name, NULL);
    return g_hash_table_lookup(image->sections_by_name, whole);
}

const CkElfSymbol *ck_image_symbol(const CkImage *image, const char *name)
{
    return g_hash_table_lookup(image->by_name, name);
}

static CkPlace after(CkPlace place)
{
    return (CkPlace){place.section, place.offset + 1};
}

const CkElfSymbol *ck_image_symbol_around(const CkImage *image, CkPlace place)
{
    const guint next = ck_places_search(image->by_place, after(place));
    const CkElfSymbol *symbol =
        next > 0 ? g_array_index(image->by_place, Symbol, next - 1).symbol : NULL;
    return symbol && symbol->section == place.section &&
                   place.offset - symbol->offset < symbol->size
               ? symbol
               : NULL;
}

static uint64_t next_start(const GArray *items, CkPlace place, uint64_t end)
{
    const guint index = ck_places_search(items, after(place));
    if (index == items->len)
        return end;
    CkPlace next;
    memcpy(&next, items->data + (size_t)index * g_array_get_element_size((GArray *)items),
           sizeof next);
    return next.section == place.section ? MIN(next.offset, end) : end;
}

static bool starts_text(CkBytes bytes, uint64_t offset)
{
    for (uint64_t at = offset; at < bytes.length && at - offset < TEXT_SAMPLE; at++)
        if (!g_ascii_isprint(bytes.data[at]) && !g_ascii_isspace(bytes.data[at]))
            return bytes.data[at] == 0 && at - offset > 1;
    return true;
}

/* Code refers to the inside of a table too, and to just before it. Only an aligned address, or one
 * of text, is taken for the start of something else. */
static uint64_t end_of_table(CkImage *image, CkPlace place, uint64_t end)
{
    const CkBytes bytes = ck_image_section(image, place.section)->bytes;
    place.offset += -place.offset % TABLE_ALIGNMENT;
    do
        place.offset = next_start(image->starts, place, end);
    while (place.offset < end && place.offset % TABLE_ALIGNMENT != 0 &&
           !starts_text(bytes, place.offset) && ck_image_spend(image, sizeof place));
    return place.offset;
}

/* What has no symbol runs up to the next thing that is known. */
static CkElfSymbol extent_at(CkImage *image, CkPlace place)
{
    const CkElfSymbol *symbol = ck_image_symbol_around(image, place);
    if (symbol)
        return *symbol;
    const CkElfSection *section = ck_image_section(image, place.section);
    const uint64_t limit = next_start(image->by_place, place, section->bytes.length);
    const bool is_table = !section->is_code && !starts_text(section->bytes, place.offset) &&
                          !ck_image_relocated_name(image, place);
    const uint64_t end =
        is_table ? end_of_table(image, place, limit) : next_start(image->starts, place, limit);
    return (CkElfSymbol){.section = place.section,
                         .offset = place.offset,
                         .size = end > place.offset ? end - place.offset : 0,
                         .is_function = section->is_code};
}

/* Empty when they are not in the file. */
static CkBytes contents_of(const CkImage *image, const CkElfSymbol *symbol)
{
    CkBytes contents = {0};
    ck_bytes_slice(ck_image_section(image, symbol->section)->bytes, symbol->offset, symbol->size,
                   &contents);
    return contents;
}

CkFunction *ck_image_function(CkImage *image, const CkElfSymbol *symbol)
{
    const CkPlace place = {symbol->section, symbol->offset};
    CkFunction *function = g_hash_table_lookup(image->functions, &place);
    const CkBytes code = contents_of(image, symbol);
    if (function || code.length == 0)
        return function;
    function = g_new(CkFunction, 1);
    *function = (CkFunction){symbol->name, place, code, g_ptr_array_new(),
                             g_array_new(false, false, sizeof(CkReference))};
    g_hash_table_insert(image->functions, &function->place, function);
    return function;
}

/* Compilers set apart what is private to a source file by a hash of its path or its options: clang
 * after a dot, and nvcc as a namespace or a prefix. Its "$str$1" is only numbered. */
static void sum_name(CkSum *sum, const char *name)
{
    g_autofree char *bare = g_strndup(name, strcspn(name, ".$"));
    const bool is_private = strstr(bare, "_INTERNAL_") || strstr(bare, "_GLOBAL__N_") ||
                            ck_name_without_module(bare) != bare;
    g_autofree char *base = is_private ? ck_name_base(bare) : NULL;
    const char *kept = base ? base : bare;
    ck_sum_bytes(sum, (CkBytes){(const uint8_t *)kept, strlen(kept)});
}

static bool names_source_file(CkBytes text)
{
    static const char *const extensions[] = {".c",   ".cc",  ".cpp", ".cxx", ".cu",  ".cuh",
                                             ".hip", ".h",   ".hh",  ".hpp", ".hxx", ".inc",
                                             ".inl", ".ipp", ".tcc", ".tpp"};
    const uint8_t *dot = memrchr(text.data, '.', text.length);
    for (size_t i = 0; dot && i < G_N_ELEMENTS(extensions); i++)
        if (ck_bytes_equal((CkBytes){dot, (size_t)(text.data + text.length - dot)}, extensions[i]))
            return true;
    return false;
}

/* An assertion holds __FILE__, which tells where the code was built. */
static CkBytes without_folder(CkBytes text)
{
    if (!ck_bytes_start_with(text, "/") && !ck_bytes_start_with(text, "../"))
        return text;
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] < ' ')
            return text;
    if (!names_source_file(text))
        return text;
    const uint8_t *slash = memrchr(text.data, '/', text.length);
    return (CkBytes){slash, (size_t)(text.data + text.length - slash)};
}

/* A table may run to megabytes, and every kernel may refer to it, so it is read once. */
static Value value_of(CkImage *image, const CkElfSymbol *data)
{
    Value value = {{data->section, data->offset}, data->size};
    const Value *known = g_hash_table_lookup(image->values, &value.place);
    if (known && known->size == data->size)
        return *known;
    CkBytes contents = contents_of(image, data);
    if (!ck_image_spend(image, contents.length))
        return value;
    while (contents.length > 0 && contents.data[contents.length - 1] == 0)
        contents.length--;
    value.is_zero = contents.length == 0;
    ck_sum_bytes(&value.sum, without_folder(contents));
    g_hash_table_add(image->values, g_memdup2(&value, sizeof value));
    return value;
}

static void sum_data(CkImage *image, const CkElfSymbol *data, CkSum *sum)
{
    /* The host may set any variable, so only its name tells it from another. */
    const char *name = data->name ? data->name : "";
    if (image->effort_left < 0 || !ck_image_spend(image, strlen(name)))
        return;
    sum_name(sum, name);
    ck_sum_number(sum, value_of(image, data).sum.value);
}

/* Pointers within data are followed only so deep, which serves for tables of virtual functions. */
enum {
    MAX_DEPTH = 3
};

static void describe_relocations(CkImage *image, CkFunction *function, CkPlace place,
                                 uint64_t length, unsigned depth, CkSum *sum);

static CkReference describe(CkImage *image, CkFunction *function, CkPlace place, unsigned depth,
                            CkSum *sum)
{
    const CkElfSymbol extent = extent_at(image, place);
    CkReference reference = {.name = extent.name, .within = place.offset - extent.offset};
    ck_sum_number(sum, reference.within);
    CkFunction *callee = extent.is_function ? ck_image_function(image, &extent) : NULL;
    if (callee) {
        g_ptr_array_add(function->callees, callee);
    } else {
        sum_data(image, &extent, sum);
        describe_relocations(image, function, (CkPlace){extent.section, extent.offset}, extent.size,
                             depth + 1, sum);
    }
    if (!reference.name)
        reference.name = ck_image_relocated_name(image, place);
    if (!reference.name)
        reference.name = callee ? NAMELESS_FUNCTION : NAMELESS_DATA;
    return reference;
}

static void describe_target(CkImage *image, CkFunction *function, const CkElfRelocation *relocation,
                            unsigned depth, CkSum *sum)
{
    const CkElfSymbol *symbol = &relocation->symbol;
    CkPlace target = {symbol->section, symbol->offset};
    if (symbol->size > 0 || (!symbol->section && *symbol->name)) {
        ck_sum_number(sum, (uint64_t)relocation->addend);
    } else if (symbol->section) {
        target.offset += (uint64_t)relocation->addend;
    } else {
        target.section = ck_elf_section_at(image->elf, (uint64_t)relocation->addend);
        target.offset =
            (uint64_t)relocation->addend - ck_image_section(image, target.section)->address;
    }
    if (target.section)
        describe(image, function, target, depth, sum);
    else
        sum_name(sum, symbol->name);
}

static void describe_relocations(CkImage *image, CkFunction *function, CkPlace place,
                                 uint64_t length, unsigned depth, CkSum *sum)
{
    for (guint i = ck_places_search(image->relocations, place);
         depth <= MAX_DEPTH && i < image->relocations->len; i++) {
        const CkElfRelocation *next = &g_array_index(image->relocations, Relocation, i).relocation;
        if (next->section != place.section || next->offset - place.offset >= length ||
            !ck_image_spend(image, sizeof *next))
            return;
        ck_sum_number(sum, next->offset - place.offset);
        ck_sum_number(sum, next->type);
        describe_target(image, function, next, depth, sum);
    }
}

CkReference ck_image_describe(CkImage *image, CkFunction *function, CkPlace place, CkSum *sum)
{
    return describe(image, function, place, 0, sum);
}

void ck_image_describe_relocations(CkImage *image, CkFunction *function, CkPlace place,
                                   uint64_t length, CkSum *sum)
{
    describe_relocations(image, function, place, length, 0, sum);
}

static bool has_initial_value(CkImage *image, const CkElfSymbol *data)
{
    if (!ck_image_spend(image, strlen(data->name)) ||
        g_str_has_suffix(data->name, CK_DESCRIPTOR_SUFFIX))
        return false;
    const guint index =
        ck_places_search(image->relocations, (CkPlace){data->section, data->offset});
    const CkPlace *pointer = index < image->relocations->len
                                 ? &g_array_index(image->relocations, Relocation, index).place
                                 : NULL;
    return !value_of(image, data).is_zero || (pointer && pointer->section == data->section &&
                                              pointer->offset - data->offset < data->size);
}

void ck_image_describe_initialised(CkImage *image, CkFunction *function, CkPlace place,
                                   uint64_t length, CkSum *sum)
{
    uint64_t total = 0;
    for (guint i = ck_places_search(image->by_place, place); i < image->by_place->len; i++) {
        const Symbol *next = &g_array_index(image->by_place, Symbol, i);
        if (next->place.section != place.section || next->place.offset - place.offset >= length ||
            !ck_image_spend(image, sizeof *next))
            break;
        CkSum one = {0};
        if (has_initial_value(image, next->symbol))
            describe(image, function, next->place, 0, &one);
        total += one.value;
    }
    if (total)
        ck_sum_number(sum, total);
}

const char *ck_image_relocated_name(const CkImage *image, CkPlace place)
{
    const guint index = ck_places_search(image->relocations, place);
    if (index == image->relocations->len)
        return NULL;
    const Relocation *found = &g_array_index(image->relocations, Relocation, index);
    const char *name = found->relocation.symbol.name;
    return same_place(&found->place, &place) ? (*name ? name : NAMELESS_DATA) : NULL;
}

static void read_function(CkImage *image, CkFunction *function)
{
    if (function->is_read || !ck_image_spend(image, function->code.length))
        return;
    image->read_function(image, function, &function->sum);
    ck_image_describe_relocations(image, function, function->place, function->code.length,
                                  &function->sum);
    function->is_read = true;
}

static void visit(const CkImage *image, CkFunction *function, GPtrArray *functions)
{
    if (function->visit == image->visits)
        return;
    function->visit = image->visits;
    function->rank = functions->len;
    g_ptr_array_add(functions, function);
}

GPtrArray *ck_image_functions_of(CkImage *image, const char *kernel)
{
    const CkElfSymbol *symbol = ck_image_symbol(image, kernel);
    CkFunction *entry = symbol ? ck_image_function(image, symbol) : NULL;
    if (!entry)
        return NULL;
    GPtrArray *functions = g_ptr_array_new();
    image->visits++;
    visit(image, entry, functions);
    for (guint i = 0; i < functions->len; i++) {
        CkFunction *function = functions->pdata[i];
        read_function(image, function);
        if (!ck_image_spend(image, function->callees->len + 1))
            g_ptr_array_set_size(function->callees, 0);
        for (guint j = 0; j < function->callees->len; j++)
            visit(image, function->callees->pdata[j], functions);
    }
    return functions;
}

void ck_functions_hash(const GPtrArray *functions, CkSum settings, CkKernel *kernel)
{
    CkSum sum = settings;
    for (guint i = 0; i < functions->len; i++) {
        const CkFunction *function = functions->pdata[i];
        kernel->code_bytes += function->code.length;
        ck_sum_number(&sum, function->sum.value);
        for (guint j = 0; j < function->callees->len; j++)
            ck_sum_number(&sum, ((const CkFunction *)function->callees->pdata[j])->rank);
    }
    g_snprintf(kernel->code_hash, sizeof kernel->code_hash, "%016" PRIx64, sum.value);
}
