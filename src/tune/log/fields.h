/* The arguments of one logged call, as text: from a bench command, or from a line of a profile. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    /* In the order of CkSizeNumber. */
    CK_FIELD_M,
    CK_FIELD_N,
    CK_FIELD_BATCH,
    CK_FIELD_K,
    CK_FIELD_LDD,
    CK_FIELD_LDC,
    CK_FIELD_LDA,
    CK_FIELD_LDB,

    CK_FIELD_FUNCTION,
    CK_FIELD_API,
    CK_FIELD_CALLS,
    CK_FIELD_ALPHA,
    CK_FIELD_ALPHA_IMAGINARY,
    CK_FIELD_TRANS_A,
    CK_FIELD_TRANS_B,
    CK_FIELD_PRECISION,
    CK_FIELD_A_TYPE,
    CK_FIELD_B_TYPE,
    CK_FIELD_C_TYPE,
    CK_FIELD_D_TYPE,
    CK_FIELD_COMPUTE_TYPE,
    CK_FIELD_COMPOSITE_TYPE,
    CK_FIELD_INPUT_TYPE_A,
    CK_FIELD_INPUT_TYPE_B,
    CK_FIELD_BIAS_TYPE,
    CK_FIELD_AUX_TYPE,
    CK_FIELD_FLAGS,
    CK_FIELD_MATH_MODE,
    CK_FIELD_BATCH_MODE,
    CK_FIELD_BIAS_SOURCE,
    CK_FIELD_ACTIVATION,
    CK_FIELD_SCALE_A,
    CK_FIELD_SCALE_B,

    /* These take no value in a command. */
    CK_FIELD_BIAS,
    CK_FIELD_SCALE_C,
    CK_FIELD_SCALE_D,
    CK_FIELD_ALPHA_VECTOR,
    CK_FIELD_GRADIENT,
    CK_FIELD_AUX,
    CK_FIELD_AMAX,
    CK_FIELD_SWIZZLE_A,
    CK_FIELD_SWIZZLE_B,
    CK_FIELD_GROUPED,
    CK_FIELDS
} CkField;

typedef struct {
    const char *values[CK_FIELDS]; /* NULL when absent, and "" for an option with no value */
    const char *conflict;          /* the name of one that has two different values, or NULL */
    const char *stray;             /* the first word that other output has left, or NULL */
    bool is_cut;                   /* a profile's line lacks its closing brace */
    bool is_interrupted;           /* another call follows a command, with nothing to end it */
    double volume;                 /* m n k, summed over the members of a grouped GEMM */
} CkFields;

/* The fields by name, for the next two. */
GHashTable *ck_fields_index_new(void);

/* Each cuts `text` up, and the fields point into it. */
/* "-m 64 --transA T ...", which follows the program's name. */
void ck_fields_from_command(CkFields *fields, GHashTable *index, char *text);
/* "function: matmul, M: 64, ... }", which follows the opening brace. */
void ck_fields_from_profile(CkFields *fields, GHashTable *index, char *text);

/* Its usual name in a command, such as "--ldc". */
const char *ck_field_option(CkField field);
