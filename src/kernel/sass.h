/* NVIDIA's machine code, read without a disassembler: where it holds addresses, and what it calls.
 * Instructions are understood from sm_70. Older code is hashed as it stands. */
#pragma once

#include "kernel/image.h"

#define CK_SASS_FIRST_KNOWN_SM 70

/* 90 for sm_90a. */
unsigned ck_sass_sm_number(const CkElf *elf);

/* Borrows `elf`. */
CkImage *ck_sass_image_new(const CkElf *elf);

bool ck_sass_stores_to_stack(CkBytes code, uint64_t offset);
/* How many registers the instruction at `offset` stores to local or shared memory. */
unsigned ck_sass_registers_stored(CkBytes code, uint64_t offset);
