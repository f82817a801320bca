#include "format/elf_file.h"

#include <ar.h>
#include <gelf.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

struct CkElf {
    Elf *handle;
    GElf_Ehdr header;
    GArray *sections; /* by their index in the file */
};

bool ck_is_elf(CkBytes bytes)
{
    return ck_bytes_start_with(bytes, ELFMAG);
}

bool ck_is_archive(CkBytes bytes)
{
    return ck_bytes_start_with(bytes, ARMAG);
}

static Elf *open_memory(CkBytes bytes)
{
    static gsize initialised;
    if (g_once_init_enter(&initialised)) {
        elf_version(EV_CURRENT);
        g_once_init_leave(&initialised, 1);
    }
    /* libelf writes to an image only when asked to update it. */
    return elf_memory((char *)bytes.data, bytes.length);
}

static bool damaged(GError **error, const char *detail)
{
    return ck_fail(error, CK_ERROR_FORMAT, "the ELF file is truncated or damaged: %s", detail);
}

static bool read_sections(CkElf *elf, CkBytes bytes, GError **error)
{
    size_t count = 0;
    size_t names = 0;
    if (!elf->handle || !gelf_getehdr(elf->handle, &elf->header))
        return damaged(error, "its header is unreadable");
    /* libelf counts no sections, rather than fail, when their table runs past the end. */
    if (elf_getshdrnum(elf->handle, &count) != 0 || count == 0 ||
        elf_getshdrstrndx(elf->handle, &names) != 0)
        return damaged(error, "its table of sections is missing");

    for (size_t i = 0; i < count; i++) {
        GElf_Shdr header;
        CkElfSection section = {0};
        if (!gelf_getshdr(elf_getscn(elf->handle, i), &header) ||
            !(section.name = elf_strptr(elf->handle, names, header.sh_name)))
            return damaged(error, "a section has no name");
        if (header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL &&
            !ck_bytes_slice(bytes, header.sh_offset, header.sh_size, &section.bytes))
            return damaged(error, "a section runs past the end");
        g_array_append_val(elf->sections, section);
    }
    return true;
}

CkElf *ck_elf_open(CkBytes bytes, GError **error)
{
    g_autoptr(CkElf) elf = g_new0(CkElf, 1);
    elf->handle = open_memory(bytes);
    elf->sections = g_array_new(false, false, sizeof(CkElfSection));
    return read_sections(elf, bytes, error) ? g_steal_pointer(&elf) : NULL;
}

void ck_elf_free(CkElf *elf)
{
    elf_end(elf->handle);
    g_array_unref(elf->sections);
    g_free(elf);
}

bool ck_elf_is_amdgpu(const CkElf *elf)
{
    return elf->header.e_machine == EM_AMDGPU;
}

const GArray *ck_elf_sections(const CkElf *elf)
{
    return elf->sections;
}

static bool add_notes(Elf_Data *data, const char *owner, unsigned type, GArray *notes)
{
    if (!data)
        return false;
    for (size_t offset = 0; offset < data->d_size;) {
        GElf_Nhdr header;
        size_t owner_offset = 0;
        size_t content_offset = 0;
        offset = gelf_getnote(data, offset, &header, &owner_offset, &content_offset);
        if (offset == 0)
            return false;
        const uint8_t *start = data->d_buf;
        const CkBytes content = {start + content_offset, header.n_descsz};
        if (header.n_type == type && header.n_namesz == strlen(owner) + 1 &&
            memcmp(start + owner_offset, owner, header.n_namesz) == 0)
            g_array_append_val(notes, content);
    }
    return true;
}

GArray *ck_elf_notes(const CkElf *elf, const char *owner, unsigned type, GError **error)
{
    g_autoptr(GArray) notes = g_array_new(false, false, sizeof(CkBytes));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
            !add_notes(elf_getdata(section, NULL), owner, type, notes)) {
            damaged(error, "a note runs past its section");
            return NULL;
        }
    }
    return g_steal_pointer(&notes);
}

static bool find_contents(const CkElf *elf, const GElf_Sym *symbol, CkBytes *contents)
{
    GElf_Shdr home;
    if (symbol->st_shndx >= elf->sections->len)
        return false;
    if (!gelf_getshdr(elf_getscn(elf->handle, symbol->st_shndx), &home))
        return false;
    return ck_bytes_slice(g_array_index(elf->sections, CkElfSection, symbol->st_shndx).bytes,
                          symbol->st_value - home.sh_addr, symbol->st_size, contents);
}

GHashTable *ck_elf_objects(const CkElf *elf, size_t size)
{
    GHashTable *objects = g_hash_table_new(g_str_hash, g_str_equal);
    /* Both tables list what is exported, so the first that has any will do. */
    for (Elf_Scn *table = NULL;
         g_hash_table_size(objects) == 0 && (table = elf_nextscn(elf->handle, table));) {
        GElf_Shdr header;
        if (!gelf_getshdr(table, &header) ||
            (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB))
            continue;
        Elf_Data *symbols = elf_getdata(table, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
            if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_size != size)
                continue;
            char *name = elf_strptr(elf->handle, header.sh_link, symbol.st_name);
            CkBytes contents;
            if (name && find_contents(elf, &symbol, &contents))
                g_hash_table_insert(objects, name, (void *)contents.data);
        }
    }
    return objects;
}

/* libelf cuts a member's size down to what is there, so the header's own figure is needed. */
static uint64_t declared_size(CkBytes archive, uint64_t member_offset)
{
    const struct ar_hdr *header = (const struct ar_hdr *)(archive.data + member_offset) - 1;
    g_autofree char *digits = g_strndup(header->ar_size, sizeof header->ar_size);
    return g_ascii_strtoull(digits, NULL, 10);
}

/* An archive that was cut between two members shows it only in its index. */
static bool index_is_within(Elf *archive, size_t length)
{
    size_t count = 0;
    const Elf_Arsym *symbols = elf_getarsym(archive, &count);
    for (size_t i = 0; symbols && i < count; i++)
        if (symbols[i].as_off >= length)
            return false;
    return true;
}

bool ck_archive_each(CkBytes archive, CkMemberFunc on_member, void *data, GError **error)
{
    g_autoptr(Elf) handle = open_memory(archive);
    for (uint64_t end = SARMAG; end < archive.length;) {
        g_autoptr(Elf) member =
            handle && elf_rand(handle, end) == end ? elf_begin(-1, ELF_C_READ_MMAP, handle) : NULL;
        const Elf_Arhdr *header = member ? elf_getarhdr(member) : NULL;
        const uint64_t offset = end + sizeof(struct ar_hdr);
        CkBytes bytes;
        if (!header || offset > archive.length ||
            !ck_bytes_slice(archive, offset, declared_size(archive, offset), &bytes))
            return ck_fail(error, CK_ERROR_FORMAT,
                           "the archive is truncated or damaged after byte %" G_GUINT64_FORMAT,
                           end);
        /* The archive's own tables have names that start with a slash. */
        if (header->ar_name[0] != '/' && !on_member(header->ar_name, bytes, data, error))
            return false;
        end = offset + bytes.length + bytes.length % 2;
    }
    return index_is_within(handle, archive.length) ||
           ck_fail(error, CK_ERROR_FORMAT, "the archive is truncated: members are missing");
}
