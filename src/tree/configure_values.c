#include "tree/configure_values.h"

#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "tree/architectures.h"
#include "tree/defines.h"
#include "tree/multi_config.h"
#include "tree/toolchain.h"
#include "tree/verify.h"

#define BUILD_TYPE "CMAKE_BUILD_TYPE"
#define DEFAULT_CONFIGURATION "CMAKE_DEFAULT_BUILD_TYPE"

static CkValueSource source_of(const CkValueSources *sources, const char *name)
{
    CkValueSource source = 0;
    while (source < CK_FROM_NOWHERE && !ck_defines_lookup(sources->defines[source], name))
        source++;
    return source;
}

/* The value that `name` has without ck; NULL when it has none. */
static const char *value_of(const CkValueSources *sources, const char *name)
{
    const CkValueSource source = source_of(sources, name);
    return source < CK_FROM_NOWHERE ? ck_defines_lookup(sources->defines[source], name) : NULL;
}

/* The environment as CMake will see it. */
static const char *environment(const CkValueSources *sources, const char *name)
{
    const char *value =
        sources->environment ? g_hash_table_lookup(sources->environment, name) : NULL;
    return value ? value : ck_getenv(name);
}

/* Whether it took effect, which it does not against a -D. */
static bool set(const CkValueSources *sources, CkValues *values, const char *name,
                const char *value)
{
    if (!value || source_of(sources, name) == CK_FROM_DEFINE)
        return false;
    ck_defines_set(values->defines, name, value);
    return true;
}

static bool needs_default(const CkValueSources *sources, const char *name)
{
    return sources->takes_defaults && !value_of(sources, name);
}

static const char *first_of(const char *a, const char *b)
{
    return a ? a : b;
}

static char *parse_dtypes(const char *text, GError **error)
{
    static const char *const known[] = {"fp64", "fp32", "tf32", "fp16", "bf16",
                                        "fp8",  "bf8",  "int8", NULL};
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) types = ck_split_list(lower, ",; \t");
    size_t good = 0;
    while (types[good] && g_strv_contains(known, types[good]))
        good++;
    if (good > 0 && !types[good])
        return g_strjoinv(";", types);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    ck_error_set(error, CK_ERROR_USAGE,
                 "unknown data type '%s'\nThe types are %s. -DDTYPES=LIST passes any others.",
                 first_of(types[good], text), all);
    return NULL;
}

static bool choose_dtypes(const CkValueSources *sources, CkValues *values, GError **error)
{
    const CkConfigureRequest *request = sources->request;
    const char *typed = first_of(
        request->asked.dtypes, needs_default(sources, "DTYPES") ? request->defaults.dtypes : NULL);
    g_autofree char *list = typed ? parse_dtypes(typed, error) : NULL;
    set(sources, values, "DTYPES", list);
    return list || !typed;
}

/* Whether the user turns on something with this word, as -DKokkos_ENABLE_CUDA=ON or -DMODEL=hip
 * does. It only saves a second CMake run: what CMake then enables has the last word. */
static bool passes_word(const CkValueSources *sources, const char *word)
{
    for (CkValueSource source = CK_FROM_DEFINE; source <= CK_FROM_PRESET; source++) {
        const GPtrArray *defines = sources->defines[source];
        for (guint i = 0; defines && i < defines->len; i++) {
            g_autofree char *upper = g_ascii_strup(defines->pdata[i], -1);
            g_auto(GStrv) parts = ck_split_list(upper, "_:=");
            if (ck_cmake_is_true(ck_define_value(upper)) &&
                g_strv_contains((const char *const *)parts, word))
                return true;
        }
    }
    return false;
}

/* False when the project could be for either. */
static bool find_vendor(const CkValueSources *sources, CkVendor *vendor)
{
    const bool cuda = passes_word(sources, "CUDA");
    if (sources->knows_vendor)
        *vendor = sources->vendor;
    else if (cuda != passes_word(sources, "HIP"))
        *vendor = cuda ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD;
    else
        return false;
    return true;
}

/* This machine's GPUs as a list, and their vendor; or NULL. */
static char *detect_gpus(const CkValueSources *sources, CkVendor *vendor)
{
    const bool is_settled = find_vendor(sources, vendor);
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_THOROUGH);
    ck_warn_each(gpus->problems);
    for (CkVendor each = CK_VENDOR_AMD; each <= CK_VENDOR_NVIDIA; each++) {
        char *list = !is_settled || each == *vendor ? ck_architectures_detect(gpus, each) : NULL;
        if (list) {
            *vendor = each;
            return list;
        }
    }
    return NULL;
}

static void fail_on_native(const CkValueSources *sources, GError **error)
{
    CkVendor vendor = CK_VENDOR_AMD;
    const bool is_settled = find_vendor(sources, &vendor);
    const char *name = vendor == CK_VENDOR_AMD ? "AMD" : "NVIDIA";
    ck_error_set(
        error, CK_ERROR_NOT_FOUND,
        "'native' means this machine's GPUs, and no %s GPU was found\n"
        "Name the one you need, as in: ck configure --gpu %s. 'ck doctor' looks for the cause.",
        is_settled ? name : "AMD or NVIDIA", vendor == CK_VENDOR_AMD ? "gfx90a" : "sm_90");
}

/* The list that the user typed, with this machine's GPUs in place of "native". */
static char *parse_gpus(const CkValueSources *sources, const char *typed, CkVendor *vendor,
                        GError **error)
{
    g_autofree char *lower = g_ascii_strdown(typed, -1);
    g_auto(GStrv) names = ck_split_list(lower, ",; \t");
    for (size_t i = 0; names[i]; i++) {
        if (!g_str_equal(names[i], "native")) {
            if (!ck_architectures_check_name(names[i], error))
                return NULL;
            continue;
        }
        char *detected = detect_gpus(sources, vendor);
        if (!detected) {
            fail_on_native(sources, error);
            return NULL;
        }
        g_free(names[i]);
        names[i] = detected;
    }
    g_autofree char *list = g_strjoinv(";", names);
    return ck_architectures_parse(list, vendor, error);
}

/* Gives `list` to each of the vendor's variables that has no value from `source` or a stronger
 * one. HIP before version 6 reads AMDGPU_TARGETS, and CMake's own HIP language a third name. */
static void set_gpus(const CkValueSources *sources, CkValues *values, const char *list,
                     CkValueSource source)
{
    for (const char *const *name = ck_architecture_variables; *name; name++) {
        const CkValueSource own = source_of(sources, *name);
        const bool is_unused =
            g_str_equal(*name, "GPU_ARCHS") &&
            (!sources->request->asked.gpu || !ck_cmake_is_true(value_of(sources, *name)));
        if (ck_architecture_variable_vendor(*name) != values->vendor || is_unused)
            continue;
        if (own > source)
            set(sources, values, *name, list);
        else if (own == CK_FROM_FILES && sources->was_guessed)
            set(sources, values, *name, value_of(sources, *name));
    }
}

/* Whether `source` names GPUs. */
static bool follow_user_gpus(const CkValueSources *sources, CkValues *values, CkValueSource source)
{
    CkVendor vendor = CK_VENDOR_AMD;
    const bool is_settled = find_vendor(sources, &vendor);
    for (const char *const *name = ck_architecture_variables; *name; name++) {
        const char *list = ck_defines_lookup(sources->defines[source], *name);
        if (!list || (is_settled && ck_architecture_variable_vendor(*name) != vendor))
            continue;
        /* Composable Kernel's GPU_ARCHS asks for a build without the others. */
        const bool is_alone = g_str_equal(*name, "GPU_ARCHS");
        if (!*list && (is_alone || source == CK_FROM_CACHE))
            continue;
        values->vendor = ck_architecture_variable_vendor(*name);
        if (!is_alone && source != CK_FROM_CACHE)
            set_gpus(sources, values, list, source);
        return true;
    }
    return false;
}

static bool name_gpus(const CkValueSources *sources, CkValues *values, const char *typed,
                      GError **error)
{
    g_autofree char *list = parse_gpus(sources, typed, &values->vendor, error);
    if (!list)
        return false;
    set_gpus(sources, values, list, CK_FROM_DEFINE);
    for (const char *const *name = ck_architecture_variables; *name; name++) {
        const char *defined = ck_defines_lookup(sources->defines[CK_FROM_DEFINE], *name);
        if (!defined || ck_architecture_variable_vendor(*name) != values->vendor)
            continue;
        set_gpus(sources, values, defined, CK_FROM_DEFINE);
        return true;
    }
    values->named_gpu = g_steal_pointer(&list);
    return true;
}

static CkVendor guess_vendor(const CkValueSources *sources)
{
    CkVendor vendor = CK_VENDOR_AMD;
    if (find_vendor(sources, &vendor))
        return vendor;
    g_autofree char *rocm = ck_toolchain_find_rocm_compiler();
    return !rocm && ck_toolchain_has_gpu_compiler() ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD;
}

static bool choose_gpus(const CkValueSources *sources, CkValues *values, GError **error)
{
    const CkConfigureRequest *request = sources->request;
    if (request->asked.gpu)
        return name_gpus(sources, values, request->asked.gpu, error);
    for (CkValueSource source = 0; source < CK_FROM_NOWHERE; source++)
        if (follow_user_gpus(sources, values, source))
            return true;
    if (!sources->takes_defaults && !sources->was_guessed) {
        values->vendor = guess_vendor(sources);
        return true;
    }
    if (request->defaults.gpu)
        return name_gpus(sources, values, request->defaults.gpu, error);

    g_autofree char *detected = detect_gpus(sources, &values->vendor);
    const char *variable = environment(sources, "CUDAARCHS");
    if (!detected && (!variable || find_vendor(sources, &values->vendor)))
        values->vendor = guess_vendor(sources);
    else if (!detected)
        values->vendor = CK_VENDOR_NVIDIA;
    const char *list = values->vendor == CK_VENDOR_NVIDIA ? first_of(variable, detected) : detected;
    values->gpu_guessed = !list;
    if (!list && values->vendor == CK_VENDOR_AMD)
        list = CK_FALLBACK_GPU;
    set_gpus(sources, values, list, CK_FROM_FILES);
    return true;
}

static bool check_named_compiler(const CkValueSources *sources, const char *named, GError **error)
{
    g_autofree char *path = ck_toolchain_locate(named);
    if (path || (sources->environment && g_hash_table_contains(sources->environment, "PATH")))
        return true;
    return ck_fail(error, CK_ERROR_NOT_FOUND,
                   "the C++ compiler %s is not here\nName another with -DCMAKE_CXX_COMPILER=PATH.",
                   named);
}

/* Through the environment, which CMake reads only if the project enables that language. */
static void offer_compiler(const CkValueSources *sources, const char *variable, const char *path,
                           CkProc *cmake)
{
    if (path && !environment(sources, variable))
        ck_proc_setenv(cmake, variable, path);
}

/* find_package(hip) looks under no ROCm folder by itself. */
static void offer_rocm_packages(const CkValueSources *sources, CkProc *cmake)
{
    g_autofree char *rocm = ck_toolchain_find_rocm_root();
    const char *before = environment(sources, "CMAKE_PREFIX_PATH");
    if (!rocm)
        return;
    if (!environment(sources, "ROCM_PATH") && !g_str_equal(rocm, CK_USUAL_ROCM_ROOT))
        ck_proc_setenv(cmake, "ROCM_PATH", rocm);
    g_autofree char *path = before ? g_strconcat(before, ":", rocm, NULL) : g_strdup(rocm);
    ck_proc_setenv(cmake, "CMAKE_PREFIX_PATH", path);
}

static bool choose_compilers(const CkValueSources *sources, CkValues *values, CkProc *cmake,
                             GError **error)
{
    if (values->vendor == CK_VENDOR_AMD)
        offer_rocm_packages(sources, cmake);
    if (ck_cmake_is_true(first_of(value_of(sources, "CMAKE_TOOLCHAIN_FILE"),
                                  environment(sources, "CMAKE_TOOLCHAIN_FILE"))))
        return true;
    const char *named = value_of(sources, "CMAKE_CXX_COMPILER");
    if (!named && !sources->keeps_cache)
        named = environment(sources, "CXX");
    if (named && !check_named_compiler(sources, named, error))
        return false;
    if (values->vendor == CK_VENDOR_NVIDIA) {
        g_autofree char *nvcc = ck_toolchain_find_cuda_compiler();
        values->lacks_gpu_compiler = !nvcc && !value_of(sources, "CMAKE_CUDA_COMPILER");
        if (!ck_is_installed("nvcc"))
            offer_compiler(sources, "CUDACXX", nvcc, cmake);
        return true;
    }
    g_autofree char *rocm = ck_toolchain_find_rocm_compiler();
    values->lacks_gpu_compiler = !rocm && !named && !environment(sources, "HIPCXX");
    /* CMake refuses hipcc as the compiler of its HIP language. */
    if (rocm && !g_str_has_suffix(rocm, "hipcc") && (!named || g_str_equal(named, rocm)))
        offer_compiler(sources, "HIPCXX", rocm, cmake);
    const CkTree *earlier = sources->earlier_tree;
    const bool managed_without = !sources->takes_defaults && !sources->was_guessed &&
                                 ck_tree_is_configured(earlier) &&
                                 !ck_tree_value(earlier, "CMAKE_CXX_COMPILER");
    if (!named && !sources->keeps_cache && !managed_without)
        values->rocm_compiler = g_steal_pointer(&rocm);
    return true;
}

/* A type of the project's own can be told from a mistake only once CMake has run, but a near miss
 * of a standard one can now, before anything is removed. */
static bool check_build_type(const CkValueSources *sources, const char *type, GError **error)
{
    if (ck_build_type_is_standard(type))
        return true;
    for (CkValueSource source = 0; source < CK_FROM_NOWHERE; source++)
        if (ck_build_type_has_flags(type, sources->defines[source]))
            return true;
    g_autoptr(GError) unknown = NULL;
    if (!ck_build_type_explain_unknown(type, &unknown))
        return true;
    g_propagate_error(error, g_steal_pointer(&unknown));
    return false;
}

static bool choose_build_type(const CkValueSources *sources, CkValues *values, GError **error)
{
    const CkConfigureRequest *request = sources->request;
    const bool is_open = needs_default(sources, BUILD_TYPE) && !environment(sources, BUILD_TYPE);
    const char *named =
        first_of(request->asked.build_type, is_open ? request->defaults.build_type : NULL);
    if (named && !check_build_type(sources, named, error))
        return false;
    if (set(sources, values, BUILD_TYPE, first_of(named, is_open ? "Release" : NULL)))
        values->named_build_type = g_strdup(named);
    return true;
}

/* `name` as `types` write it, or NULL. */
static const char *find_type(const GPtrArray *types, const char *name)
{
    for (guint i = 0; name && i < types->len; i++)
        if (g_ascii_strcasecmp(types->pdata[i], name) == 0)
            return types->pdata[i];
    return NULL;
}

/* Those that the tree is going to have. A project may add some that are not in the cache. */
static GPtrArray *list_configurations(const CkValueSources *sources)
{
    static const char name[] = "CMAKE_CONFIGURATION_TYPES";
    const char *list = first_of(value_of(sources, name), environment(sources, name));
    g_auto(GStrv) names = ck_split_list(first_of(list, "Debug;Release;RelWithDebInfo"), ";");
    GPtrArray *types = ck_strings_new();
    for (size_t i = 0; names[i]; i++)
        ck_strings_add_once(types, names[i]);
    if (list && g_strcmp0(list, ck_defines_lookup(sources->defines[CK_FROM_CACHE], name)) == 0)
        ck_tree_add_configurations(sources->earlier_tree->dir, types);
    return types;
}

/* A tree of several configurations has no build type, but a default one, which ck builds. */
static bool choose_configuration(const CkValueSources *sources, CkValues *values, GError **error)
{
    const CkConfigureRequest *request = sources->request;
    g_autoptr(GPtrArray) types = list_configurations(sources);
    const char *earlier = value_of(sources, DEFAULT_CONFIGURATION);
    const char *named =
        first_of(ck_defines_lookup(request->defines, BUILD_TYPE), request->asked.build_type);
    if (!named && !earlier && needs_default(sources, BUILD_TYPE))
        named = request->defaults.build_type;
    if (named && !find_type(types, named)) {
        g_autofree char *all = ck_strings_join(types, ", ");
        return ck_fail(error, CK_ERROR_FAILED,
                       "this " CK_MULTI_CONFIG " tree has the configurations %s, but no %s\n"
                       "To add it, list them all in -DCMAKE_CONFIGURATION_TYPES.",
                       all, named);
    }
    const bool loses_default = earlier && !find_type(types, earlier);
    const bool is_open = sources->takes_defaults || loses_default;
    const GPtrArray *preset = sources->defines[CK_FROM_PRESET];
    const char *const candidates[] = {
        named,
        ck_defines_lookup(preset, DEFAULT_CONFIGURATION),
        ck_defines_lookup(preset, BUILD_TYPE),
        earlier,
        sources->keeps_cache ? NULL : value_of(sources, BUILD_TYPE),
        is_open ? "Release" : NULL,
        loses_default && types->len ? types->pdata[0] : NULL,
    };
    const char *type = NULL;
    for (size_t i = 0; !type && i < G_N_ELEMENTS(candidates); i++)
        type = find_type(types, candidates[i]);
    if (set(sources, values, DEFAULT_CONFIGURATION, type))
        values->named_build_type = g_strdup(named);
    return true;
}

bool ck_values_choose(const CkValueSources *sources, CkValues *values, CkProc *cmake,
                      GError **error)
{
    values->defines = ck_strings_new();
    if (!choose_dtypes(sources, values, error) || !choose_gpus(sources, values, error))
        return false;
    if (!choose_compilers(sources, values, cmake, error))
        return false;
    if (needs_default(sources, "BUILD_TESTING"))
        set(sources, values, "BUILD_TESTING", "ON");
    return sources->is_multi_config ? choose_configuration(sources, values, error)
                                    : choose_build_type(sources, values, error);
}

void ck_values_clear(CkValues *values)
{
    g_clear_pointer(&values->defines, g_ptr_array_unref);
    g_free(values->named_gpu);
    g_free(values->named_build_type);
    g_free(values->rocm_compiler);
    *values = (CkValues){0};
}
