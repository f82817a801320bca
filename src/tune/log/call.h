/* What a logged call asks of Tensile. */
#pragma once

#include "tune/log/fields.h"
#include "tune/log/gemm.h"

typedef enum {
    CK_BLAS_HIPBLASLT,
    CK_BLAS_ROCBLAS,
    CK_BLAS_LIBRARIES
} CkBlasLibrary;

#define CK_CALL_DAMAGED "a damaged line: "

/* What the text of a call alone cannot rule out. */
typedef enum {
    CK_CALL_NO_RISK,
    CK_CALL_MAY_MIX,        /* with another command of hipBLASLt's */
    CK_CALL_MAY_LACK_FLAGS, /* which rocBLAS prints last, and people leave out */
} CkCallRisk;

typedef struct {
    CkGemm gemm;
    uint64_t count; /* of the calls that the line stands for */
    double work;    /* of one; 0 when the line does not show it */
    bool is_gemm;   /* false for another function of the library */
    bool goes_on;   /* another call begins in it, and may hold its rest */
    CkCallRisk risk;
    char reason[128]; /* why no config can express it; "" when one can */
} CkCall;

void ck_call_read(CkCall *call, CkBlasLibrary library, const CkFields *fields);
