#include "kernel/assembly.h"

#include "base/file.h"
#include "base/path.h"

#define MAX_SOURCE_BYTES (16 * CK_MIB)

CkAssembly *ck_assembly_new(void)
{
    CkAssembly *assembly = g_new(CkAssembly, 1);
    *assembly =
        (CkAssembly){g_array_new(false, false, sizeof(CkInstruction)), g_string_chunk_new(4096)};
    return assembly;
}

void ck_assembly_free(CkAssembly *assembly)
{
    g_array_unref(assembly->instructions);
    g_string_chunk_free(assembly->texts);
    g_free(assembly);
}

CkInstruction *ck_assembly_at(const CkAssembly *assembly, guint index)
{
    return &g_array_index(assembly->instructions, CkInstruction, index);
}

void ck_assembly_label(CkAssembly *assembly)
{
    for (guint i = 0; i < assembly->instructions->len; i++)
        if (ck_assembly_at(assembly, i)->target != CK_NO_TARGET)
            ck_assembly_at(assembly, ck_assembly_at(assembly, i)->target)->label = 1;
    for (guint i = 0, count = 0; i < assembly->instructions->len; i++)
        if (ck_assembly_at(assembly, i)->label)
            ck_assembly_at(assembly, i)->label = ++count;
}

static void clear_line(void *line)
{
    g_free(((CkLine *)line)->text);
}

GArray *ck_lines_new(void)
{
    GArray *lines = g_array_new(false, false, sizeof(CkLine));
    g_array_set_clear_func(lines, clear_line);
    return lines;
}

void ck_lines_add(GArray *lines, CkLineKind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const CkLine line = {g_strdup_vprintf(format, args), kind};
    va_end(args);
    g_array_append_val(lines, line);
}

static void add_labels(GArray *lines, CkLineKind kind, const char *margin,
                       const CkInstruction *instruction)
{
    if (instruction->function)
        ck_lines_add(lines, kind, "%s%s:", margin, instruction->function);
    if (instruction->label)
        ck_lines_add(lines, kind, "%sL%u:", margin, instruction->label);
}

static void add_text(GArray *lines, CkLineKind kind, const char *margin, const CkAssembly *assembly,
                     const CkInstruction *instruction)
{
    if (instruction->target == CK_NO_TARGET)
        ck_lines_add(lines, kind, "%s    %s", margin, instruction->text);
    else
        ck_lines_add(lines, kind, "%s    %.*sL%u%s", margin, (int)instruction->label_at,
                     instruction->text, ck_assembly_at(assembly, instruction->target)->label,
                     instruction->text + instruction->label_at);
}

void ck_lines_add_instruction(GArray *lines, CkLineKind kind, const char *margin,
                              const CkAssembly *assembly, guint index)
{
    add_labels(lines, kind, margin, ck_assembly_at(assembly, index));
    add_text(lines, kind, margin, assembly, ck_assembly_at(assembly, index));
}

/* Empty when the file cannot be read. `files` keeps each one's lines. */
static const char *source_line(GHashTable *files, const char *path, guint64 number)
{
    GPtrArray *lines = g_hash_table_lookup(files, path);
    if (!lines) {
        g_autofree char *text =
            ck_is_file(path) ? ck_file_read_text(path, MAX_SOURCE_BYTES, NULL) : NULL;
        lines = g_ptr_array_new_with_free_func(g_free);
        for (char *rest = text; rest;)
            g_ptr_array_add(lines, g_strdup(g_strstrip(strsep(&rest, "\n"))));
        g_hash_table_insert(files, g_strdup(path), lines);
    }
    return number - 1 < lines->len ? lines->pdata[number - 1] : "";
}

static void add_source(GArray *lines, const char *margin, const char *source, GHashTable *files)
{
    const char *colon = strrchr(source, ':');
    g_autofree char *path = g_strndup(source, (size_t)(colon - source));
    g_autofree char *name = g_path_get_basename(path);
    const char *text = source_line(files, path, g_ascii_strtoull(colon + 1, NULL, 10));
    ck_lines_add(lines, CK_LINE_NOTE, "%s    ; %s%s%s%s", margin, name, colon, *text ? "  " : "",
                 text);
}

GArray *ck_assembly_lines(const CkAssembly *assembly)
{
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    GArray *lines = ck_lines_new();
    const char *source = NULL;
    bool was_hot = false;
    for (guint i = 0; i < assembly->instructions->len; i++) {
        const CkInstruction *next = ck_assembly_at(assembly, i);
        const char *margin = next->is_hot ? "| " : "  ";
        const CkLineKind kind = next->is_hot ? CK_LINE_HOT : CK_LINE_CODE;
        if (next->is_hot && !was_hot)
            ck_lines_add(lines, CK_LINE_HOT, "%s; hot loop", margin);
        was_hot = next->is_hot;
        add_labels(lines, kind, margin, next);
        if (next->source && g_strcmp0(next->source, source) != 0)
            add_source(lines, margin, source = next->source, files);
        const bool is_flagged = next->is_hot && next->kind == CK_INSTRUCTION_SCRATCH;
        add_text(lines, is_flagged ? CK_LINE_HOT_SCRATCH : kind, is_flagged ? "! " : margin,
                 assembly, next);
    }
    return lines;
}
