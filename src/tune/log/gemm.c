#include "tune/log/gemm.h"

const CkTraitKey ck_trait_keys[] = {
    {CK_GEMM_CONJUGATE_A, "ComplexConjugateA", "true", NULL},
    {CK_GEMM_CONJUGATE_B, "ComplexConjugateB", "true", NULL},
    {CK_GEMM_POINTER_BATCH, "StridedBatched", "false", "pointer-batch"},
    {CK_GEMM_XF32, "F32XdlMathOp", "X", "xf32"},
    {CK_GEMM_ALT_F16, "Fp16AltImpl", "true", "alt"},
    {CK_GEMM_ALT_F16_ROUND, "Fp16AltImplRound", "true", "round"},
    {CK_GEMM_STOCHASTIC, "StochasticRounding", "true", "stochastic"},
    {CK_GEMM_GRADIENT, "Gradient", "true", "gradient"},
    {CK_GEMM_AUX, "UseE", "true", "aux"},
    {CK_GEMM_BIAS_FROM_A, "BiasSrc", "A", "from-A"},
    {CK_GEMM_BIAS_FROM_B, "BiasSrc", "B", "from-B"},
    {CK_GEMM_SWIZZLE_A, "SwizzleTensorA", "true", "swizzle-A"},
    {CK_GEMM_SWIZZLE_B, "SwizzleTensorB", "true", "swizzle-B"},
    {CK_GEMM_AMAX, "OutputAmaxD", "true", "amax"},
    {CK_GEMM_GROUPED, "GroupedGemm", "true", "grouped"},
    {CK_GEMM_SPARSE, "Sparse", "1", "sparse"},
    {CK_GEMM_BLOCK_SCALES, "MXBlockA", "32", NULL},
    {CK_GEMM_BLOCK_SCALES, "MXBlockB", "32", NULL},
    {CK_GEMM_BIAS, "UseBias", "1", "bias"},
    {CK_GEMM_ACTIVATION, "Activation", "true", "activation"},
    {CK_GEMM_SCALAR_SCALES, "UseScaleAB", "Scalar", "scales"},
    {CK_GEMM_VECTOR_SCALES, "UseScaleAB", "Vector", "vector-scales"},
    {CK_GEMM_SCALE_CD, "UseScaleCD", "true", "scale-CD"},
    {CK_GEMM_ALPHA_VECTOR, "UseScaleAlphaVec", "1", "alpha-vector"},
    {0},
};

static const struct {
    const char *letters;
    const char *word;
    const char *fnuz;
} data_types[] = {
    {"S", "single"},
    {"D", "double"},
    {"C", "complexSingle"},
    {"Z", "complexDouble"},
    {"H", "half"},
    {"4xi8", "int8x4"},
    {"I", "int32"},
    {"B", "bfloat16"},
    {"I8", "int8"},
    {"X", "xfloat32"},
    {"F8", "float8", "F8N"},
    {"B8", "bfloat8", "B8N"},
    {"F8B8", "float8Bfloat8", "F8B8N"},
    {"B8F8", "bfloat8Float8", "B8F8N"},
    {"?", "?"},
};

const char *ck_data_type_name(CkDataType type, bool fnuz)
{
    return fnuz && data_types[type].fnuz ? data_types[type].fnuz : data_types[type].letters;
}

bool ck_data_type_is_fp8(CkDataType type)
{
    return type >= CK_DATA_F8 && type <= CK_DATA_BF8_F8;
}

/* TensileLite has a 64-bit integer before XF32, and later added a second set of 8-bit floats. */
static CkDataType from_number(int64_t number, bool is_lite)
{
    const int64_t set = CK_DATA_UNKNOWN - CK_DATA_F8;
    if (is_lite && number == CK_DATA_XF32)
        return CK_DATA_UNKNOWN;
    if (is_lite && number > CK_DATA_XF32)
        number--;
    if (is_lite && number >= CK_DATA_UNKNOWN)
        number -= set;
    return number >= 0 && number < CK_DATA_UNKNOWN ? (CkDataType)number : CK_DATA_UNKNOWN;
}

CkDataType ck_data_type_read(const CkYaml *problem_type, const CkYaml *value, CkDataType fallback)
{
    const char *text = ck_yaml_text(value, NULL);
    if (!text)
        return fallback;
    if (ck_yaml_is(value, CK_YAML_INT))
        return from_number(ck_yaml_int(value, NULL, -1), ck_yaml_get(problem_type, "UseBias"));
    for (CkDataType type = 0; type < CK_DATA_UNKNOWN; type++)
        if (g_ascii_strcasecmp(text, data_types[type].letters) == 0 ||
            g_ascii_strcasecmp(text, data_types[type].word) == 0 ||
            g_ascii_strcasecmp(text, ck_data_type_name(type, true)) == 0)
            return type;
    return CK_DATA_UNKNOWN;
}

static CkDataType read_data(const CkYaml *problem_type, const char *key, CkDataType fallback)
{
    return ck_data_type_read(problem_type, ck_yaml_get(problem_type, key), fallback);
}

static bool has_trait(const CkYaml *problem_type, const CkTraitKey *key)
{
    const CkYaml *value = ck_yaml_get(problem_type, key->key);
    if (!value)
        return false;
    if (key->trait == CK_GEMM_XF32)
        return ck_data_type_read(problem_type, value, CK_DATA_F32) == CK_DATA_XF32;
    if (key->trait == CK_GEMM_ACTIVATION)
        return ck_yaml_truthy(value, NULL) &&
               g_str_has_suffix(ck_yaml_text(problem_type, "ActivationType") ?: "", "all");
    if (key->trait == CK_GEMM_POINTER_BATCH)
        return !ck_yaml_truthy(value, NULL);
    if (!g_ascii_isupper(*key->value))
        return ck_yaml_truthy(value, NULL);
    if (value->type == CK_YAML_BOOL) /* as UseScaleAB once was */
        return key->trait == CK_GEMM_SCALAR_SCALES && ck_yaml_truthy(value, NULL);
    return g_strcmp0(ck_yaml_text(value, NULL), key->value) == 0;
}

static unsigned read_bias_types(const CkYaml *problem_type, const CkGemmType *type)
{
    const CkYaml *list = ck_yaml_get(problem_type, "BiasDataTypeList");
    if (!list)
        return 1U << type->input | 1U << type->compute | 1U << type->output;
    unsigned types = 0;
    for (size_t i = 0; i < ck_yaml_length(list); i++)
        types |= 1U << ck_data_type_read(problem_type, ck_yaml_at(list, i), CK_DATA_UNKNOWN);
    return types;
}

/* Current TensileLite can name the type that each matrix is multiplied as. */
static CkDataType read_input(const CkYaml *problem_type)
{
    const CkDataType both = read_data(problem_type, "DataType", CK_DATA_UNKNOWN);
    const CkDataType a = read_data(problem_type, "MacDataTypeA", both);
    const CkDataType b = read_data(problem_type, "MacDataTypeB", both);
    if (a == CK_DATA_F8 && b == CK_DATA_BF8)
        return CK_DATA_F8_BF8;
    if (a == CK_DATA_BF8 && b == CK_DATA_F8)
        return CK_DATA_BF8_F8;
    return a == b ? a : CK_DATA_UNKNOWN;
}

CkGemmType ck_gemm_type_read(const CkYaml *problem_type)
{
    CkGemmType type = {.input = read_input(problem_type)};
    type.a = read_data(problem_type, "DataTypeA", type.input);
    type.b = read_data(problem_type, "DataTypeB", type.input);
    type.output = read_data(problem_type, "DestDataType", type.input);
    type.aux = read_data(problem_type, "DataTypeE", type.output);
    type.compute = read_data(problem_type, "ComputeDataType", type.output);
    if (ck_yaml_truthy(problem_type, "HighPrecisionAccumulate") &&
        (type.compute == CK_DATA_F16 || type.compute == CK_DATA_BF16))
        type.compute = CK_DATA_F32;
    if (ck_yaml_truthy(problem_type, "TransposeA"))
        type.traits |= CK_GEMM_TRANSPOSE_A;
    if (!ck_yaml_get(problem_type, "TransposeB") || ck_yaml_truthy(problem_type, "TransposeB"))
        type.traits |= CK_GEMM_TRANSPOSE_B;
    for (const CkTraitKey *key = ck_trait_keys; key->key; key++)
        type.traits |= has_trait(problem_type, key) ? key->trait : 0;
    if (type.traits & CK_GEMM_BIAS)
        type.bias_types = read_bias_types(problem_type, &type);
    return type;
}

bool ck_gemm_type_has_same_data(const CkGemmType *a, const CkGemmType *b)
{
    return a->a == b->a && a->b == b->b && a->input == b->input && a->output == b->output &&
           a->compute == b->compute;
}

bool ck_gemm_type_serves(const CkGemmType *kernels, const CkGemmType *call)
{
    if (!ck_gemm_type_has_same_data(kernels, call) ||
        ((call->traits & CK_GEMM_AUX) && kernels->aux != call->aux))
        return false;
    return !((kernels->traits ^ call->traits) & CK_GEMM_STRICT) &&
           !(call->traits & ~kernels->traits) && !(call->bias_types & ~kernels->bias_types);
}

CkDataType ck_gemm_instruction_type(const CkGemmType *type)
{
    switch (type->input) {
    case CK_DATA_F32:
        return type->traits & CK_GEMM_XF32 ? CK_DATA_XF32 : CK_DATA_F32;
    case CK_DATA_C32:
        return CK_DATA_F32;
    case CK_DATA_C64:
        return CK_DATA_F64;
    case CK_DATA_BF16:
        return CK_DATA_F16;
    default:
        return ck_data_type_is_fp8(type->input) ? CK_DATA_F8 : type->input;
    }
}

static char operation(const CkGemmType *type, CkGemmTrait transpose, CkGemmTrait conjugate)
{
    return type->traits & conjugate ? 'C' : type->traits & transpose ? 'T' : 'N';
}

char *ck_gemm_type_describe(const CkGemmType *type)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%c%c ", operation(type, CK_GEMM_TRANSPOSE_A, CK_GEMM_CONJUGATE_A),
                    operation(type, CK_GEMM_TRANSPOSE_B, CK_GEMM_CONJUGATE_B));
    if (type->a != type->input || type->b != type->input)
        g_string_append_printf(text, "%s%s_", data_types[type->a].letters,
                               data_types[type->b].letters);
    g_string_append_printf(text, "%s%s%s", data_types[type->input].letters,
                           data_types[type->output].letters, data_types[type->compute].letters);
    for (const CkTraitKey *key = ck_trait_keys; key->key; key++)
        if (key->label && (type->traits & key->trait))
            g_string_append_printf(text, " %s", key->label);
    return g_string_free(text, FALSE);
}

uint32_t ck_gemm_tight_dimension(const CkGemm *gemm, CkSizeNumber leading)
{
    if (leading == CK_SIZE_LDA)
        return gemm->size[gemm->type.traits & CK_GEMM_TRANSPOSE_A ? CK_SIZE_K : CK_SIZE_M];
    if (leading == CK_SIZE_LDB)
        return gemm->size[gemm->type.traits & CK_GEMM_TRANSPOSE_B ? CK_SIZE_N : CK_SIZE_K];
    return gemm->size[CK_SIZE_M];
}

double ck_gemm_work(const CkGemm *gemm)
{
    double work = gemm->type.input == CK_DATA_C32 || gemm->type.input == CK_DATA_C64 ? 8 : 2;
    for (int i = 0; i < CK_SIZE_INDICES; i++)
        work *= gemm->size[i];
    return work;
}
