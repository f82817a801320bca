/* The kernels of one of NVIDIA's cubins. */
#pragma once

#include "format/elf_file.h"
#include "kernel/kernel.h"

/* Appends them to `kernels`, with no `file`. `target` is a fat binary's name for it, or NULL. */
bool ck_cubin_read(const CkElf *elf, const char *target, GPtrArray *kernels, GError **error);
