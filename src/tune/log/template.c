#include "tune/log/template.h"

#include "format/yaml_scalar.h"

#define PROBLEMS "BenchmarkProblems"
#define FINAL "BenchmarkFinalParameters"
#define BIAS_TYPES "BiasDataTypeList"

static bool check_problem(const CkYamlDoc *doc, const CkYaml *problem, GError **error)
{
    const char *operation = ck_yaml_text(ck_yaml_at(problem, 0), "OperationType");
    if (problem->type != CK_YAML_LIST || g_strcmp0(operation, "GEMM") != 0)
        return ck_yaml_fail(error, doc, problem,
                            "a template's problem must be a list of its type, with "
                            "'OperationType: GEMM', and its groups");
    for (size_t i = 1; i < problem->length; i++)
        if (problem->items[i]->type != CK_YAML_MAP)
            return ck_yaml_fail(error, doc, problem->items[i], "a group must be a mapping");
    return true;
}

static bool check_template(const CkYamlDoc *doc, GError **error)
{
    const CkYaml *problems = ck_yaml_get(doc->root, PROBLEMS);
    if (!ck_yaml_is(problems, CK_YAML_LIST) || problems->length == 0)
        return ck_yaml_fail(error, doc, problems,
                            "a template must be a tuning config, with a list of " PROBLEMS);
    for (size_t i = 0; i < problems->length; i++)
        if (!check_problem(doc, problems->items[i], error))
            return false;
    return true;
}

CkYamlDoc *ck_template_load(const char *path, GError **error)
{
    g_autoptr(CkYamlDoc) doc = ck_yaml_load(path, error);
    return doc && check_template(doc, error) ? g_steal_pointer(&doc) : NULL;
}

static const CkYaml *architecture_of(const CkYamlDoc *template)
{
    return ck_yaml_get(ck_yaml_get(template->root, "LibraryLogic"), "ArchitectureName");
}

const char *ck_template_architecture(const CkYamlDoc *template)
{
    const CkYaml *name = architecture_of(template);
    return ck_yaml_text(ck_yaml_get(name, "Architecture") ?: name, NULL);
}

int64_t ck_template_cu_count(const CkYamlDoc *template)
{
    return ck_yaml_int(architecture_of(template), "CUCount", 0);
}

static bool has_matrix_instructions(const CkYaml *node)
{
    if (ck_yaml_length(ck_yaml_get(node, "MatrixInstruction")) > 0)
        return true;
    for (size_t i = 0; i < ck_yaml_length(node); i++)
        if (has_matrix_instructions(ck_yaml_at(node, i)))
            return true;
    return false;
}

/* A bit for each ck_gemm_instruction_type. Tensile rejects the instructions of another. */
static unsigned instructions_of(const CkYaml *problem)
{
    const CkYaml *type = ck_yaml_at(problem, 0);
    const CkGemmType offered = ck_gemm_type_read(type);
    const bool is_bound = ck_yaml_get(type, "DataType") && has_matrix_instructions(problem);
    return is_bound ? 1U << ck_gemm_instruction_type(&offered) : ~0U;
}

unsigned ck_template_lacking_instructions(const CkYamlDoc *template)
{
    const CkYaml *problems = ck_yaml_get(template->root, PROBLEMS);
    unsigned offered = 0;
    for (size_t i = 0; i < ck_yaml_length(problems); i++)
        offered |= instructions_of(ck_yaml_at(problems, i));
    return ~offered;
}

/* Matrix instructions go with the input's type, and ways of loading with the transposes. */
static int likeness(const CkGemmType *offered, const CkGemmType *call)
{
    const unsigned differing = offered->traits ^ call->traits;
    const bool is_same_input = offered->input == call->input && !(differing & CK_GEMM_XF32);
    const bool is_akin = ck_gemm_instruction_type(offered) == ck_gemm_instruction_type(call);
    return 16 * is_akin + 8 * is_same_input +
           4 * !(differing & (CK_GEMM_TRANSPOSE_A | CK_GEMM_TRANSPOSE_B)) +
           2 * ck_gemm_type_has_same_data(offered, call) + ck_gemm_type_serves(offered, call);
}

const CkYaml *ck_template_choose(const CkYamlDoc *template, const CkGemmType *call)
{
    const CkYaml *problems = ck_yaml_get(template->root, PROBLEMS);
    const CkYaml *best = NULL;
    int most = -1;
    for (size_t i = 0; i < ck_yaml_length(problems); i++) {
        const CkGemmType offered = ck_gemm_type_read(ck_yaml_at(ck_yaml_at(problems, i), 0));
        const bool suits =
            instructions_of(ck_yaml_at(problems, i)) & 1U << ck_gemm_instruction_type(call);
        if (suits && likeness(&offered, call) > most) {
            most = likeness(&offered, call);
            best = ck_yaml_at(problems, i);
        }
    }
    return best;
}

static const CkYaml *new_word(CkYamlDoc *doc, const char *text)
{
    return ck_yaml_new_scalar(doc, ck_yaml_resolve(text), text, strlen(text));
}

static const CkYaml *new_flow_list(CkYamlDoc *doc, const CkYaml *const *items, size_t length)
{
    CkYaml *list = ck_yaml_new_collection(doc, CK_YAML_LIST, items, length);
    list->style = CK_YAML_FLOW;
    return list;
}

static const CkYaml *new_pair(CkYamlDoc *doc, const char *key, const CkYaml *value)
{
    return ck_yaml_with(doc, ck_yaml_new_collection(doc, CK_YAML_MAP, NULL, 0), key, value);
}

/* A NULL `word` removes the key. */
static void set(CkYamlDoc *doc, const CkYaml **map, const char *key, const char *word)
{
    *map = ck_yaml_with(doc, *map, key, word ? new_word(doc, word) : NULL);
}

/* The logs do not tell the encodings apart. Tensile, and TensileLite until 2025, have one set of
 * names, and stop at the other. */
bool ck_template_wants_fnuz(const CkYamlDoc *template, bool is_for_hipblaslt)
{
    const CkYaml *problems = ck_yaml_get(template->root, PROBLEMS);
    for (size_t i = 0; i < ck_yaml_length(problems); i++) {
        const CkYaml *type = ck_yaml_at(ck_yaml_at(problems, i), 0);
        for (size_t j = 0; j < ck_yaml_length(type); j++) {
            const CkYaml *value = ck_yaml_at(type, j);
            const CkDataType data = ck_data_type_read(type, value, CK_DATA_UNKNOWN);
            if (ck_yaml_is(value, CK_YAML_STRING) && ck_data_type_is_fp8(data))
                return g_ascii_strcasecmp(value->text, ck_data_type_name(data, true)) == 0;
        }
    }
    return is_for_hipblaslt && g_str_has_prefix(ck_template_architecture(template) ?: "", "gfx94");
}

static void set_data_types(CkYamlDoc *doc, const CkYaml **type, const CkGemmType *call, bool fnuz)
{
    static const char *const derived[] = {
        "DataTypeE",    "DataTypeAmaxD", "ActivationComputeDataType",
        BIAS_TYPES,     "UseScaleAB",    "UseScaleCD",
        "MacDataTypeA", "MacDataTypeB"};
    for (size_t i = 0; i < G_N_ELEMENTS(derived); i++)
        set(doc, type, derived[i], NULL);
    set(doc, type, "DataType", ck_data_type_name(call->input, fnuz));
    set(doc, type, "DataTypeA", call->a == call->input ? NULL : ck_data_type_name(call->a, fnuz));
    set(doc, type, "DataTypeB", call->b == call->input ? NULL : ck_data_type_name(call->b, fnuz));
    set(doc, type, "DestDataType", ck_data_type_name(call->output, fnuz));
    set(doc, type, "ComputeDataType", ck_data_type_name(call->compute, fnuz));
    set(doc, type, "HighPrecisionAccumulate", call->compute == call->input ? "false" : "true");
}

static void set_traits(CkYamlDoc *doc, const CkYaml **type, const CkGemmType *call)
{
    const unsigned had = ck_gemm_type_read(*type).traits;
    unsigned unwanted = had & CK_GEMM_STRICT & ~call->traits;
    /* Tensile gives a gradient with an activation an auxiliary matrix too. */
    if ((call->traits & CK_GEMM_GRADIENT) && !(call->traits & CK_GEMM_ACTIVATION))
        unwanted |= CK_GEMM_ACTIVATION;
    for (const CkTraitKey *key = ck_trait_keys; key->key; key++)
        if (key->trait & unwanted)
            set(doc, type, key->key, NULL);
    for (const CkTraitKey *key = ck_trait_keys; key->key; key++)
        if (key->trait & call->traits & ~had)
            set(doc, type, key->key, key->value);
    const char *activations = ck_yaml_text(*type, "ActivationType") ?: "";
    if ((call->traits & CK_GEMM_ACTIVATION) && !g_str_has_suffix(activations, "all"))
        set(doc, type, "ActivationType", "hipblaslt_all");
    set(doc, type, "TransposeA", call->traits & CK_GEMM_TRANSPOSE_A ? "true" : "false");
    set(doc, type, "TransposeB", call->traits & CK_GEMM_TRANSPOSE_B ? "true" : "false");
    set(doc, type, "UseBeta", "true");
    set(doc, type, "Batched", "true");
}

static const CkYaml *list_data_types(CkYamlDoc *doc, unsigned types)
{
    const CkYaml *items[CK_DATA_UNKNOWN];
    size_t count = 0;
    for (CkDataType type = 0; type < CK_DATA_UNKNOWN; type++)
        if (types & 1U << type)
            items[count++] = new_word(doc, ck_data_type_name(type, false));
    return new_flow_list(doc, items, count);
}

/* Those of hipBLASLt's own libraries: the type of the sums, and a 16-bit output's. */
static unsigned usual_bias_types(const CkGemmType *type)
{
    return 1U << type->compute | (1U << type->output & (1U << CK_DATA_F16 | 1U << CK_DATA_BF16));
}

const CkYaml *ck_template_adapt_type(CkYamlDoc *template, const CkYaml *problem,
                                     const CkGemmType *call, bool fnuz)
{
    const CkYaml *type = ck_yaml_at(problem, 0);
    const CkGemmType offered = ck_gemm_type_read(type);
    const bool has_same_data = ck_gemm_type_has_same_data(&offered, call);
    if (!has_same_data)
        set_data_types(template, &type, call, fnuz);
    set_traits(template, &type, call);
    const CkGemmType adapted = ck_gemm_type_read(type);
    if ((call->traits & CK_GEMM_AUX) && adapted.aux != call->aux)
        set(template, &type, "DataTypeE", ck_data_type_name(call->aux, fnuz));
    const unsigned kept = has_same_data ? offered.bias_types : 0;
    const unsigned bias_types = (kept ?: usual_bias_types(call)) | call->bias_types;
    if ((adapted.traits & CK_GEMM_BIAS) && bias_types != adapted.bias_types)
        type = ck_yaml_with(template, type, BIAS_TYPES, list_data_types(template, bias_types));
    return type;
}

static bool are_bias_types_of(const CkYaml *list, const CkYaml *type)
{
    const unsigned known = ck_gemm_type_read(type).bias_types;
    for (size_t i = 0; i < ck_yaml_length(list); i++)
        if (!(known & 1U << ck_data_type_read(type, ck_yaml_at(list, i), CK_DATA_UNKNOWN)))
            return false;
    return ck_yaml_length(list) > 0;
}

/* TensileLite wants to be told which bias and activation to time. */
static const CkYaml *new_final(CkYamlDoc *doc, const CkYaml *old, const CkYaml *type,
                               const CkYaml *sizes)
{
    const CkGemmType gemm = ck_gemm_type_read(type);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    g_ptr_array_add(items, (gpointer)new_pair(doc, "ProblemSizes", sizes));
    unsigned untold = gemm.traits;
    for (size_t i = 0; ck_yaml_is(old, CK_YAML_LIST) && i < old->length; i++) {
        const CkYaml *item = old->items[i];
        const CkYaml *bias = ck_yaml_get(item, "BiasTypeArgs");
        if (ck_yaml_get(item, "ProblemSizes") || (bias && !are_bias_types_of(bias, type)))
            continue;
        untold &= bias ? ~(unsigned)CK_GEMM_BIAS : ~0U;
        untold &= ck_yaml_get(item, "ActivationArgs") ? ~(unsigned)CK_GEMM_ACTIVATION : ~0U;
        g_ptr_array_add(items, (gpointer)item);
    }
    if (untold & CK_GEMM_BIAS) {
        const CkYaml *first = list_data_types(doc, gemm.bias_types & -gemm.bias_types);
        g_ptr_array_add(items, (gpointer)new_pair(doc, "BiasTypeArgs", first));
    }
    if (untold & CK_GEMM_ACTIVATION) {
        const CkYaml *none = new_pair(doc, "Enum", new_word(doc, "none"));
        const CkYaml *setting = new_flow_list(doc, &none, 1);
        g_ptr_array_add(items,
                        (gpointer)new_pair(doc, "ActivationArgs", new_flow_list(doc, &setting, 1)));
    }
    return ck_yaml_new_collection(doc, CK_YAML_LIST, (const CkYaml *const *)items->pdata,
                                  items->len);
}

/* Tensile stops at a custom kernel of another problem type, unless "*" named it. */
static const CkYaml *without_custom_kernels(CkYamlDoc *doc, const CkYaml *group)
{
    const CkYaml *first = ck_yaml_at(ck_yaml_get(group, "CustomKernels"), 0);
    if (first && g_strcmp0(ck_yaml_text(first, NULL), "*") != 0) {
        set(doc, &group, "CustomKernels", NULL);
        set(doc, &group, "InternalSupportParams", NULL);
    }
    return group;
}

const CkYaml *ck_template_fill(CkYamlDoc *template, const CkYaml *problem, const CkYaml *type,
                               const CkYaml *sizes)
{
    const CkYaml *problems = ck_yaml_get(template->root, PROBLEMS);
    const CkGemmType before = ck_gemm_type_read(ck_yaml_at(problem, 0));
    const CkGemmType after = ck_gemm_type_read(type);
    const bool is_same_type = memcmp(&before, &after, sizeof before) == 0;
    const CkYaml *no_group = ck_yaml_new_collection(template, CK_YAML_MAP, NULL, 0);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    g_ptr_array_add(items, (gpointer)type);
    for (size_t i = 0; i < ck_yaml_length(problems); i++) {
        const CkYaml *alike = ck_yaml_at(problems, i);
        if (!ck_yaml_equal(ck_yaml_at(alike, 0), ck_yaml_at(problem, 0)))
            continue;
        for (size_t j = 1; j < MAX(ck_yaml_length(alike), 2); j++) {
            const CkYaml *group = ck_yaml_at(alike, j) ?: no_group;
            group = is_same_type ? group : without_custom_kernels(template, group);
            CkYaml *filled =
                ck_yaml_with(template, group, FINAL,
                             new_final(template, ck_yaml_get(group, FINAL), type, sizes));
            filled->style = CK_YAML_BLOCK;
            g_ptr_array_add(items, filled);
        }
    }
    return ck_yaml_new_collection(template, CK_YAML_LIST, (const CkYaml *const *)items->pdata,
                                  items->len);
}
