#include "kernel/disassembler.h"

#include "base/file.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/signals.h"
#include "base/text.h"

#include <inttypes.h>

/* Disassembling this much between two functions takes as long as starting again. */
#define LONGEST_GAP ((uint64_t)32 * 1024)

enum {
    OLDEST_LLVM = 14,
    NEWEST_LLVM = 40,
};

struct CkDisassembler {
    GPtrArray *objdumps; /* paths, the best first */
    GPtrArray *nvdisasms;
    char *dir;
    char *file;
};

static void add_program(GPtrArray *paths, const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    if (path)
        ck_strings_add_once(paths, path);
}

/* The distribution's default may be years older than its other versions, so it comes last. */
static void add_unless_default(GPtrArray *paths, const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    if (path && !g_str_has_prefix(path, "/usr/bin/") && !g_str_has_prefix(path, "/bin/"))
        ck_strings_add_once(paths, path);
}

static GPtrArray *find_programs(const GPtrArray *compilers, const char *name, bool has_versions)
{
    static const char *const folders[] = {".", "../llvm/bin", "../lib/llvm/bin"};
    GPtrArray *paths = ck_strings_new();
    for (guint i = 0; i < compilers->len; i++) {
        g_autofree char *compiler = ck_path_resolve(compilers->pdata[i], NULL);
        for (size_t j = 0; j < G_N_ELEMENTS(folders); j++) {
            g_autofree char *relative = g_build_filename("..", folders[j], name, NULL);
            g_autofree char *path = g_canonicalize_filename(relative, compiler);
            add_unless_default(paths, path);
        }
    }
    add_unless_default(paths, name);
    for (int version = NEWEST_LLVM; has_versions && version >= OLDEST_LLVM; version--) {
        g_autofree char *versioned = g_strdup_printf("%s-%d", name, version);
        add_program(paths, versioned);
    }
    add_program(paths, name);
    return paths;
}

CkDisassembler *ck_disassembler_new(const GPtrArray *compilers)
{
    CkDisassembler *disassembler = g_new(CkDisassembler, 1);
    *disassembler = (CkDisassembler){find_programs(compilers, "llvm-objdump", true),
                                     find_programs(compilers, "nvdisasm", false)};
    return disassembler;
}

void ck_disassembler_free(CkDisassembler *disassembler)
{
    if (disassembler->dir) {
        ck_remove_temporary(disassembler->dir);
        ck_signals_release();
    }
    g_ptr_array_unref(disassembler->objdumps);
    g_ptr_array_unref(disassembler->nvdisasms);
    g_free(disassembler->dir);
    g_free(disassembler->file);
    g_free(disassembler);
}

bool ck_disassembler_load(CkDisassembler *disassembler, GBytes *contents, GError **error)
{
    if (!disassembler->dir) {
        if (!(disassembler->dir = g_dir_make_tmp("ck-kernels-XXXXXX", error)))
            return false;
        ck_signals_hold();
        disassembler->file = g_build_filename(disassembler->dir, "image", NULL);
    }
    return g_file_set_contents_full(disassembler->file, g_bytes_get_data(contents, NULL),
                                    (gssize)g_bytes_get_size(contents), G_FILE_SET_CONTENTS_NONE,
                                    0600, error);
}

typedef struct {
    const char *file;
    const CkImage *image;
    const GPtrArray *functions;
    bool with_sources;
} Job;

static bool run_objdump(const char *program, const Job *job, CkDump *dump, GError **error)
{
    const GPtrArray *functions = job->functions;
    for (guint i = 0; i < functions->len;) {
        const CkPlace start = ((const CkFunction *)functions->pdata[i])->place;
        uint64_t end = start.offset;
        for (; i < functions->len; i++) {
            const CkFunction *next = functions->pdata[i];
            if (next->place.section != start.section || next->place.offset > end + LONGEST_GAP)
                break;
            end = MAX(end, next->place.offset + next->code.length);
        }
        const CkElfSection *section = ck_image_section(job->image, start.section);
        g_autoptr(CkProc) objdump =
            ck_proc_new(program, "--disassemble", "--disassemble-zeroes", NULL);
        ck_proc_addf(objdump, "--section=%s", section->name);
        ck_proc_addf(objdump, "--start-address=%" PRIu64, section->address + start.offset);
        ck_proc_addf(objdump, "--stop-address=%" PRIu64, section->address + end);
        if (job->with_sources)
            ck_proc_add(objdump, "--line-numbers", NULL);
        ck_proc_add(objdump, job->file, NULL);
        /* Or it would ask the network about a file that has no lines. */
        ck_proc_setenv(objdump, "DEBUGINFOD_URLS", NULL);
        if (!ck_proc_capture_lines(objdump, ck_dump_read_line, dump, error))
            return false;
    }
    return true;
}

static bool run_nvdisasm(const char *program, const Job *job, CkDump *dump, GError **error)
{
    g_autoptr(GPtrArray) indices = ck_strings_new();
    const CkElfSymbol *symbols = &g_array_index(job->image->symbols, CkElfSymbol, 0);
    for (guint i = 0; i < job->functions->len; i++) {
        const char *name = ((const CkFunction *)job->functions->pdata[i])->name;
        const CkElfSymbol *symbol = name ? ck_image_symbol(job->image, name) : NULL;
        if (symbol)
            ck_strings_addf(indices, "%td", symbol - symbols);
    }
    g_autofree char *list = ck_strings_join(indices, ",");
    g_autoptr(CkProc) nvdisasm =
        ck_proc_new(program, "--print-code", "--cuda-function-index", list, NULL);
    if (job->with_sources)
        ck_proc_add(nvdisasm, "--print-line-info", NULL);
    ck_proc_add(nvdisasm, job->file, NULL);
    return ck_proc_capture_lines(nvdisasm, ck_dump_read_line, dump, error);
}

static int compare_functions(const void *left, const void *right)
{
    return ck_place_compare(&(*(const CkFunction *const *)left)->place,
                            &(*(const CkFunction *const *)right)->place);
}

static void explain_failure(const GPtrArray *programs, const GError *cause, const char *target,
                            bool is_nvidia, GError **error)
{
    if (cause)
        ck_error_set(error, CK_ERROR_FAILED,
                     "%s cannot disassemble code for %s, and may be too old: %.*s",
                     (const char *)programs->pdata[0], target, (int)strcspn(cause->message, "\n"),
                     cause->message);
    else
        ck_error_set(error, CK_ERROR_NOT_FOUND,
                     "disassembling code for %s needs %s, which is not installed", target,
                     is_nvidia ? "nvdisasm, the disassembler behind cuobjdump" : "llvm-objdump");
    ck_error_hint(
        error, is_nvidia
                   ? "It is in the package cuda-nvdisasm, of NVIDIA's repository or of conda-forge."
                   : "It is in ROCm's package rocm-llvm, or in your distribution's llvm. "
                     "Take one as new as the compiler.");
}

CkDump *ck_disassembler_run(CkDisassembler *disassembler, const CkImage *image,
                            GPtrArray *functions, const char *target, bool with_sources,
                            GError **error)
{
    g_ptr_array_sort(functions, compare_functions);
    const bool is_nvidia = ck_elf_header(image->elf).machine == CK_ELF_CUDA;
    const Job job = {disassembler->file, image, functions,
                     with_sources && ck_elf_find_section(image->elf, ".debug_line")};
    GPtrArray *programs = is_nvidia ? disassembler->nvdisasms : disassembler->objdumps;
    g_autoptr(GError) cause = NULL;
    for (guint i = 0; i < programs->len; i++) {
        if (!ck_signals_check(error))
            return NULL;
        g_autoptr(CkDump) dump =
            ck_dump_new(is_nvidia ? &ck_dialect_nvdisasm : &ck_dialect_llvm_objdump, image);
        if (!(is_nvidia ? run_nvdisasm : run_objdump)(programs->pdata[i], &job, dump,
                                                      cause ? NULL : &cause))
            continue;
        g_ptr_array_insert(programs, 0, g_ptr_array_steal_index(programs, i));
        ck_dump_finish(dump);
        return g_steal_pointer(&dump);
    }
    if (ck_signals_check(error))
        explain_failure(programs, cause, target, is_nvidia, error);
    return NULL;
}
