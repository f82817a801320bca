/* Finds and runs the toolchain's disassembler: llvm-objdump for AMD, nvdisasm for NVIDIA. */
#pragma once

#include "kernel/dump.h"

typedef struct CkDisassembler CkDisassembler;

/* It looks beside the `compilers` (paths), in their order, and then on PATH. */
CkDisassembler *ck_disassembler_new(const GPtrArray *compilers);
/* Removes its temporary files. */
void ck_disassembler_free(CkDisassembler *disassembler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkDisassembler, ck_disassembler_free)

/* Sets the file to which the next calls refer. */
bool ck_disassembler_load(CkDisassembler *disassembler, GBytes *contents, GError **error);

/* Disassembles `functions` (of CkFunction, which it sorts) of that file's `image`. */
CkDump *ck_disassembler_run(CkDisassembler *disassembler, const CkImage *image,
                            GPtrArray *functions, const char *target, bool with_sources,
                            GError **error);
