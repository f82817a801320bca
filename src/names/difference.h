/* How two instances of one template differ. Both are mangled, or plain text. */
#pragma once

#include "names/parse.h"

CkNameNode *ck_name_forest_parse_symbol(CkNameForest *forest, const char *symbol);

/* How many template arguments differ, at any depth. */
unsigned ck_name_distance(const CkNameNode *before, const CkNameNode *after);

/* "gemm<Grid<…, 256 → 128, …>, true>"; NULL when no argument differs. The caller frees it. */
char *ck_name_difference(const char *before, const char *after);
