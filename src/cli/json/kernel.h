/* What `ck kernels` prints with --json. kernel/baseline.c reads it back. */
#pragma once

#include "kernel/listing.h"

/* `compared` says that the rows (CkKernelRow) were made with a baseline. */
void ck_json_print_kernels(const GArray *rows, bool compared);
