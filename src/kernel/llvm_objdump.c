/* Reads what llvm-objdump prints for AMD's code. */
#include "kernel/dump.h"

#define SECTION_HEADING "Disassembly of section "
/* The parts of an address or of a long branch lie within so many instructions. */
#define MOST_PARTS 6

static bool is_branch(const char *text)
{
    return g_str_has_prefix(text, "s_branch ") || g_str_has_prefix(text, "s_cbranch_") ||
           g_str_has_prefix(text, "s_call_");
}

static void aim_at(CkDump *dump, CkDumped *dumped, const char *text, uint64_t offset)
{
    dumped->instruction.text = g_string_chunk_insert(dump->texts, text);
    dumped->instruction.label_at = (guint)strlen(text);
    dumped->has_target = true;
    dumped->target_offset = offset;
}

/* "\ts_cbranch_scc1 86    // 000000003D10: BF850056 <loop+0x16c>" */
static void read_instruction(CkDump *dump, const char *line)
{
    const char *comment = strstr(line, "// ");
    char *end = NULL;
    const uint64_t address = comment ? g_ascii_strtoull(comment + strlen("// "), &end, 16) : 0;
    if (!comment || *end != ':' || !dump->section)
        return;
    g_autofree char *text = g_strstrip(g_strndup(line, (size_t)(comment - line)));
    const uint64_t offset = address - ck_image_section(dump->image, dump->section)->address;
    CkDumped *dumped = ck_dump_add(dump, offset, text);
    dump->unknown_count += *text == '.' || *text == '<';

    char *last_blank = strrchr(text, ' ');
    if (last_blank && is_branch(text) && !strstr(text, "_fork") && !strstr(text, "_join")) {
        const int16_t words = (int16_t)g_ascii_strtoull(end + 1, NULL, 16);
        last_blank[1] = '\0';
        aim_at(dump, dumped, text, offset + (uint64_t)(words + 1) * 4);
    }
}

/* "; /src/gemm.hpp:42" */
static void read_source(CkDump *dump, const char *place)
{
    const char *colon = strrchr(place, ':');
    if (colon && g_ascii_isdigit(colon[1]) && colon[1] != '0')
        dump->source = g_string_chunk_insert_const(dump->texts, place);
}

static void read_line(CkDump *dump, const char *line)
{
    if (*line == '\t')
        read_instruction(dump, line);
    else if (g_str_has_prefix(line, "; "))
        read_source(dump, line + strlen("; "));
    else if (g_str_has_prefix(line, SECTION_HEADING) && g_str_has_suffix(line, ":"))
        ck_dump_enter_section(dump, line + strlen(SECTION_HEADING),
                              strlen(line) - strlen(SECTION_HEADING ":"));
}

static void replace_last_operand(CkDump *dump, CkDumped *dumped, const char *name, const char *half)
{
    const char *text = dumped->instruction.text;
    const char *comma = g_strrstr(text, ", ");
    g_autofree char *named =
        g_strdup_printf("%.*s, %s%s", comma ? (int)(comma - text) : 0, text, name, half);
    dumped->instruction.text = g_string_chunk_insert_const(dump->texts, named);
}

static bool is_jump_to_register(const char *text)
{
    return g_str_has_prefix(text, "s_setpc_") || g_str_has_prefix(text, "s_set_pc_");
}

static void name_reference(CkDump *dump, CkDumped *dumped, const CkDumped *end, const char *name,
                           uint64_t own_offset)
{
    const char *shown = name ? name : "label";
    bool awaits_high_half = g_str_has_prefix(dumped->instruction.text, "s_add_u32") ||
                            g_str_has_prefix(dumped->instruction.text, "s_add_co_u32");
    replace_last_operand(dump, dumped, shown, awaits_high_half ? "@lo" : "");
    for (CkDumped *next = dumped + 1; next < end && next - dumped <= MOST_PARTS; next++) {
        const char *text = next->instruction.text;
        if (awaits_high_half &&
            (g_str_has_prefix(text, "s_addc_") || g_str_has_prefix(text, "s_add_co_ci_"))) {
            replace_last_operand(dump, next, shown, "@hi");
            awaits_high_half = false;
        } else if (!name && is_jump_to_register(text) && !next->has_target) {
            g_autofree char *jump = g_strconcat(text, " ; to ", NULL);
            aim_at(dump, next, jump, own_offset);
            return;
        }
    }
}

static const CkKindRule rules[] = {
    {"v_mfma*", CK_INSTRUCTION_MATRIX},
    {"v_smfmac*", CK_INSTRUCTION_MATRIX},
    {"v_wmma*", CK_INSTRUCTION_MATRIX},
    {"v_swmmac*", CK_INSTRUCTION_MATRIX},
    {"ds_read*", CK_INSTRUCTION_LDS_READ},
    {"ds_load*", CK_INSTRUCTION_LDS_READ},
    {"ds_write*", CK_INSTRUCTION_LDS_WRITE},
    {"ds_store*", CK_INSTRUCTION_LDS_WRITE},
    {"global_load*", CK_INSTRUCTION_GLOBAL_READ},
    {"buffer_load*", CK_INSTRUCTION_GLOBAL_READ},
    {"flat_load*", CK_INSTRUCTION_GLOBAL_READ},
    {"tensor_load*", CK_INSTRUCTION_GLOBAL_READ},
    {"cluster_load*", CK_INSTRUCTION_GLOBAL_READ},
    {"global_store*", CK_INSTRUCTION_GLOBAL_WRITE},
    {"buffer_store*", CK_INSTRUCTION_GLOBAL_WRITE},
    {"flat_store*", CK_INSTRUCTION_GLOBAL_WRITE},
    {"tensor_store*", CK_INSTRUCTION_GLOBAL_WRITE},
    {"scratch_*", CK_INSTRUCTION_SCRATCH},
    {"s_waitcnt_depctr*", CK_INSTRUCTION_OTHER},
    {"s_wait*cnt*", CK_INSTRUCTION_WAIT},
    {"s_barrier*", CK_INSTRUCTION_BARRIER},
    {NULL, CK_INSTRUCTION_OTHER},
};

/* Before gfx940 and gfx11, scratch is a buffer like any other. The kernel's first act is to add the
 * wave's offset to its descriptor, as in "s_add_u32 s0, s0, s7". NULL when there is none. */
static char *find_scratch_descriptor(const CkAssembly *assembly, const CkKernel *kernel)
{
    static const char *const with_instructions[] = {"gfx94", "gfx95", "gfx9-4",
                                                    "gfx11", "gfx12", "gfx13"};
    static const char addition[] = "s_add_u32 s";
    if (kernel->figures[CK_KERNEL_SCRATCH_BYTES] == 0 && !kernel->dynamic_stack)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(with_instructions); i++)
        if (g_str_has_prefix(kernel->target, with_instructions[i]))
            return NULL;
    for (guint i = 0; i < assembly->instructions->len; i++) {
        const char *text = ck_assembly_at(assembly, i)->text;
        if (!g_str_has_prefix(text, addition))
            continue;
        const unsigned first = (unsigned)g_ascii_strtoull(text + strlen(addition), NULL, 10);
        g_autofree char *expected = g_strdup_printf("%s%u, s%u, s", addition, first, first);
        g_autofree char *descriptor = g_strdup_printf(" s[%u:%u],", first, first + 3);
        for (guint j = i;
             g_str_has_prefix(text, expected) && first % 4 == 0 && j < assembly->instructions->len;
             j++)
            if (strstr(ck_assembly_at(assembly, j)->text, descriptor))
                return g_steal_pointer(&descriptor);
    }
    return NULL;
}

static void classify(CkAssembly *assembly, const CkKernel *kernel)
{
    g_autofree char *scratch = find_scratch_descriptor(assembly, kernel);
    for (guint i = 0; i < assembly->instructions->len; i++) {
        CkInstruction *next = ck_assembly_at(assembly, i);
        const bool is_scratch =
            scratch && g_str_has_prefix(next->text, "buffer_") && strstr(next->text, scratch);
        next->kind = is_scratch ? CK_INSTRUCTION_SCRATCH : ck_kind_by_rules(rules, next->text);
        next->branches = next->target != CK_NO_TARGET && !g_str_has_prefix(next->text, "s_call_");
        next->ends_flow = g_str_has_prefix(next->text, "s_branch ") ||
                          g_str_has_prefix(next->text, "s_endpgm") ||
                          is_jump_to_register(next->text);
    }
}

const CkDialect ck_dialect_llvm_objdump = {read_line, name_reference, classify};
