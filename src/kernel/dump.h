/* What a disassembler printed for parts of one code object or cubin, and the kernels made of it. */
#pragma once

#include "kernel/assembly.h"
#include "kernel/image.h"

typedef struct {
    CkPlace place;
    CkInstruction instruction; /* without `target` */
    bool has_target;
    uint64_t target_offset;   /* in its section */
    const char *target_label; /* until that is known */
} CkDumped;

typedef struct CkDump CkDump;

/* All that differs between the vendors' disassemblers. */
typedef struct {
    void (*read_line)(CkDump *dump, const char *line);
    /* Puts `name` in place of the address in `dumped`, and in those after it, up to `end`, that
     * belong to it. Without a name, the address is `own_offset` in the same function's section. */
    void (*name_reference)(CkDump *dump, CkDumped *dumped, const CkDumped *end, const char *name,
                           uint64_t own_offset);
    /* Sets each instruction's kind and flow. */
    void (*classify)(CkAssembly *assembly, const CkKernel *kernel);
} CkDialect;

extern const CkDialect ck_dialect_llvm_objdump;
extern const CkDialect ck_dialect_nvdisasm;

struct CkDump {
    const CkDialect *dialect;
    const CkImage *image;
    GArray *items; /* of CkDumped */
    GStringChunk *texts;
    guint unknown_count; /* of instructions that the disassembler could not read */

    /* For the dialect: where the lines have got to. */
    guint section;
    const char *source;
    const char *function;
    GPtrArray *waiting_labels;
    GHashTable *labels; /* to offsets */
};

/* Borrows `image`. */
CkDump *ck_dump_new(const CkDialect *dialect, const CkImage *image);
void ck_dump_free(CkDump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkDump, ck_dump_free)

/* A CkLineFunc. */
void ck_dump_read_line(const char *line, void *dump);
/* Call once, after the last line. */
void ck_dump_finish(CkDump *dump);

/* `functions` are the kernel's, from ck_image_functions_of. NULL when one of them is missing. */
CkAssembly *ck_dump_assemble(CkDump *dump, const GPtrArray *functions, const CkKernel *kernel);

/* For the dialects: */
CkDumped *ck_dump_add(CkDump *dump, uint64_t offset, const char *text);
void ck_dump_enter_section(CkDump *dump, const char *name, size_t length);
typedef struct {
    const char *pattern; /* of the instruction's text, as for fnmatch */
    CkInstructionKind kind;
} CkKindRule;
/* The first rule that matches decides. The last has no pattern. */
CkInstructionKind ck_kind_by_rules(const CkKindRule *rules, const char *text);
