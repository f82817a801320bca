/* The kernels of an AMDGPU code object, of version 3 or later. */
#pragma once

#include "format/elf_file.h"
#include "kernel/kernel.h"

/* Appends them to `kernels`, with no `file`. `target_id` (may be NULL) serves when the object does
 * not name its own, as in "hipv4-amdgcn-amd-amdhsa--gfx90a". */
bool ck_code_object_read(const CkElf *elf, const char *target_id, GPtrArray *kernels,
                         GError **error);
