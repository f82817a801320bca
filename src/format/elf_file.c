#include "format/elf_file.h"

#include <ar.h>
#include <gelf.h>

#define MAX_SEARCHED_SECTIONS 1024u

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

struct CkElf {
    Elf *handle;
    size_t length;
    GElf_Ehdr header;
    GArray *sections; /* by their index in the file */
    Elf_Scn *indices; /* for symbols in sections beyond 65,279; usually NULL */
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

/* NVIDIA has types of its own for global, local, shared and reserved shared memory. */
static bool takes_room(const CkElf *elf, uint32_t type)
{
    const uint32_t own = type - SHT_LOPROC;
    if (elf->header.e_machine == EM_CUDA &&
        (own == 0x07 || own == 0x09 || own == 0x0a || own == 0x15))
        return false;
    return type != SHT_NOBITS && type != SHT_NULL;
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
        if (takes_room(elf, header.sh_type) &&
            !ck_bytes_slice(bytes, header.sh_offset, header.sh_size, &section.bytes))
            return damaged(error, "a section runs past the end");
        if (header.sh_type == SHT_SYMTAB_SHNDX)
            elf->indices = elf_getscn(elf->handle, i);
        section.address = header.sh_addr;
        section.size = header.sh_size;
        section.is_loaded = header.sh_flags & SHF_ALLOC;
        section.is_code = header.sh_flags & SHF_EXECINSTR;
        g_array_append_val(elf->sections, section);
    }
    return true;
}

CkElf *ck_elf_open(CkBytes bytes, GError **error)
{
    g_autoptr(CkElf) elf = g_new0(CkElf, 1);
    elf->handle = open_memory(bytes);
    elf->length = bytes.length;
    elf->sections = g_array_new(false, false, sizeof(CkElfSection));
    return read_sections(elf, bytes, error) ? g_steal_pointer(&elf) : NULL;
}

void ck_elf_free(CkElf *elf)
{
    elf_end(elf->handle);
    g_array_unref(elf->sections);
    g_free(elf);
}

CkElfHeader ck_elf_header(const CkElf *elf)
{
    const GElf_Ehdr *header = &elf->header;
    return (CkElfHeader){.machine = header->e_machine == EM_AMDGPU ? CK_ELF_AMDGPU
                                    : header->e_machine == EM_CUDA ? CK_ELF_CUDA
                                                                   : CK_ELF_HOST,
                         .is_linked = header->e_type != ET_REL,
                         .abi_version = header->e_ident[EI_ABIVERSION],
                         .flags = header->e_flags,
                         .length = elf->length};
}

static const CkElfSection *section_of(const CkElf *elf, size_t index)
{
    return &g_array_index(elf->sections, CkElfSection, index);
}

const CkElfSection *ck_elf_find_section(const CkElf *elf, const char *name)
{
    for (guint i = 0; i < elf->sections->len; i++)
        if (g_str_equal(section_of(elf, i)->name, name))
            return section_of(elf, i);
    return NULL;
}

guint ck_elf_section_at(const CkElf *elf, uint64_t address)
{
    /* A linked file has a few dozen, and this is asked for each reference in its code. */
    for (guint i = 1; i < MIN(elf->sections->len, MAX_SEARCHED_SECTIONS); i++) {
        const CkElfSection *section = section_of(elf, i);
        if (section->is_loaded && address - section->address < section->size)
            return i;
    }
    return 0;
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

typedef struct {
    Elf_Data *symbols;
    Elf_Data *indices;
    size_t names; /* the index of their section */
} SymbolTable;

static SymbolTable open_symbols(const CkElf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return (SymbolTable){0};
    const bool is_extended = elf->indices && header.sh_type == SHT_SYMTAB;
    return (SymbolTable){elf_getdata(section, NULL),
                         is_extended ? elf_getdata(elf->indices, NULL) : NULL, header.sh_link};
}

static bool read_symbol(const CkElf *elf, SymbolTable table, int index, CkElfSymbol *symbol)
{
    GElf_Sym raw;
    Elf32_Word home = 0;
    if (!gelf_getsymshndx(table.symbols, table.indices, index, &raw, &home))
        return false;
    if (raw.st_shndx != SHN_XINDEX)
        home = raw.st_shndx < SHN_LORESERVE ? raw.st_shndx : 0;
    if (home >= elf->sections->len)
        home = 0;
    const char *name = elf_strptr(elf->handle, table.names, raw.st_name);
    const int type = GELF_ST_TYPE(raw.st_info);
    *symbol = (CkElfSymbol){.name = name ? name : "",
                            .section = home,
                            .offset = raw.st_value - section_of(elf, home)->address,
                            .size = raw.st_size,
                            .is_function = type == STT_FUNC,
                            .is_data = type == STT_OBJECT,
                            .is_local = GELF_ST_BIND(raw.st_info) == STB_LOCAL,
                            .other = raw.st_other};
    return true;
}

static Elf_Scn *first_of_type(const CkElf *elf, unsigned type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    return NULL;
}

GArray *ck_elf_symbols(const CkElf *elf)
{
    Elf_Scn *full = first_of_type(elf, SHT_SYMTAB);
    const SymbolTable table = open_symbols(elf, full ? full : first_of_type(elf, SHT_DYNSYM));
    GArray *symbols = g_array_new(false, false, sizeof(CkElfSymbol));
    for (CkElfSymbol symbol; read_symbol(elf, table, (int)symbols->len, &symbol);)
        g_array_append_val(symbols, symbol);
    return symbols;
}

static bool read_relocation(Elf_Data *data, const GElf_Shdr *header, int index, GElf_Rela *entry)
{
    if (header->sh_type == SHT_RELA)
        return gelf_getrela(data, index, entry);
    GElf_Rel plain;
    if (!gelf_getrel(data, index, &plain))
        return false;
    *entry = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

static void add_relocations(const CkElf *elf, Elf_Scn *section, const GElf_Shdr *header,
                            GArray *relocations)
{
    const SymbolTable table = open_symbols(elf, elf_getscn(elf->handle, header->sh_link));
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Rela entry;
    for (int i = 0; read_relocation(data, header, i, &entry); i++) {
        /* A dynamic linker's table names no section, but addresses. */
        const guint home =
            header->sh_info ? header->sh_info : ck_elf_section_at(elf, entry.r_offset);
        if (home >= elf->sections->len || !section_of(elf, home)->is_loaded)
            return;
        CkElfRelocation relocation = {home, entry.r_offset - section_of(elf, home)->address,
                                      (uint32_t)GELF_R_TYPE(entry.r_info),
                                      .addend = entry.r_addend};
        if (read_symbol(elf, table, (int)GELF_R_SYM(entry.r_info), &relocation.symbol))
            g_array_append_val(relocations, relocation);
    }
}

GArray *ck_elf_relocations(const CkElf *elf)
{
    GArray *relocations = g_array_new(false, false, sizeof(CkElfRelocation));
    /* Tables that overlap could make a small file give relocations without end. */
    size_t room = elf->length;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_size > room ||
            (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
            continue;
        room -= header.sh_size;
        add_relocations(elf, section, &header, relocations);
    }
    return relocations;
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
