/* Renders tables as CSV for programs and spreadsheets: a number as its exact value, without its
 * unit, and text in full. Text that a spreadsheet would run as a formula gets a leading '. */
#pragma once

#include "cli/report.h"

void ck_table_write_csv(const CkTable *table, FILE *stream);
