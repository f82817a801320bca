#include "kernel/dump.h"

#include "names/kernel_name.h"

#include <fnmatch.h>
#include <inttypes.h>

CkDump *ck_dump_new(const CkDialect *dialect, const CkImage *image)
{
    CkDump *dump = g_new(CkDump, 1);
    *dump = (CkDump){dialect,
                     image,
                     g_array_new(false, false, sizeof(CkDumped)),
                     g_string_chunk_new(65536),
                     .waiting_labels = g_ptr_array_new(),
                     .labels = g_hash_table_new(g_str_hash, g_str_equal)};
    return dump;
}

void ck_dump_free(CkDump *dump)
{
    g_array_unref(dump->items);
    g_string_chunk_free(dump->texts);
    g_ptr_array_unref(dump->waiting_labels);
    g_hash_table_unref(dump->labels);
    g_free(dump);
}

void ck_dump_read_line(const char *line, void *dump)
{
    ((CkDump *)dump)->dialect->read_line(dump, line);
}

void ck_dump_enter_section(CkDump *dump, const char *name, size_t length)
{
    g_autofree char *whole = g_strndup(name, length);
    dump->section = ck_image_section_index(dump->image, whole);
    dump->source = NULL;
    g_ptr_array_set_size(dump->waiting_labels, 0);
}

CkDumped *ck_dump_add(CkDump *dump, uint64_t offset, const char *text)
{
    const CkDumped dumped = {
        {dump->section, offset},
        {g_string_chunk_insert(dump->texts, text), dump->function, dump->source}};
    dump->function = NULL;
    for (guint i = 0; i < dump->waiting_labels->len; i++)
        g_hash_table_insert(dump->labels, dump->waiting_labels->pdata[i], GSIZE_TO_POINTER(offset));
    g_ptr_array_set_size(dump->waiting_labels, 0);
    g_array_append_val(dump->items, dumped);
    return &g_array_index(dump->items, CkDumped, dump->items->len - 1);
}

void ck_dump_finish(CkDump *dump)
{
    for (guint i = 0; i < dump->items->len; i++) {
        CkDumped *dumped = &g_array_index(dump->items, CkDumped, i);
        void *offset = NULL;
        if (!dumped->target_label)
            continue;
        dumped->has_target =
            g_hash_table_lookup_extended(dump->labels, dumped->target_label, NULL, &offset);
        dumped->target_offset = GPOINTER_TO_SIZE(offset);
    }
    g_array_sort(dump->items, ck_place_compare);
}

CkInstructionKind ck_kind_by_rules(const CkKindRule *rules, const char *text)
{
    for (; rules->pattern; rules++)
        if ((*rules->pattern == *text || *rules->pattern == '*') &&
            fnmatch(rules->pattern, text, 0) == 0)
            break;
    return rules->kind;
}

/* The indices of a function's items. */
typedef struct {
    guint first;
    guint end;
} Range;

static CkPlace place_in(const CkFunction *function, uint64_t offset)
{
    return (CkPlace){function->place.section, function->place.offset + offset};
}

/* Range.end when no instruction starts at `place`. */
static guint find_item(const CkDump *dump, Range range, CkPlace place)
{
    const guint index = ck_places_search(dump->items, place);
    const bool is_within = index >= range.first && index < range.end;
    return is_within && g_array_index(dump->items, CkDumped, index).place.offset == place.offset
               ? index
               : range.end;
}

static char *name_for(const CkReference *reference)
{
    if (!reference->name)
        return NULL;
    g_autofree char *base = ck_name_base(reference->name);
    return reference->within ? g_strdup_printf("%s+%" PRIu64, base, reference->within)
                             : g_steal_pointer(&base);
}

/* A function that several kernels call is named again for each, to the same effect. */
static void name_references(CkDump *dump, const CkFunction *function, Range range)
{
    CkDumped *items = &g_array_index(dump->items, CkDumped, 0);
    for (guint i = 0; i < function->references->len; i++) {
        const CkReference *reference = &g_array_index(function->references, CkReference, i);
        const guint index = find_item(dump, range, place_in(function, reference->offset));
        g_autofree char *name = name_for(reference);
        if (index < range.end)
            dump->dialect->name_reference(dump, &items[index], &items[range.end], name,
                                          function->place.offset + reference->within);
    }
}

static const char *keep_text(CkAssembly *assembly, const char *text)
{
    return text ? g_string_chunk_insert_const(assembly->texts, text) : NULL;
}

/* NVIDIA ends a function with a branch to itself, and pads it. */
static guint end_of_code(const CkDump *dump, Range range)
{
    const CkDumped *items = &g_array_index(dump->items, CkDumped, 0);
    guint end = range.end;
    while (end > range.first + 1 && g_str_equal(items[end - 1].instruction.text, "NOP"))
        end--;
    const CkDumped *last = &items[end - 1];
    return end > range.first + 1 && last->has_target && last->target_offset == last->place.offset
               ? end - 1
               : range.end;
}

static bool add_function(CkDump *dump, const CkFunction *function, CkAssembly *assembly)
{
    Range range = {ck_places_search(dump->items, function->place),
                   ck_places_search(dump->items, place_in(function, function->code.length))};
    if (range.first == range.end)
        return false;
    range.end = end_of_code(dump, range);
    name_references(dump, function, range);
    const guint start = assembly->instructions->len;
    for (guint i = range.first; i < range.end; i++) {
        const CkDumped *dumped = &g_array_index(dump->items, CkDumped, i);
        const guint target =
            dumped->has_target
                ? find_item(dump, range, (CkPlace){dumped->place.section, dumped->target_offset})
                : range.end;
        CkInstruction instruction = dumped->instruction;
        instruction.text = keep_text(assembly, instruction.text);
        instruction.source = keep_text(assembly, instruction.source);
        instruction.function = i > range.first ? keep_text(assembly, instruction.function) : NULL;
        instruction.target = target < range.end ? start + target - range.first : CK_NO_TARGET;
        g_array_append_val(assembly->instructions, instruction);
    }
    if (start > 0) {
        g_autofree char *name = ck_name_base(function->name ? function->name : "function");
        ck_assembly_at(assembly, start)->function = keep_text(assembly, name);
    }
    return true;
}

CkAssembly *ck_dump_assemble(CkDump *dump, const GPtrArray *functions, const CkKernel *kernel)
{
    g_autoptr(CkAssembly) assembly = ck_assembly_new();
    for (guint i = 0; i < functions->len; i++)
        if (!add_function(dump, functions->pdata[i], assembly))
            return NULL;
    ck_assembly_label(assembly);
    dump->dialect->classify(assembly, kernel);
    return g_steal_pointer(&assembly);
}
