/* What `ck kernels` prints with --json. kernel/baseline.c reads it back. */
#pragma once

#include "format/json.h"
#include "kernel/listing.h"

typedef struct {
    bool compared; /* the rows were made with a baseline */
    bool with_loops;
    bool with_assembly;
    bool with_diffs;
} CkKernelsJson;

/* `rows` (CkKernelRow) are of the kernels in `set`. */
void ck_json_print_kernels(const GArray *rows, const CkKernelSet *set, CkKernelsJson parts);

/* Only which kernels changed, for another command's JSON. */
void ck_json_add_kernel_changes(CkJson *parent, const char *key, const GArray *rows);
