#include "kernel/image.h"

#define EFFORT_ALLOWANCE ((int64_t)16 << 20)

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

void ck_function_free(CkFunction *function)
{
    g_ptr_array_unref(function->callees);
    g_array_unref(function->references);
    g_free(function);
}

CkFunction *ck_function_new(const char *name, CkPlace place, CkBytes code)
{
    CkFunction *function = g_new(CkFunction, 1);
    *function = (CkFunction){name, place, code, g_ptr_array_new(),
                             g_array_new(false, false, sizeof(CkReference))};
    return function;
}

static GArray *read_relocations(const CkElf *elf)
{
    g_autoptr(GArray) unsorted = ck_elf_relocations(elf);
    GArray *relocations =
        g_array_sized_new(false, false, sizeof(CkPlacedRelocation), unsorted->len);
    for (guint i = 0; i < unsorted->len; i++) {
        const CkElfRelocation *next = &g_array_index(unsorted, CkElfRelocation, i);
        const CkPlacedRelocation relocation = {{next->section, next->offset}, *next};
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
        .by_place = g_array_new(false, false, sizeof(CkPlacedSymbol)),
        .by_name = g_hash_table_new(hash_name, g_str_equal),
        .sections_by_name = g_hash_table_new(hash_name, g_str_equal),
        .functions =
            g_hash_table_new_full(hash_place, same_place, NULL, (GDestroyNotify)ck_function_free),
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

CkPlace ck_image_target_of(const CkImage *image, const CkElfRelocation *relocation)
{
    const CkElfSymbol *symbol = &relocation->symbol;
    const uint64_t addend = (uint64_t)relocation->addend;
    if (symbol->size > 0 || (!symbol->section && *symbol->name))
        return (CkPlace){symbol->section, symbol->offset};
    if (symbol->section)
        return (CkPlace){symbol->section, symbol->offset + addend};
    const guint section = ck_elf_section_at(image->elf, addend);
    return (CkPlace){section, addend - ck_image_section(image, section)->address};
}

/* NVIDIA's code has its own return addresses filled in, and AMD's has a bias in the addend. */
static void add_pointed_to(CkImage *image)
{
    for (guint i = 0; i < image->relocations->len; i++) {
        const CkElfRelocation *next =
            &g_array_index(image->relocations, CkPlacedRelocation, i).relocation;
        const CkPlace target = ck_image_target_of(image, next);
        if (!ck_image_section(image, next->section)->is_code ||
            (next->symbol.size > 0 && target.section != next->section))
            g_array_append_val(image->starts, target);
    }
}

void ck_image_sort(CkImage *image)
{
    add_pointed_to(image);
    for (guint i = 0; i < image->symbols->len; i++) {
        const CkElfSymbol *next = &g_array_index(image->symbols, CkElfSymbol, i);
        const CkPlacedSymbol symbol = {{next->section, next->offset}, next};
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

const CkElfSymbol *ck_image_symbol_around(const CkImage *image, CkPlace place)
{
    const guint next =
        ck_places_search(image->by_place, (CkPlace){place.section, place.offset + 1});
    const CkElfSymbol *symbol =
        next > 0 ? g_array_index(image->by_place, CkPlacedSymbol, next - 1).symbol : NULL;
    return symbol && symbol->section == place.section &&
                   place.offset - symbol->offset < symbol->size
               ? symbol
               : NULL;
}

CkBytes ck_image_contents(const CkImage *image, const CkElfSymbol *extent)
{
    CkBytes contents = {0};
    ck_bytes_slice(ck_image_section(image, extent->section)->bytes, extent->offset, extent->size,
                   &contents);
    return contents;
}

CkFunction *ck_image_function(CkImage *image, const CkElfSymbol *symbol)
{
    const CkPlace place = {symbol->section, symbol->offset};
    CkFunction *function = g_hash_table_lookup(image->functions, &place);
    const CkBytes code = ck_image_contents(image, symbol);
    if (function || code.length == 0)
        return function;
    function = ck_function_new(symbol->name, place, code);
    g_hash_table_insert(image->functions, &function->place, function);
    return function;
}

const CkElfRelocation *ck_image_relocation_at(const CkImage *image, CkPlace place)
{
    const guint index = ck_places_search(image->relocations, place);
    if (index == image->relocations->len)
        return NULL;
    const CkPlacedRelocation *found = &g_array_index(image->relocations, CkPlacedRelocation, index);
    return same_place(&found->place, &place) ? &found->relocation : NULL;
}

const char *ck_image_relocated_name(const CkImage *image, CkPlace place)
{
    const CkElfRelocation *relocation = ck_image_relocation_at(image, place);
    if (!relocation)
        return NULL;
    return *relocation->symbol.name ? relocation->symbol.name : CK_NAMELESS_DATA;
}
