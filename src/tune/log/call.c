#include "tune/log/call.h"

#define BIT(type) (1U << (type))

/* rocblas_gemm_flags */
enum {
    FLAG_PACKED_INT8 = 0x1,
    FLAG_ALT_F16 = 0x4,
    FLAG_ALT_F16_ROUND = 0x10,
    FLAG_STOCHASTIC = 0x20,
};

typedef struct {
    CkCall *call;
    CkGemmType *type;
    CkBlasLibrary library;
    const char *const *values;
    const char *precision; /* of the matrices that name none; may be NULL */
    char letter[2];        /* the s of rocblas_sgemm */
    bool is_batched;
    bool is_extended;
} Reader;

G_GNUC_PRINTF(2, 3) static bool refuse(const Reader *reader, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_vsnprintf(reader->call->reason, sizeof reader->call->reason, format, args);
    va_end(args);
    return false;
}

static bool require(const Reader *reader, CkField field)
{
    return (reader->values[field] && *reader->values[field]) ||
           refuse(reader, CK_CALL_DAMAGED "it lacks %s", ck_field_option(field));
}

static bool refuse_value(const Reader *reader, CkField field)
{
    return refuse(reader, CK_CALL_DAMAGED "%s is '%.32s'", ck_field_option(field),
                  reader->values[field]);
}

static bool is_one_of(const char *value, const char *words)
{
    const size_t length = value ? strlen(value) : 0;
    for (const char *word = words; length > 0 && *word; word += *word == ' ') {
        if (strcspn(word, " ") == length && g_ascii_strncasecmp(word, value, length) == 0)
            return true;
        word += strcspn(word, " ");
    }
    return false;
}

static bool is_on(const Reader *reader, CkField field)
{
    return reader->values[field] && !is_one_of(reader->values[field], "false 0 none");
}

static bool skip_prefix(const char **text, const char *prefix)
{
    const bool has = g_str_has_prefix(*text, prefix);
    *text += has ? strlen(prefix) : 0;
    return has;
}

/* "gemm_strided_batched_ex" in a command, "rocblas_sgemm_batched" in a profile. */
static bool read_rocblas_function(Reader *reader)
{
    if (!require(reader, CK_FIELD_FUNCTION))
        return false;
    const char *name = reader->values[CK_FIELD_FUNCTION];
    if (skip_prefix(&name, "rocblas_") && *name && strchr("hsdcz", *name)) {
        reader->letter[0] = *name++;
        reader->precision = reader->letter;
    }
    const bool is_gemm = skip_prefix(&name, "gemm");
    if (skip_prefix(&name, "_batched")) {
        reader->is_batched = true;
        reader->type->traits |= CK_GEMM_POINTER_BATCH;
    }
    reader->is_batched |= skip_prefix(&name, "_strided_batched");
    reader->is_extended = skip_prefix(&name, "_ex3") || skip_prefix(&name, "_ex");
    skip_prefix(&name, "_64");
    reader->call->is_gemm = is_gemm && !*name;
    return reader->call->is_gemm ||
           refuse(reader, "%.48s is no GEMM", reader->values[CK_FIELD_FUNCTION]);
}

/* For a command as hipBLASLt prints it. */
static bool check_printed(const Reader *reader, const CkFields *fields)
{
    const char *mode = reader->values[CK_FIELD_BATCH_MODE];
    if (!require(reader, CK_FIELD_COMPUTE_TYPE))
        return false;
    if (mode && !is_one_of(mode, "0 1"))
        return refuse_value(reader, CK_FIELD_BATCH_MODE);
    return !fields->stray ||
           refuse(reader, CK_CALL_DAMAGED "'%.32s' is no argument", fields->stray);
}

/* Ranks that share a stream cut each other's lines. What a library prints last shows that a line
 * is whole, and the benchmarks' defaults must not stand in for the rest. */
static bool check_whole(const Reader *reader, const CkFields *fields)
{
    if (fields->is_cut)
        return refuse(reader, CK_CALL_DAMAGED "it lacks its closing brace");
    if (fields->conflict)
        return refuse(reader, CK_CALL_DAMAGED "%s has two values", fields->conflict);
    if (reader->library == CK_BLAS_HIPBLASLT)
        return !reader->values[CK_FIELD_API] || check_printed(reader, fields);
    if (!require(reader, CK_FIELD_LDC) || (reader->is_batched && !require(reader, CK_FIELD_BATCH)))
        return false;
    return !reader->is_extended || reader->precision || reader->values[CK_FIELD_COMPOSITE_TYPE] ||
           require(reader, CK_FIELD_COMPUTE_TYPE);
}

/* rocBLAS ends with a batch count or flags, and a part of a number is a number too. hipBLASLt ends
 * with the activation, which older versions leave out when there is none. */
static bool check_end(const Reader *reader, const CkFields *fields)
{
    const bool end_matters =
        reader->library == CK_BLAS_ROCBLAS
            ? reader->is_batched || reader->is_extended
            : reader->values[CK_FIELD_API] && !reader->values[CK_FIELD_ACTIVATION];
    return !fields->is_interrupted || !end_matters ||
           refuse(reader, CK_CALL_DAMAGED "another call begins before its end");
}

/* Leaves `*number` alone when the field is absent. */
static bool read_number(const Reader *reader, CkField field, uint64_t most, uint64_t *number)
{
    return !reader->values[field] ||
           g_ascii_string_to_unsigned(reader->values[field], 10, 0, most, number, NULL) ||
           refuse_value(reader, field);
}

static bool read_operation(const Reader *reader, CkField field, CkGemmTrait transpose,
                           CkGemmTrait conjugate)
{
    const char *value = reader->values[field] ?: "N";
    const bool is_complex = BIT(reader->type->input) & (BIT(CK_DATA_C32) | BIT(CK_DATA_C64));
    reader->type->traits |= is_one_of(value, "T C") ? transpose : 0;
    reader->type->traits |= is_one_of(value, "C") && is_complex ? conjugate : 0;
    return is_one_of(value, "N T C") || refuse_value(reader, field);
}

static bool read_sizes(const Reader *reader)
{
    if (!require(reader, CK_FIELD_M) || !require(reader, CK_FIELD_N) ||
        !require(reader, CK_FIELD_K))
        return false;
    uint32_t *size = reader->call->gemm.size;
    for (CkField field = CK_FIELD_M; field <= CK_FIELD_LDB; field++) {
        uint64_t number = field == CK_FIELD_BATCH;
        if (!read_number(reader, field, G_MAXUINT32, &number))
            return false;
        size[field] = (uint32_t)number;
    }
    if (reader->library == CK_BLAS_ROCBLAS && !reader->is_batched)
        size[CK_SIZE_BATCH] = 1;
    if (reader->library == CK_BLAS_ROCBLAS && !(reader->is_extended && size[CK_SIZE_LDD]))
        size[CK_SIZE_LDD] = size[CK_SIZE_LDC];
    return true;
}

static bool is_zero(const char *value)
{
    char *end = NULL;
    return value && g_ascii_strtod(value, &end) == 0 && end != value && !*end;
}

/* With an alpha of 0, both libraries skip the product. */
static bool check_not_empty(const Reader *reader)
{
    const char *imaginary = reader->values[CK_FIELD_ALPHA_IMAGINARY];
    if (is_zero(reader->values[CK_FIELD_ALPHA]) && (!imaginary || is_zero(imaginary)))
        reader->call->work = 0;
    return reader->call->work > 0 || refuse(reader, "it multiplies nothing: a size or alpha is 0");
}

static bool parse_data(const Reader *reader, const char *name, CkDataType *type)
{
    static const char *const names[CK_DATA_UNKNOWN] = {
        [CK_DATA_F32] = "f32_r s",       [CK_DATA_F64] = "f64_r d",
        [CK_DATA_C32] = "f32_c c",       [CK_DATA_C64] = "f64_c z",
        [CK_DATA_F16] = "f16_r h",       [CK_DATA_I32] = "i32_r",
        [CK_DATA_BF16] = "bf16_r",       [CK_DATA_I8] = "i8_r",
        [CK_DATA_F8] = "f8_r f8_fnuz_r", [CK_DATA_BF8] = "bf8_r bf8_fnuz_r",
    };
    for (*type = 0; *type < CK_DATA_UNKNOWN; (*type)++)
        if (names[*type] && is_one_of(name, names[*type]))
            return true;
    return refuse(reader, "ck does not know the data type '%.32s'", name);
}

static bool read_matrix(const Reader *reader, CkField field, CkDataType *type)
{
    const char *name = reader->values[field] ?: reader->precision;
    return name ? parse_data(reader, name, type) : require(reader, field);
}

static CkDataType joint_input(CkDataType a, CkDataType b)
{
    if (a == b)
        return a;
    if (ck_data_type_is_fp8(a) && ck_data_type_is_fp8(b))
        return a == CK_DATA_F8 ? CK_DATA_F8_BF8 : CK_DATA_BF8_F8;
    return ck_data_type_is_fp8(a) ? b : ck_data_type_is_fp8(b) ? a : CK_DATA_UNKNOWN;
}

static bool read_input(const Reader *reader)
{
    CkGemmType *type = reader->type;
    CkDataType a = type->a;
    CkDataType b = type->b;
    const char *name_a = reader->values[CK_FIELD_INPUT_TYPE_A];
    const char *name_b = reader->values[CK_FIELD_INPUT_TYPE_B];
    if ((name_a && !parse_data(reader, name_a, &a)) || (name_b && !parse_data(reader, name_b, &b)))
        return false;
    type->input = joint_input(a, b);
    /* Tensile names such a pair once, for both matrices. */
    if (a == type->a && b == type->b && ck_data_type_is_fp8(a) && ck_data_type_is_fp8(b))
        type->a = type->b = type->input;
    return true;
}

static bool read_compute(const Reader *reader)
{
    CkGemmType *type = reader->type;
    const char *name =
        reader->values[CK_FIELD_COMPOSITE_TYPE] ?: reader->values[CK_FIELD_COMPUTE_TYPE];
    if (reader->library == CK_BLAS_ROCBLAS && (!name || !reader->is_extended))
        name = reader->precision;
    name = name ?: "f32_r";
    skip_prefix(&name, "c_");
    type->compute = CK_DATA_F32;
    if (is_one_of(name, "f32 f8_f8_f32 f8_bf8_f32 bf8_f8_f32 bf8_bf8_f32"))
        return ck_data_type_is_fp8(type->input) ||
               refuse(reader, "ck cannot express the conversion to 8 bits in gemm_ex3");
    if (is_one_of(name, "xf32_r"))
        type->traits |= type->input == CK_DATA_F32 ? CK_GEMM_XF32 : 0;
    else if (is_one_of(name, "f32_f16_r f32_fast_f16_r"))
        type->input = CK_DATA_F16;
    else if (is_one_of(name, "f32_bf16_r f32_fast_bf16_r"))
        type->input = CK_DATA_BF16;
    else
        return parse_data(reader, name, &type->compute);
    return true;
}

/* What Tensile or TensileLite accepts. */
static bool has_kernels(const CkGemmType *type)
{
    const unsigned floats = BIT(CK_DATA_F32) | BIT(CK_DATA_F16) | BIT(CK_DATA_BF16);
    const unsigned integers = BIT(CK_DATA_I32) | BIT(CK_DATA_I8);
    const unsigned plain = BIT(CK_DATA_F32) | BIT(CK_DATA_F64) | BIT(CK_DATA_C32) |
                           BIT(CK_DATA_C64) | BIT(CK_DATA_F16);
    const unsigned output = BIT(type->output);
    if (type->input == type->output && type->input == type->compute)
        return output & plain;
    if (type->compute == CK_DATA_I32)
        return (type->input == CK_DATA_I8 || type->input == CK_DATA_I8X4) && (output & integers);
    if (type->compute != CK_DATA_F32)
        return false;
    if (ck_data_type_is_fp8(type->input))
        return output & (floats | BIT(CK_DATA_F8) | BIT(CK_DATA_BF8));
    if (type->input == CK_DATA_I8)
        return output & (integers | BIT(CK_DATA_F16) | BIT(CK_DATA_BF16));
    if (type->input == CK_DATA_F16)
        return output & (BIT(CK_DATA_F32) | BIT(CK_DATA_F16) | BIT(CK_DATA_F8));
    return type->input == CK_DATA_BF16 && (output & floats);
}

static bool read_data_types(const Reader *reader)
{
    CkGemmType *type = reader->type;
    CkDataType c = CK_DATA_UNKNOWN;
    if (!read_matrix(reader, CK_FIELD_A_TYPE, &type->a) ||
        !read_matrix(reader, CK_FIELD_B_TYPE, &type->b))
        return false;
    if (!read_matrix(reader, CK_FIELD_C_TYPE, &c) ||
        !read_matrix(reader, CK_FIELD_D_TYPE, &type->output))
        return false;
    type->aux = type->output;
    if (!read_input(reader) || !read_compute(reader))
        return false;
    if (c != type->output)
        return refuse(reader, "Tensile has one data type for C and D");
    return has_kernels(type) ||
           refuse(reader, "Tensile has no GEMM from %s and %s to %s, computed in %s",
                  ck_data_type_name(type->a, false), ck_data_type_name(type->b, false),
                  ck_data_type_name(type->output, false), ck_data_type_name(type->compute, false));
}

/* A command has their sum. A profile names one flag, and says "invalid" for several. */
static bool read_flags(const Reader *reader, uint64_t *flags)
{
    static const struct {
        const char *names;
        unsigned flags;
    } words[] = {
        {"none use_cu_efficiency check_solution_index", 0},
        {"fp16_alt_impl", FLAG_ALT_F16},
        {"fp16_alt_impl_round", FLAG_ALT_F16_ROUND},
        {"stochastic_rounding", FLAG_STOCHASTIC},
    };
    const char *value = reader->values[CK_FIELD_FLAGS];
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        *flags = words[i].flags;
        if (is_one_of(value, words[i].names))
            return true;
    }
    *flags = 0;
    if (!is_one_of(value, "invalid"))
        return read_number(reader, CK_FIELD_FLAGS, G_MAXUINT32, flags);
    const bool matter =
        reader->type->input == CK_DATA_F16 || ck_data_type_is_fp8(reader->type->input);
    return !matter || refuse(reader, "a profile hides several flags, which ROCBLAS_LAYER=2 shows");
}

static bool read_rocblas_modes(const Reader *reader)
{
    CkGemmType *type = reader->type;
    uint64_t flags = 0;
    if (!read_flags(reader, &flags))
        return false;
    if (type->input == CK_DATA_I8 && (flags & FLAG_PACKED_INT8))
        return refuse(reader, "ck cannot express packed 8-bit integers");
    if (type->input == CK_DATA_F16 && type->compute == CK_DATA_F32 && (flags & FLAG_ALT_F16))
        type->traits |= CK_GEMM_ALT_F16 | (flags & FLAG_ALT_F16_ROUND ? CK_GEMM_ALT_F16_ROUND : 0);
    if (ck_data_type_is_fp8(type->input) && (flags & FLAG_STOCHASTIC))
        type->traits |= CK_GEMM_STOCHASTIC;
    if (type->input == CK_DATA_F32 && is_one_of(reader->values[CK_FIELD_MATH_MODE], "1"))
        type->traits |= CK_GEMM_XF32;
    return true;
}

/* Over the years: no value, then a letter, then a number. */
static bool read_scales(const Reader *reader, CkField field)
{
    const char *mode = reader->values[field];
    if (!is_on(reader, field))
        return true;
    if (!*mode || is_one_of(mode, "s 1 true"))
        reader->type->traits |= CK_GEMM_SCALAR_SCALES;
    else if (is_one_of(mode, "v 2"))
        reader->type->traits |= CK_GEMM_VECTOR_SCALES;
    else
        return refuse(reader, "ck cannot express block scales (%s %.16s)", ck_field_option(field),
                      mode);
    if (reader->type->traits & CK_GEMM_VECTOR_SCALES)
        reader->type->traits &= ~(unsigned)CK_GEMM_SCALAR_SCALES;
    return true;
}

static bool read_bias(const Reader *reader)
{
    CkGemmType *type = reader->type;
    const char *name = reader->values[CK_FIELD_BIAS_TYPE];
    CkDataType bias = ck_data_type_is_fp8(type->output) ? type->compute : type->output;
    if (name && !is_one_of(name, "default") && !parse_data(reader, name, &bias))
        return false;
    type->bias_types = BIT(bias);
    const char *source =
        type->traits & CK_GEMM_GRADIENT ? reader->values[CK_FIELD_BIAS_SOURCE] : "";
    type->traits |= is_one_of(source, "a") ? CK_GEMM_BIAS_FROM_A : 0;
    type->traits |= is_one_of(source, "b") ? CK_GEMM_BIAS_FROM_B : 0;
    return true;
}

static bool read_epilogue(const Reader *reader)
{
    static const struct {
        CkField field;
        unsigned traits;
    } switches[] = {
        {CK_FIELD_BIAS, CK_GEMM_BIAS},
        {CK_FIELD_ACTIVATION, CK_GEMM_ACTIVATION},
        {CK_FIELD_SCALE_C, CK_GEMM_SCALE_CD},
        {CK_FIELD_SCALE_D, CK_GEMM_SCALE_CD},
        {CK_FIELD_ALPHA_VECTOR, CK_GEMM_ALPHA_VECTOR},
        {CK_FIELD_GRADIENT, CK_GEMM_GRADIENT},
        {CK_FIELD_AUX, CK_GEMM_AUX | CK_GEMM_ACTIVATION},
        {CK_FIELD_AMAX, CK_GEMM_AMAX},
        {CK_FIELD_SWIZZLE_A, CK_GEMM_SWIZZLE_A},
        {CK_FIELD_SWIZZLE_B, CK_GEMM_SWIZZLE_B},
        {CK_FIELD_BATCH_MODE, CK_GEMM_POINTER_BATCH},
    };
    CkGemmType *type = reader->type;
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        type->traits |= is_on(reader, switches[i].field) ? switches[i].traits : 0;
    if (is_on(reader, CK_FIELD_ACTIVATION) &&
        !is_one_of(reader->values[CK_FIELD_ACTIVATION],
                   "relu gelu dgelu drelu swish silu sigmoid clamp"))
        return refuse(reader, "ck does not know the activation '%.32s'",
                      reader->values[CK_FIELD_ACTIVATION]);
    const char *aux = type->traits & CK_GEMM_AUX ? reader->values[CK_FIELD_AUX_TYPE] : NULL;
    if (aux && !parse_data(reader, aux, &type->aux))
        return false;
    if ((type->traits & CK_GEMM_BIAS) && !read_bias(reader))
        return false;
    return read_scales(reader, CK_FIELD_SCALE_A) && read_scales(reader, CK_FIELD_SCALE_B);
}

static bool read_gemm(Reader *reader, const CkFields *fields)
{
    CkCall *call = reader->call;
    const bool is_rocblas = reader->library == CK_BLAS_ROCBLAS;
    if (!read_number(reader, CK_FIELD_CALLS, G_MAXUINT32, &call->count) ||
        (is_rocblas && !read_rocblas_function(reader)))
        return false;
    if (is_on(reader, CK_FIELD_GROUPED)) {
        call->work = 2 * fields->volume;
        return refuse(reader, "ck cannot express a grouped GEMM");
    }
    if (!check_whole(reader, fields) || !read_sizes(reader))
        return false;
    const bool has_types = read_data_types(reader);
    call->work = ck_gemm_work(&call->gemm);
    if (!has_types || !check_end(reader, fields) || !check_not_empty(reader))
        return false;
    return read_operation(reader, CK_FIELD_TRANS_A, CK_GEMM_TRANSPOSE_A, CK_GEMM_CONJUGATE_A) &&
           read_operation(reader, CK_FIELD_TRANS_B, CK_GEMM_TRANSPOSE_B, CK_GEMM_CONJUGATE_B) &&
           (is_rocblas ? read_rocblas_modes(reader) : read_epilogue(reader));
}

void ck_call_read(CkCall *call, CkBlasLibrary library, const CkFields *fields)
{
    *call = (CkCall){.count = 1, .is_gemm = true};
    Reader reader = {call, &call->gemm.type, library, fields->values,
                     .precision = fields->values[CK_FIELD_PRECISION]};
    const bool is_printed = library == CK_BLAS_HIPBLASLT && fields->values[CK_FIELD_API];
    call->goes_on = is_printed && fields->is_interrupted && !fields->values[CK_FIELD_ACTIVATION];
    if (!read_gemm(&reader, fields))
        return;
    if (is_printed)
        call->risk = CK_CALL_MAY_MIX;
    else if (reader.is_extended && !fields->values[CK_FIELD_FLAGS])
        call->risk = CK_CALL_MAY_LACK_FLAGS;
    for (CkSizeNumber i = CK_SIZE_LDD; i < CK_SIZE_NUMBERS; i++)
        if (call->gemm.size[i] <= ck_gemm_tight_dimension(&call->gemm, i))
            call->gemm.size[i] = 0;
}
