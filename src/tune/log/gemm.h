/* A GEMM, in the terms that decide which of Tensile's kernels can run it. */
#pragma once

#include "format/yaml.h"

/* In the order of Tensile's own numbers, as far as its versions agree. The 8-bit floats stand for
 * whichever encoding the GPU has. */
typedef enum {
    CK_DATA_F32,
    CK_DATA_F64,
    CK_DATA_C32,
    CK_DATA_C64,
    CK_DATA_F16,
    CK_DATA_I8X4,
    CK_DATA_I32,
    CK_DATA_BF16,
    CK_DATA_I8,
    CK_DATA_XF32,
    CK_DATA_F8,
    CK_DATA_BF8,
    CK_DATA_F8_BF8,
    CK_DATA_BF8_F8,
    CK_DATA_UNKNOWN,
} CkDataType;

typedef enum {
    /* A kernel runs only the calls that agree with it on these. */
    CK_GEMM_TRANSPOSE_A = 1 << 0,
    CK_GEMM_TRANSPOSE_B = 1 << 1,
    CK_GEMM_CONJUGATE_A = 1 << 2,
    CK_GEMM_CONJUGATE_B = 1 << 3,
    CK_GEMM_POINTER_BATCH = 1 << 4,
    CK_GEMM_XF32 = 1 << 5,
    CK_GEMM_ALT_F16 = 1 << 6,
    CK_GEMM_ALT_F16_ROUND = 1 << 7,
    CK_GEMM_STOCHASTIC = 1 << 8,
    CK_GEMM_GRADIENT = 1 << 9,
    CK_GEMM_AUX = 1 << 10,
    CK_GEMM_BIAS_FROM_A = 1 << 11,
    CK_GEMM_BIAS_FROM_B = 1 << 12,
    CK_GEMM_SWIZZLE_A = 1 << 13,
    CK_GEMM_SWIZZLE_B = 1 << 14,
    CK_GEMM_AMAX = 1 << 15,
    CK_GEMM_GROUPED = 1 << 16,
    CK_GEMM_SPARSE = 1 << 17,
    CK_GEMM_BLOCK_SCALES = 1 << 18,
    CK_GEMM_STRICT = (1 << 19) - 1,
    /* One that has these also runs the calls that do without. */
    CK_GEMM_BIAS = 1 << 19,
    CK_GEMM_ACTIVATION = 1 << 20,
    CK_GEMM_SCALAR_SCALES = 1 << 21,
    CK_GEMM_VECTOR_SCALES = 1 << 22,
    CK_GEMM_SCALE_CD = 1 << 23,
    CK_GEMM_ALPHA_VECTOR = 1 << 24,
} CkGemmTrait;

/* Has no padding, so that it can be compared as bytes. */
typedef struct {
    CkDataType a, b;
    CkDataType input; /* what A and B are multiplied as */
    CkDataType output;
    CkDataType compute;
    CkDataType aux;
    unsigned bias_types; /* a bit for each CkDataType */
    unsigned traits;     /* of CkGemmTrait */
} CkGemmType;

/* In the order of an Exact size. */
typedef enum {
    CK_SIZE_M,
    CK_SIZE_N,
    CK_SIZE_BATCH,
    CK_SIZE_K,
    CK_SIZE_LDD,
    CK_SIZE_LDC,
    CK_SIZE_LDA,
    CK_SIZE_LDB,
    CK_SIZE_NUMBERS,
    CK_SIZE_INDICES = CK_SIZE_LDD,
} CkSizeNumber;

typedef struct {
    CkGemmType type;
    uint32_t size[CK_SIZE_NUMBERS]; /* a leading dimension is 0 unless it pads its matrix */
} CkGemm;

/* Tensile's letters. With `fnuz`, an 8-bit float gets TensileLite's name for gfx942's encoding. */
const char *ck_data_type_name(CkDataType type, bool fnuz);
bool ck_data_type_is_fp8(CkDataType type);
/* From letters or a number in `problem_type`, which shows whose numbers they are. */
CkDataType ck_data_type_read(const CkYaml *problem_type, const CkYaml *value, CkDataType fallback);

/* Of a config or a logic file, with Tensile's defaults. */
CkGemmType ck_gemm_type_read(const CkYaml *problem_type);
bool ck_gemm_type_has_same_data(const CkGemmType *a, const CkGemmType *b);
/* Whether the kernels of a problem type can run the call. */
bool ck_gemm_type_serves(const CkGemmType *kernels, const CkGemmType *call);
/* One input type for all that have the same matrix instructions. */
CkDataType ck_gemm_instruction_type(const CkGemmType *type);
/* For people, such as "TN BBS bias". The caller frees it. */
char *ck_gemm_type_describe(const CkGemmType *type);

/* The smallest leading dimension that the size allows. */
uint32_t ck_gemm_tight_dimension(const CkGemm *gemm, CkSizeNumber leading);
/* Floating-point operations in one call. */
double ck_gemm_work(const CkGemm *gemm);

/* A trait that one key of a problem type turns on. */
typedef struct {
    CkGemmTrait trait;
    const char *key;
    const char *value; /* as YAML */
    const char *label; /* for people; NULL for one that shows in another way */
} CkTraitKey;

/* Ends with a NULL key. */
extern const CkTraitKey ck_trait_keys[];
