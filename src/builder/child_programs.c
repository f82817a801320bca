#include "builder/child_programs.h"

#include "base/text.h"
#include "format/elf_file.h"

typedef struct {
    GMappedFile *file;
    CkElf *elf; /* NULL for all but the CPU's code */
} Code;

static Code open_code(const char *path)
{
    Code code = {.file = g_mapped_file_new(path, FALSE, NULL)};
    if (!code.file)
        return code;
    const CkBytes bytes = {(const uint8_t *)g_mapped_file_get_contents(code.file),
                           g_mapped_file_get_length(code.file)};
    code.elf = ck_is_elf(bytes) ? ck_elf_open(bytes, NULL) : NULL;
    if (code.elf && ck_elf_header(code.elf).machine != CK_ELF_HOST)
        g_clear_pointer(&code.elf, ck_elf_free);
    return code;
}

static void close_code(Code *code)
{
    g_clear_pointer(&code->elf, ck_elf_free);
    g_clear_pointer(&code->file, g_mapped_file_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Code, close_code)

static bool is_program(const Code *code)
{
    return code->elf && ck_elf_find_section(code->elf, ".interp");
}

bool ck_is_host_program(const char *path)
{
    g_auto(Code) code = open_code(path);
    return is_program(&code);
}

/* Whether the section has `word`, and not just as the start of a longer name. */
static bool has_word(const CkElf *elf, const char *section_name, const char *word)
{
    const CkElfSection *section = ck_elf_find_section(elf, section_name);
    const size_t length = strlen(word);
    for (CkBytes rest = section ? section->bytes : (CkBytes){0}; rest.length > length;) {
        const uint8_t *found = memmem(rest.data, rest.length - 1, word, length);
        if (!found)
            return false;
        const uint8_t *next = found + length;
        if (!g_ascii_isalnum(*next) && *next != '_' && *next != '.')
            return true;
        rest = (CkBytes){next, rest.length - (size_t)(next - rest.data)};
    }
    return false;
}

static bool starts_programs(const CkElf *elf)
{
    static const char *const calls[] = {
        "system", "popen",  "posix_spawn", "posix_spawnp", "execl",
        "execle", "execlp", "execvp",      "execvpe",      "fexecve",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (has_word(elf, ".dynstr", calls[i]))
            return true;
    /* With these two, GoogleTest starts its own program again. */
    return (has_word(elf, ".dynstr", "execv") || has_word(elf, ".dynstr", "execve")) &&
           !has_word(elf, ".rodata", "internal_run_death_test");
}

static void follow(GPtrArray *paths, const char *path, bool was_started)
{
    g_autoptr(GPtrArray) named = ck_strings_new();
    g_auto(Code) code = open_code(path);
    /* The calls of a script or a statically linked program do not show. */
    if ((was_started && !is_program(&code)) || (code.elf && starts_programs(code.elf)))
        g_ptr_array_set_size(paths, 0);
    for (guint i = paths->len; code.elf && i-- > 0;) {
        g_autofree char *name = g_path_get_basename(paths->pdata[i]);
        if (has_word(code.elf, ".rodata", name))
            g_ptr_array_add(named, g_ptr_array_steal_index(paths, i));
    }
    for (guint i = 0; paths->len > 0 && i < named->len; i++)
        follow(paths, named->pdata[i], false);
}

void ck_remove_possible_children(GPtrArray *paths, const GPtrArray *programs,
                                 const GPtrArray *loaded)
{
    for (guint i = 0; paths->len > 0 && i < programs->len; i++)
        follow(paths, programs->pdata[i], true);
    for (guint i = 0; paths->len > 0 && i < loaded->len; i++)
        follow(paths, loaded->pdata[i], false);
}
