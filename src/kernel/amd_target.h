/* The GPU that the header of an AMDGPU code object names. */
#pragma once

#include "format/elf_file.h"

/* Without its features: "gfx90a", or "unknown". */
const char *ck_amd_processor(CkElfHeader header);
/* Interned: "gfx942", "gfx90a:sramecc+:xnack-", or "unknown". */
const char *ck_amd_target(CkElfHeader header);
