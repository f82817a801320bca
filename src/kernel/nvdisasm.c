/* Reads what nvdisasm prints for NVIDIA's code. */
#include "kernel/dump.h"
#include "names/kernel_name.h"

#define SECTION_DIRECTIVE ".section"
#define SOURCE_COMMENT "//## File \""
#define SOURCE_LINE "\", line "
#define LABEL_PREFIX ".L"

/* A called function that was copied into a kernel is "$KERNEL$FUNCTION". */
static char *short_name(const char *symbol)
{
    const char *dollar = strrchr(symbol, '$');
    return ck_name_base(dollar && dollar[1] ? dollar + 1 : symbol);
}

static char *single_spaced(const char *from, const char *to)
{
    GString *text = g_string_new(NULL);
    for (; from < to; from++)
        if (*from != ' ' || (text->len > 0 && text->str[text->len - 1] != ' '))
            g_string_append_c(text, *from);
    return g_strstrip(g_string_free(text, false));
}

/* Separately compiled code has return addresses such as "32@lo((kernel + .L_x_2@srel))". */
static void read_return_address(CkDump *dump, CkDumped *dumped)
{
    const char *text = dumped->instruction.text;
    const char *start = strstr(text, "((");
    const char *label = start ? strstr(start, " + " LABEL_PREFIX) : NULL;
    if (!label)
        return;
    label += strlen(" + ");
    g_autofree char *named = g_strdup_printf("%.*s()", (int)(start - text), text);
    dumped->instruction.text = g_string_chunk_insert(dump->texts, named);
    dumped->instruction.label_at = (guint)(start - text) + 1;
    dumped->target_label =
        g_string_chunk_insert_len(dump->texts, label, (gssize)strcspn(label, "@"));
}

/* A label or a function is named as in "BRA `(.L_x_1)". */
static void read_operand(CkDump *dump, CkDumped *dumped)
{
    read_return_address(dump, dumped);
    const char *text = dumped->instruction.text;
    const char *start = strstr(text, "`(");
    const char *end = start ? strchr(start, ')') : NULL;
    if (!end)
        return;
    g_autofree char *symbol = g_strndup(start + 2, (size_t)(end - start - 2));
    const bool is_label = g_str_has_prefix(symbol, LABEL_PREFIX);
    g_autofree char *name = is_label ? g_strdup("") : short_name(symbol);
    g_autofree char *named = g_strdup_printf("%.*s%s%s", (int)(start - text), text, name, end + 1);
    dumped->instruction.text = g_string_chunk_insert(dump->texts, named);
    dumped->instruction.label_at = (guint)(start - text);
    dumped->target_label = is_label ? g_string_chunk_insert(dump->texts, symbol) : NULL;
}

/* An instruction follows its offset, which stands in a comment, and ends with a semicolon. Two that
 * are issued together, before sm_70, stand in braces. */
static void read_instruction(CkDump *dump, const char *line)
{
    char *end = NULL;
    const uint64_t offset = g_ascii_strtoull(line + strlen("/*"), &end, 16);
    if (!g_str_has_prefix(end, "*/") || !dump->section)
        return;
    const char *start = end + strlen("*/");
    start += strspn(start, " {");
    g_autofree char *text = single_spaced(start, start + strcspn(start, ";}"));
    /* Remarks such as (*"SpillRefill"*) name labels and offsets. */
    char *remark = strstr(text, "(*");
    if (remark)
        *remark = '\0';
    read_operand(dump, ck_dump_add(dump, offset, g_strchomp(text)));
}

static void read_source(CkDump *dump, const char *path)
{
    const char *end = strstr(path, SOURCE_LINE);
    if (!end)
        return;
    g_autofree char *source =
        g_strdup_printf("%.*s:%u", (int)(end - path), path,
                        (unsigned)g_ascii_strtoull(end + strlen(SOURCE_LINE), NULL, 10));
    dump->source = g_string_chunk_insert_const(dump->texts, source);
}

static void read_label(CkDump *dump, const char *line)
{
    char *label = g_string_chunk_insert_len(dump->texts, line, (gssize)strlen(line) - 1);
    if (g_str_has_prefix(label, LABEL_PREFIX)) {
        g_ptr_array_add(dump->waiting_labels, label);
    } else if (*label == '$') {
        g_autofree char *name = short_name(label);
        dump->function = g_string_chunk_insert(dump->texts, name);
    }
}

static void read_line(CkDump *dump, const char *line)
{
    line += strspn(line, " \t");
    if (g_str_has_prefix(line, "/*")) {
        read_instruction(dump, line);
    } else if (g_str_has_prefix(line, SOURCE_COMMENT)) {
        read_source(dump, line + strlen(SOURCE_COMMENT));
    } else if (g_str_has_prefix(line, SECTION_DIRECTIVE "\t")) {
        const char *name = line + strlen(SECTION_DIRECTIVE "\t");
        ck_dump_enter_section(dump, name, strcspn(name, ","));
    } else if (g_str_has_suffix(line, ":")) {
        read_label(dump, line);
    }
}

/* "c[0x4][0x10]" becomes "c[0x4][table]". With a register in the offset it stays. */
static void name_reference(CkDump *dump, CkDumped *dumped, const CkDumped *end G_GNUC_UNUSED,
                           const char *name, uint64_t own_offset G_GNUC_UNUSED)
{
    const char *text = dumped->instruction.text;
    const char *bank = strstr(text, "c[0x");
    const char *offset = bank ? strstr(bank, "][") : NULL;
    const char *rest = offset ? strchr(offset + 1, ']') : NULL;
    if (!rest || !name)
        return;
    offset += strlen("][");
    if (*offset != '0' && !g_str_has_prefix(offset, "RZ]") && !g_str_has_prefix(offset, "URZ]"))
        return;
    g_autofree char *named = g_strdup_printf("%.*s%s%s", (int)(offset - text), text, name, rest);
    if (!dumped->has_target)
        dumped->instruction.text = g_string_chunk_insert_const(dump->texts, named);
}

/* Of the operation alone, without its modifiers. */
static const CkKindRule rules[] = {
    {"*MMA", CK_INSTRUCTION_MATRIX},
    {"LDS", CK_INSTRUCTION_LDS_READ},
    {"LDSM", CK_INSTRUCTION_LDS_READ},
    {"STS", CK_INSTRUCTION_LDS_WRITE},
    {"STSM", CK_INSTRUCTION_LDS_WRITE},
    {"LD", CK_INSTRUCTION_GLOBAL_READ},
    {"LDG", CK_INSTRUCTION_GLOBAL_READ},
    {"LDGSTS", CK_INSTRUCTION_GLOBAL_READ},
    {"UTMALDG", CK_INSTRUCTION_GLOBAL_READ},
    {"ST", CK_INSTRUCTION_GLOBAL_WRITE},
    {"STG", CK_INSTRUCTION_GLOBAL_WRITE},
    {"UTMASTG", CK_INSTRUCTION_GLOBAL_WRITE},
    {"LDL", CK_INSTRUCTION_SCRATCH},
    {"STL", CK_INSTRUCTION_SCRATCH},
    {"DEPBAR", CK_INSTRUCTION_WAIT},
    {"BAR", CK_INSTRUCTION_BARRIER},
    {"SYNCS", CK_INSTRUCTION_BARRIER},
    {"UCGABAR_*", CK_INSTRUCTION_BARRIER},
    {NULL, CK_INSTRUCTION_OTHER},
};

static void classify_one(CkInstruction *instruction)
{
    const char *text = instruction->text;
    const bool is_guarded = *text == '@';
    if (is_guarded)
        text += strcspn(text, " ") + (strchr(text, ' ') != NULL);
    g_autofree char *operation = g_strndup(text, strcspn(text, ". "));
    instruction->kind = g_str_has_prefix(text, "WARPGROUP.DEPBAR")
                            ? CK_INSTRUCTION_WAIT
                            : ck_kind_by_rules(rules, operation);
    /* ptxas also leaves loops by a call of a label. */
    const bool is_branch = g_str_equal(operation, "BRA") || g_str_equal(operation, "CALL");
    instruction->branches = is_branch && instruction->target != CK_NO_TARGET;
    instruction->ends_flow =
        !is_guarded &&
        (g_str_equal(text, "BRA ") || g_str_equal(text, "EXIT") || g_str_equal(operation, "RET"));
}

static void classify(CkAssembly *assembly, const CkKernel *kernel G_GNUC_UNUSED)
{
    for (guint i = 0; i < assembly->instructions->len; i++)
        classify_one(ck_assembly_at(assembly, i));
}

const CkDialect ck_dialect_nvdisasm = {read_line, name_reference, classify};
