/* The formulas of metric definitions, such as `AVG(A / B if B != 0 else None)`. They have
 * Python's syntax and work on one value for each dispatch at once. */
#pragma once

#include "base/error.h"

#define CK_FORMULA_MAX_BYTES 65536
#define CK_FORMULA_MAX_DEPTH 200

typedef enum {
    CK_OP_NUMBER,
    CK_OP_COUNTER,
    CK_OP_CHOOSE, /* a if c else b, from a, c and b */

    /* Of two values, for each dispatch. */
    CK_OP_ADD,
    CK_OP_SUBTRACT,
    CK_OP_MULTIPLY,
    CK_OP_DIVIDE,
    CK_OP_MODULO,
    CK_OP_EQUAL,
    CK_OP_UNEQUAL,
    CK_OP_LESS,
    CK_OP_LESS_OR_EQUAL,
    CK_OP_GREATER,
    CK_OP_GREATER_OR_EQUAL,
    CK_OP_SMALLER_OF,
    CK_OP_LARGER_OF,
    CK_OP_ROUND,
    CK_OP_NOISE_CLAMP,

    CK_OP_TRUNCATE,

    /* Over all dispatches. */
    CK_OP_QUANTILE,
    CK_OP_MEDIAN,
    CK_OP_MEAN,
    CK_OP_SUM,
    CK_OP_MINIMUM,
    CK_OP_MAXIMUM,
    CK_OP_DEVIATION,
} CkOp;

typedef struct {
    CkOp op;
    double number;
    char *counter;
} CkStep;

typedef struct {
    GArray *steps; /* of CkStep, in postfix order */
} CkFormula;

/* `variables` maps the name of each `$variable` to a formula; an unknown one reads as a counter
 * called "$variable", which no run has.
 * Counters are read from the collection level `level` unless that is NULL; those in variables
 * never are. */
CkFormula *ck_formula_parse(const char *text, const char *level, GHashTable *variables,
                            GError **error);
/* `summary` of a counter with any name, such as CK_OP_MEAN. */
CkFormula *ck_formula_of_counter(const char *name, CkOp summary);
void ck_formula_free(CkFormula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkFormula, ck_formula_free)

/* An empty set that owns its names, for the counters that are wanted. */
GHashTable *ck_counter_names_new(void);
/* Adds those that the formula reads. */
void ck_formula_list_counters(const CkFormula *formula, GHashTable *names);
