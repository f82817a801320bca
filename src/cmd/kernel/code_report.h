/* The parts of the report of `ck kernels` that show machine code. `rows` are of CkKernelRow. */
#pragma once

#include "cmd/kernel/report.h"

/* The short name or, for instances that were paired, the template arguments that differ. The caller
 * frees it. */
char *ck_kernels_row_name(const CkKernelRow *row);
void ck_kernels_add_name(CkTable *table, const CkKernelRow *row, CkKernelsView view);
bool ck_kernels_have_one_target(const GArray *rows);

/* The rows are all of one vendor. */
void ck_kernels_add_loops(CkReport *report, const GArray *rows, CkKernelsView view);

/* The differences and disassemblies that the view asks for. */
void ck_kernels_add_code(CkReport *report, const GArray *rows, CkKernelsView view);
