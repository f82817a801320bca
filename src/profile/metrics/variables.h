/* The `$variables` of formulas: facts about the GPU, and the unit that counts are divided by. */
#pragma once

#include <glib.h>

typedef enum {
    CK_PER_DEFAULT = -1,
    CK_PER_KERNEL,
    CK_PER_WAVE,
    CK_PER_CYCLE,
    CK_PER_SECOND,
} CkNormalization;

/* "per_kernel" and so on, by CkNormalization; ends with NULL. */
extern const char *const ck_normalization_names[];

/* Name -> formula. `system` holds the columns of sysinfo.csv. */
GHashTable *ck_variables_new(GHashTable *system, CkNormalization normalization);
void ck_variables_average_by_sums(GHashTable *variables);
