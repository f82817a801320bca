#include "kernel/extent.h"

enum {
    TABLE_ALIGNMENT = 16,
    NUMBER_ALIGNMENT = 4,
    SHORTEST_TEXT = 2,
    /* Of tables in a row, as each would otherwise be read with all the later ones. */
    LONGEST_JOINED = 8192,
};

static uint64_t next_start(const GArray *items, CkPlace place, uint64_t end)
{
    const guint index = ck_places_search(items, (CkPlace){place.section, place.offset + 1});
    if (index == items->len)
        return end;
    CkPlace next;
    memcpy(&next, items->data + (size_t)index * g_array_get_element_size((GArray *)items),
           sizeof next);
    return next.section == place.section ? MIN(next.offset, end) : end;
}

static uint64_t next_symbol(const CkImage *image, CkPlace place)
{
    return next_start(image->by_place, place, ck_image_section(image, place.section)->bytes.length);
}

static bool holds_data(const CkElfSection *section)
{
    return g_str_has_prefix(section->name, ".rodata") || g_str_has_prefix(section->name, ".data");
}

static bool is_letter(CkBytes bytes, uint64_t at)
{
    return at < bytes.length &&
           (g_ascii_isprint(bytes.data[at]) || g_ascii_isspace(bytes.data[at]));
}

static bool is_blank(CkImage *image, CkPlace place, uint64_t end)
{
    const CkBytes bytes = ck_image_section(image, place.section)->bytes;
    uint64_t at = place.offset;
    while (at < end && bytes.data[at] == 0)
        at++;
    return ck_image_spend(image, at - place.offset) && at >= end;
}

/* Where the text at `place` ends, with its padding; 0 if it is none. */
static uint64_t end_of_text(CkImage *image, CkPlace place, uint64_t limit)
{
    const CkBytes bytes = ck_image_section(image, place.section)->bytes;
    CkPlace last = place;
    while (last.offset < limit && is_letter(bytes, last.offset))
        last.offset++;
    const uint64_t length = last.offset - place.offset;
    if (!ck_image_spend(image, length) || length < SHORTEST_TEXT || last.offset == limit)
        return 0;
    const uint64_t end = next_start(image->starts, last, limit);
    return is_blank(image, last, end) ? end : 0;
}

static bool may_go_on(CkImage *image, CkPlace place, uint64_t limit)
{
    return place.offset < limit && !end_of_text(image, place, limit);
}

/* An address further on may be that of the next table, or of a part of this one. Only a symbol or
 * a text is sure to be something else. */
static uint64_t end_of_table(CkImage *image, CkPlace place, uint64_t limit, bool *is_cut)
{
    CkPlace end = {place.section, next_start(image->starts, place, limit)};
    while (may_go_on(image, end, limit) && ck_image_spend(image, sizeof end)) {
        const uint64_t next = next_start(image->starts, end, limit);
        if ((*is_cut = next - place.offset > LONGEST_JOINED))
            break;
        end.offset = next;
    }
    return end.offset;
}

static uint64_t end_without_symbol(CkImage *image, CkPlace place, bool *is_cut)
{
    const uint64_t limit = next_symbol(image, place);
    if (!holds_data(ck_image_section(image, place.section)))
        return next_start(image->starts, place, limit);
    const uint64_t end = end_of_text(image, place, limit);
    return end ? end : end_of_table(image, place, limit, is_cut);
}

static CkElfSymbol without_symbol(const CkImage *image, CkPlace place, uint64_t end)
{
    return (CkElfSymbol){.section = place.section,
                         .offset = place.offset,
                         .size = end > place.offset ? end - place.offset : 0,
                         .is_function = ck_image_section(image, place.section)->is_code};
}

CkElfSymbol ck_extent_at(CkImage *image, CkPlace place, bool *is_cut)
{
    const CkElfSymbol *symbol = ck_image_symbol_around(image, place);
    *is_cut = false;
    return symbol ? *symbol
                  : without_symbol(image, place, end_without_symbol(image, place, is_cut));
}

bool ck_extent_is_guessed(const CkImage *image, CkPlace place)
{
    return holds_data(ck_image_section(image, place.section)) &&
           !ck_image_symbol_around(image, place);
}

/* The last byte of a number may look like a letter. */
static bool follows_text(CkBytes bytes, uint64_t offset)
{
    return is_letter(bytes, offset - 1) &&
           (offset % NUMBER_ALIGNMENT != 0 || is_letter(bytes, offset - 2));
}

bool ck_extent_starts_at(CkImage *image, CkPlace place)
{
    const CkElfSymbol *symbol = ck_image_symbol_around(image, place);
    if (symbol)
        return symbol->offset == place.offset &&
               !g_str_has_suffix(symbol->name, CK_DESCRIPTOR_SUFFIX);
    const CkElfSection *section = ck_image_section(image, place.section);
    if (!holds_data(section))
        return section->is_code;
    const uint64_t limit = next_symbol(image, place);
    if (end_of_text(image, place, limit))
        return !follows_text(section->bytes, place.offset);
    return place.offset % TABLE_ALIGNMENT == 0 &&
           (ck_image_relocated_name(image, place) || !is_blank(image, place, limit));
}

static void add_extents(CkImage *image, CkPlace place, uint64_t end, GArray *extents)
{
    const CkElfSection *section = ck_image_section(image, place.section);
    while (place.offset < MIN(end, section->bytes.length)) {
        const CkElfSymbol *symbol = ck_image_symbol_around(image, place);
        const CkElfSymbol extent =
            symbol ? *symbol
                   : without_symbol(image, place,
                                    next_start(image->starts, place, next_symbol(image, place)));
        if (symbol ? !g_str_has_suffix(symbol->name, CK_DESCRIPTOR_SUFFIX) : holds_data(section))
            g_array_append_val(extents, extent);
        place.offset = extent.offset + MIN(extent.size, section->bytes.length - extent.offset);
    }
}

GArray *ck_extents_of_data(CkImage *image)
{
    GArray *extents = g_array_new(false, false, sizeof(CkElfSymbol));
    for (guint i = 1; i < ck_elf_sections(image->elf)->len; i++)
        if (ck_image_section(image, i)->is_loaded && !ck_image_section(image, i)->is_code)
            add_extents(image, (CkPlace){i}, UINT64_MAX, extents);
    return extents;
}

/* The compiler's own names, such as .str.1, have a dot. */
static bool is_string_literal(CkImage *image, const CkElfSymbol *data)
{
    const CkPlace place = {data->section, data->offset};
    return (!data->name || strchr(data->name, '.')) &&
           end_of_text(image, place, next_symbol(image, place));
}

GArray *ck_extents_of_tables(CkImage *image, CkPlace place, uint64_t length)
{
    GArray *extents = g_array_new(false, false, sizeof(CkElfSymbol));
    add_extents(image, place, place.offset + length, extents);
    for (guint i = extents->len; i-- > 0;)
        if (!ck_image_spend(image, sizeof(CkElfSymbol)) ||
            is_string_literal(image, &g_array_index(extents, CkElfSymbol, i)))
            g_array_remove_index_fast(extents, i);
    return extents;
}
