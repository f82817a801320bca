/* AMD's machine code, read without a disassembler: where it holds addresses, and what it calls. */
#pragma once

#include "kernel/image.h"

/* Borrows `elf`. */
CkImage *ck_amd_image_new(const CkElf *elf);
