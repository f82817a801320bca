/* One kernel's instructions, followed by those of the functions that it calls, with labels and
 * names in place of addresses. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    CK_INSTRUCTION_MATRIX,
    CK_INSTRUCTION_LDS_READ,
    CK_INSTRUCTION_LDS_WRITE,
    CK_INSTRUCTION_GLOBAL_READ,
    CK_INSTRUCTION_GLOBAL_WRITE,
    CK_INSTRUCTION_SCRATCH,
    CK_INSTRUCTION_WAIT,
    CK_INSTRUCTION_BARRIER,
    CK_INSTRUCTION_OTHER,
} CkInstructionKind;

typedef struct {
    unsigned instructions; /* 0 when there is no loop */
    unsigned counts[CK_INSTRUCTION_OTHER];
} CkLoop;

#define CK_NO_TARGET G_MAXUINT

/* Its texts belong to the assembly. */
typedef struct {
    const char *text;     /* without the label that it names */
    const char *function; /* that starts here, or NULL */
    const char *source;   /* "/src/gemm.hpp:42", or NULL */
    guint target;         /* the index of the instruction that it names, or CK_NO_TARGET */
    guint label_at;       /* where in `text` the target's label goes */
    guint label;          /* its own, counted from 1; 0 for none */
    CkInstructionKind kind;
    bool branches;  /* to its target */
    bool ends_flow; /* the next instruction does not follow from it */
    bool is_hot;
} CkInstruction;

typedef struct {
    GArray *instructions;
    GStringChunk *texts;
} CkAssembly;

CkAssembly *ck_assembly_new(void);
void ck_assembly_free(CkAssembly *assembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkAssembly, ck_assembly_free)

CkInstruction *ck_assembly_at(const CkAssembly *assembly, guint index);
/* Numbers the targets, once all instructions are there. */
void ck_assembly_label(CkAssembly *assembly);

typedef enum {
    CK_LINE_CODE,
    CK_LINE_NOTE, /* a source line, or where a part of a difference lies */
    CK_LINE_HOT,
    CK_LINE_HOT_SCRATCH,
    CK_LINE_ADDED,
    CK_LINE_REMOVED,
} CkLineKind;

typedef struct {
    char *text;
    CkLineKind kind;
} CkLine;

/* An array that owns its CkLine. */
GArray *ck_lines_new(void);
void ck_lines_add(GArray *lines, CkLineKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Adds the instruction, after its function's name and its label, each line behind `margin`. */
void ck_lines_add_instruction(GArray *lines, CkLineKind kind, const char *margin,
                              const CkAssembly *assembly, guint index);

/* Of CkLine: all of it, with the hot loop marked, and lines of the sources that can be read. */
GArray *ck_assembly_lines(const CkAssembly *assembly);
