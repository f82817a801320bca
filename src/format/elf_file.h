/* ELF files and archives of them, in memory. Errors do not name the file. Different files may be
 * read by different threads at once. */
#pragma once

#include "base/error.h"
#include "format/bytes.h"

bool ck_is_elf(CkBytes bytes);
bool ck_is_archive(CkBytes bytes);

typedef struct {
    const char *name;
    CkBytes bytes; /* empty for a section that takes no room in the file */
    uint64_t address;
    uint64_t size;
    bool is_loaded;
    bool is_code;
} CkElfSection;

typedef struct {
    const char *name;
    guint section;   /* 0 when it is undefined or absolute */
    uint64_t offset; /* in that section */
    uint64_t size;
    bool is_function;
    bool is_data;
    bool is_local;
    uint8_t other; /* st_other */
} CkElfSymbol;

typedef struct {
    guint section; /* of the bytes that it fills in */
    uint64_t offset;
    uint32_t type;
    CkElfSymbol symbol; /* without a name where the addend is the address */
    int64_t addend;
} CkElfRelocation;

typedef enum {
    CK_ELF_HOST,
    CK_ELF_AMDGPU,
    CK_ELF_CUDA,
} CkElfMachine;

typedef struct {
    CkElfMachine machine;
    bool is_linked;
    unsigned abi_version;
    uint32_t flags;
    size_t length; /* of the file */
} CkElfHeader;

typedef struct CkElf CkElf;

/* Borrows `bytes`. Fails unless every section lies within them. */
CkElf *ck_elf_open(CkBytes bytes, GError **error);
void ck_elf_free(CkElf *elf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkElf, ck_elf_free)

CkElfHeader ck_elf_header(const CkElf *elf);
/* Of CkElfSection, borrowed, by their index in the file. */
const GArray *ck_elf_sections(const CkElf *elf);
/* The first of that name, or NULL. */
const CkElfSection *ck_elf_find_section(const CkElf *elf, const char *name);
/* The index of the loaded section of a linked file that holds `address`, or 0. */
guint ck_elf_section_at(const CkElf *elf, uint64_t address);
/* The contents (CkBytes) of the notes with this owner and type, or NULL on error. */
GArray *ck_elf_notes(const CkElf *elf, const char *owner, unsigned type, GError **error);
/* Of CkElfSymbol, by their index in the full table or, in a stripped file, the dynamic one. */
GArray *ck_elf_symbols(const CkElf *elf);
/* Of CkElfRelocation, for the loaded sections. */
GArray *ck_elf_relocations(const CkElf *elf);

/* Returning false, with `error` set, stops it. */
typedef bool (*CkMemberFunc)(const char *name, CkBytes member, void *data, GError **error);
bool ck_archive_each(CkBytes archive, CkMemberFunc on_member, void *data, GError **error);
