/* What llvm-objdump and nvdisasm print, read into loops, lines and a difference. The input is a
 * code object or cubin, then a line "=== DUMP ===", then the text. */
#include "kernel/amd_code.h"
#include "kernel/diff.h"
#include "kernel/dump.h"
#include "kernel/loops.h"
#include "kernel/sass.h"

#define SEPARATOR "\n=== DUMP ===\n"

static void check_kernel(CkDump *dump, const GPtrArray *functions)
{
    const CkKernel kernel = {.target = "gfx90a", .dynamic_stack = true};
    g_autoptr(CkAssembly) assembly = ck_dump_assemble(dump, functions, &kernel);
    if (!assembly)
        return;
    g_assert_cmpuint(ck_assembly_mark_hot_loop(assembly).instructions, <=,
                     assembly->instructions->len);
    g_autoptr(GArray) diff = ck_assembly_diff(assembly, assembly);
    g_assert_cmpuint(diff->len, ==, 0);
    g_autoptr(GArray) lines = ck_lines_new();
    for (guint i = 0; i < assembly->instructions->len; i++)
        ck_lines_add_instruction(lines, CK_LINE_CODE, "", assembly, i);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *separator = size ? memmem(data, size, SEPARATOR, strlen(SEPARATOR)) : NULL;
    g_autoptr(CkElf) elf =
        separator ? ck_elf_open((CkBytes){data, (size_t)(separator - data)}, NULL) : NULL;
    if (!elf)
        return 0;
    const bool is_nvidia = ck_elf_header(elf).machine == CK_ELF_CUDA;
    g_autoptr(CkImage) image = is_nvidia ? ck_sass_image_new(elf) : ck_amd_image_new(elf);
    g_autoptr(CkDump) dump =
        ck_dump_new(is_nvidia ? &ck_dialect_nvdisasm : &ck_dialect_llvm_objdump, image);
    g_autofree char *text = g_strndup((const char *)separator, size - (size_t)(separator - data));
    for (char *rest = text; rest;)
        ck_dump_read_line(strsep(&rest, "\n"), dump);
    ck_dump_finish(dump);
    for (guint i = 0; i < MIN(image->symbols->len, 64); i++) {
        const CkElfSymbol *symbol = &g_array_index(image->symbols, CkElfSymbol, i);
        g_autoptr(GPtrArray) functions =
            symbol->is_function ? ck_image_functions_of(image, symbol->name) : NULL;
        if (functions)
            check_kernel(dump, functions);
    }
    return 0;
}
