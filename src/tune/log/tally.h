/* Counts the calls in hipBLASLt's and rocBLAS's logs, in memory that does not grow with a log. */
#pragma once

#include "tune/log/call.h"

#define CK_TALLY_MAX_SHAPES 250000
/* Further calls that cannot be expressed are counted together. */
#define CK_TALLY_MAX_REFUSALS 10000
/* Of one call's text. A line may hold many, and any amount of other output. */
#define CK_TALLY_MAX_CALL_BYTES 65536

typedef struct {
    CkGemm gemm;
    uint64_t calls;
    unsigned forms; /* private */
} CkShape;

typedef struct {
    char *reason;
    char *text;  /* the start of the call, as it was first logged */
    char *place; /* "FILE:LINE" */
    uint64_t calls;
    double work;
} CkRefusal;

typedef struct {
    GHashTable *shapes;                /* a set of CkShape */
    GPtrArray *refusals;               /* of CkRefusal, in the order of the logs */
    uint64_t calls[CK_BLAS_LIBRARIES]; /* of GEMMs, refused or not */
    double work;                       /* of those */
    /* A bit for each ck_gemm_instruction_type whose calls are refused. Set it before any log. */
    unsigned lacking_instructions;
    GHashTable *known_refusals;
    GHashTable *field_index; /* private */
    unsigned libraries;
} CkTally;

/* `libraries` has a bit for each CkBlasLibrary whose calls count. */
CkTally *ck_tally_new(unsigned libraries);
/* The file may be gzipped, or a pipe. */
bool ck_tally_add_log(CkTally *tally, const char *path, GError **error);
void ck_tally_free(CkTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTally, ck_tally_free)
