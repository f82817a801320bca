/* Gives kernels their hot loop and their instructions. */
#pragma once

#include "kernel/kernel.h"

typedef struct {
    const GPtrArray *compilers; /* paths, beside which a disassembler is looked for first */
    bool keeps_assembly;
    bool with_sources;
} CkDisassemblyRequest;

/* Passes over those of `kernels` that come from saved JSON, or have what is asked for. */
bool ck_kernels_disassemble(const GPtrArray *kernels, const CkDisassemblyRequest *request,
                            GError **error);
