/* What the user asks of sbatch, in its options (`arguments`, strings) and its SBATCH_* variables.
 * As in sbatch, an option outweighs a variable, the last one counts, and names may be shortened. */
#pragma once

#include "base/error.h"

typedef enum {
    CK_SBATCH_CLUSTERS,
    CK_SBATCH_EXCLUDE,
    CK_SBATCH_GRES,
    CK_SBATCH_OUTPUT,
} CkSbatchOption;

/* Borrowed; NULL when the user gave none. */
const char *ck_sbatch_value(const GPtrArray *arguments, CkSbatchOption option);

/* Refuses the options with which ck would lose track of its jobs. */
bool ck_sbatch_check(const GPtrArray *arguments, GError **error);

/* The --gres that gives a job its GPU and whatever else the user asks for, or NULL when the user's
 * request will do as it is. `wanted` is ck's own --gres, or NULL. The caller frees it. */
char *ck_sbatch_gres(const GPtrArray *arguments, const char *wanted);
