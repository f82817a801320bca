#include "tree/configure_values.h"

#include "base/message.h"
#include "base/text.h"
#include "tree/architectures.h"
#include "tree/check.h"
#include "tree/multi_config.h"
#include "tree/toolchain.h"

#define FALLBACK_GPU "gfx950"
#define DEFAULT_CONFIGURATION "CMAKE_DEFAULT_BUILD_TYPE"

typedef struct {
    CkVendor vendor;
    char *list; /* NULL leaves it to the project */
} Target;

static const char *from_preset(const CkConfigureSources *sources, const char *name)
{
    return sources->preset ? g_hash_table_lookup(sources->preset->variables, name) : NULL;
}

/* What the preset, the cache or an earlier -D says; NULL when they are silent or empty. */
static const char *standing(const CkConfigureSources *sources, const char *name)
{
    const char *const values[] = {
        sources->preset_beats_cache ? from_preset(sources, name) : NULL,
        g_hash_table_lookup(sources->cache, name),
        ck_defines_lookup(sources->choices->defines, name),
        from_preset(sources, name),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (values[i])
            return *values[i] ? values[i] : NULL;
    return NULL;
}

static const char *defined(const CkConfigureSources *sources, const char *name)
{
    return ck_defines_lookup(sources->request->defines, name);
}

static const char *in_effect(const CkConfigureSources *sources, const char *name)
{
    const char *value = defined(sources, name);
    return value ? value : standing(sources, name);
}

/* The environment as CMake will see it. */
static const char *environment(const CkConfigureSources *sources, const char *name)
{
    const char *value =
        sources->preset ? g_hash_table_lookup(sources->preset->environment, name) : NULL;
    return value ? value : ck_getenv(name);
}

static void set(const CkConfigureSources *sources, CkProc *cmake, const char *name,
                const char *value)
{
    if (value && !defined(sources, name))
        ck_proc_addf(cmake, "-D%s=%s", name, value);
}

static const char *first_of(const char *a, const char *b)
{
    return a ? a : b;
}

static char *parse_dtypes(const char *text, GError **error)
{
    static const char *const known[] = {"fp64", "fp32", "tf32", "fp16",
                                        "bf16", "fp8",  "bf8",  "int8"};
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        g_ptr_array_add(names, (gpointer)known[i]);
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) types = ck_split_list(lower, ",; \t");
    size_t good = 0;
    while (types[good] && ck_strings_contain(names, types[good]))
        good++;
    if (good > 0 && !types[good])
        return g_strjoinv(";", types);
    g_autofree char *all = ck_strings_join(names, ", ");
    ck_error_set(error, CK_ERROR_USAGE,
                 "unknown data type '%s'\nThe types are %s. -DDTYPES=LIST passes any others.",
                 first_of(types[good], text), all);
    return NULL;
}

static bool add_dtypes(const CkConfigureSources *sources, CkProc *cmake, GError **error)
{
    const CkConfigureRequest *request = sources->request;
    const char *kept = standing(sources, "DTYPES");
    const char *typed = first_of(request->asked.dtypes, kept ? NULL : request->defaults.dtypes);
    g_autofree char *list = typed ? parse_dtypes(typed, error) : g_strdup(kept);
    set(sources, cmake, "DTYPES", list);
    return list || !typed;
}

typedef const char *(*Lookup)(const CkConfigureSources *sources, const char *name);

/* Whether `lookup` settles the target. Composable Kernel's GPU_ARCHS asks for a build without
 * GPU_TARGETS. */
static bool target_from(const CkConfigureSources *sources, Lookup lookup, Target *target)
{
    static const char *const names[] = {"GPU_ARCHS", "GPU_TARGETS", "AMDGPU_TARGETS",
                                        "CMAKE_HIP_ARCHITECTURES", "CMAKE_CUDA_ARCHITECTURES"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *list = lookup(sources, names[i]);
        if (!list || (i == 0 && !*list))
            continue;
        target->vendor = strstr(names[i], "CUDA") ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD;
        target->list = i == 0 ? NULL : g_strdup(list);
        return true;
    }
    return false;
}

static bool is_cuda_only(const CkLanguages *languages)
{
    return languages->mentions_cuda && !languages->mentions_hip;
}

static bool may_use(const CkLanguages *languages, CkVendor vendor)
{
    if (vendor == CK_VENDOR_AMD)
        return !is_cuda_only(languages) && !languages->requires_cuda;
    return !languages->requires_hip && (languages->mentions_cuda || !languages->mentions_hip);
}

static bool detect_target(const CkConfigureSources *sources, Target *target)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_THOROUGH);
    ck_warn_each(gpus->problems);
    for (CkVendor vendor = CK_VENDOR_AMD; !target->list && vendor <= CK_VENDOR_NVIDIA; vendor++)
        if (may_use(&sources->languages, vendor))
            target->list = ck_architectures_detect(gpus, target->vendor = vendor);
    return target->list != NULL;
}

/* The list as typed, with this machine's GPUs in place of "native". */
static char *expand_native(const CkConfigureSources *sources, const char *typed, GError **error)
{
    g_auto(GStrv) names = ck_split_list(typed, ",; \t");
    char **native = names;
    while (*native && g_ascii_strcasecmp(*native, "native") != 0)
        native++;
    if (!*native)
        return g_strdup(typed);
    Target found = {0};
    if (detect_target(sources, &found)) {
        g_free(*native);
        *native = found.list;
        return g_strjoinv(";", names);
    }
    const bool amd = may_use(&sources->languages, CK_VENDOR_AMD);
    const bool nvidia = may_use(&sources->languages, CK_VENDOR_NVIDIA);
    ck_error_set(
        error, CK_ERROR_NOT_FOUND,
        "'native' stands for this machine's GPUs, and no %s GPU was found\n"
        "Name the one you need, as in: ck configure --gpu %s. 'ck doctor' looks for the cause.",
        amd == nvidia ? "AMD or NVIDIA"
        : amd         ? "AMD"
                      : "NVIDIA",
        amd ? "gfx90a" : "sm_90");
    return NULL;
}

static void guess_target(const CkConfigureSources *sources, Target *target)
{
    const CkLanguages *languages = &sources->languages;
    g_autofree char *rocm = ck_toolchain_find_rocm_compiler();
    g_autofree char *nvcc = ck_toolchain_find_cuda_compiler();
    if (is_cuda_only(languages) || languages->requires_cuda ||
        (languages->mentions_cuda && nvcc && !rocm)) {
        target->vendor = CK_VENDOR_NVIDIA;
        ck_warn("no NVIDIA GPU was found, so the project's default architecture is used\n"
                "Name the one you need, as in: ck configure --gpu sm_90");
        return;
    }
    *target = (Target){CK_VENDOR_AMD, g_strdup(FALLBACK_GPU)};
    ck_warn("no AMD GPU was found, so this tree is for " FALLBACK_GPU
            ", and its kernels will run on no other\n"
            "Name the one you need, as in: ck configure --gpu gfx90a");
}

/* The other vendor's compiler and architectures would stay in the cache, and win. */
static bool check_vendor(const CkConfigureSources *sources, const Target *target, GError **error)
{
    const CkVendor other = target->vendor == CK_VENDOR_AMD ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD;
    const char *cached = ck_architectures_of_cache(sources->cache, other);
    return !cached || ck_architectures_of_cache(sources->cache, target->vendor) ||
           sources->request->like_tree ||
           ck_fail(
               error, CK_ERROR_FAILED,
               "%s is configured for another vendor's GPUs (%s)\n"
               "Start it afresh with 'ck configure --clean --gpu %s', or use another --build-dir.",
               sources->tree->dir, cached, sources->request->asked.gpu);
}

static bool choose_target(CkConfigureSources *sources, Target *target, GError **error)
{
    const CkConfigureRequest *request = sources->request;
    const char *cached = g_hash_table_lookup(sources->cache, "GPU_TARGETS");
    const bool still_guessed = sources->choices->gpu_guessed && !g_strcmp0(cached, FALLBACK_GPU);
    sources->choices->gpu_guessed = false;
    const char *typed = request->asked.gpu;
    if (!typed && (target_from(sources, defined, target) ||
                   ((sources->preset_beats_cache || still_guessed) &&
                    target_from(sources, from_preset, target)) ||
                   (!still_guessed && target_from(sources, standing, target))))
        return true;
    typed = first_of(typed, request->defaults.gpu);
    if (typed) {
        g_autofree char *list = expand_native(sources, typed, error);
        target->list = list ? ck_architectures_parse(list, &target->vendor, error) : NULL;
        return target->list && (!request->asked.gpu || check_vendor(sources, target, error));
    }
    if (sources->languages.mentions_cuda && environment(sources, "CUDAARCHS")) {
        *target = (Target){CK_VENDOR_NVIDIA, g_strdup(environment(sources, "CUDAARCHS"))};
    } else if (!detect_target(sources, target)) {
        guess_target(sources, target);
        sources->choices->gpu_guessed = true;
    }
    return true;
}

static void add_target(const CkConfigureSources *sources, const Target *target, bool hipcc,
                       CkProc *cmake)
{
    /* Where the target stays, so do its other names, whatever somebody has made of them. */
    const char *cached = ck_architectures_of_cache(sources->cache, target->vendor);
    if (sources->keeps_compiler && !sources->changes_compiler && !sources->request->asked.gpu &&
        !sources->preset && g_strcmp0(target->list, cached) == 0)
        return;
    if (target->vendor == CK_VENDOR_NVIDIA) {
        set(sources, cmake, "CMAKE_CUDA_ARCHITECTURES", target->list);
        return;
    }
    const char *list = first_of(defined(sources, "GPU_TARGETS"), target->list);
    set(sources, cmake, "GPU_TARGETS", list);
    /* HIP before version 6 reads the older name; CMake's own HIP language has a third. */
    if (hipcc || sources->languages.mentions_hip || standing(sources, "AMDGPU_TARGETS"))
        set(sources, cmake, "AMDGPU_TARGETS", list);
    if (sources->languages.enables_hip || standing(sources, "CMAKE_HIP_ARCHITECTURES"))
        set(sources, cmake, "CMAKE_HIP_ARCHITECTURES", list);
    if (list && sources->request->asked.gpu && standing(sources, "GPU_ARCHS"))
        set(sources, cmake, "GPU_ARCHS", list);
}

/* A compiler may be named with arguments after it. */
static char *locate(const char *named)
{
    char *path = g_find_program_in_path(named);
    g_autofree char *first_word = g_strndup(named, strcspn(named, "; "));
    return path ? path : g_find_program_in_path(first_word);
}

/* The C++ compiler that somebody chose, or NULL. */
static const char *named_compiler(CkConfigureSources *sources, CkProc *cmake)
{
    static const char name[] = "CMAKE_CXX_COMPILER";
    const char *asked = first_of(defined(sources, name),
                                 sources->preset_beats_cache ? from_preset(sources, name) : NULL);
    const char *variable = environment(sources, "CXX");
    if (asked)
        return asked;
    if (variable && !sources->keeps_compiler && !from_preset(sources, name) &&
        !ck_defines_lookup(sources->choices->defines, name))
        return variable;
    set(sources, cmake, name, standing(sources, name));
    return standing(sources, name);
}

static bool add_amd_compiler(CkConfigureSources *sources, char **compiler, CkProc *cmake,
                             GError **error)
{
    const CkLanguages *languages = &sources->languages;
    g_autofree char *rocm = ck_toolchain_find_rocm_compiler();
    const bool has_hip = in_effect(sources, "CMAKE_HIP_COMPILER") || environment(sources, "HIPCXX");
    sources->lacks_gpu_compiler = !rocm && !*compiler && !has_hip && languages->mentions_hip;
    if (sources->lacks_gpu_compiler && languages->requires_hip)
        return ck_fail(error, CK_ERROR_NOT_FOUND,
                       "this project is in HIP, and no ROCm compiler is under ROCM_PATH, under "
                       "/opt/rocm or on PATH\n"
                       "Build in a container with 'ck docker build', or set ROCM_PATH.");
    if (*compiler || !rocm)
        return true;
    set(sources, cmake, "CMAKE_CXX_COMPILER", rocm);
    /* CMake refuses hipcc as the compiler of its HIP language. */
    if (languages->enables_hip && !has_hip && !g_str_has_suffix(rocm, "hipcc"))
        set(sources, cmake, "CMAKE_HIP_COMPILER", rocm);
    *compiler = g_steal_pointer(&rocm);
    return true;
}

static bool add_cuda_compiler(CkConfigureSources *sources, CkProc *cmake, GError **error)
{
    if (in_effect(sources, "CMAKE_CUDA_COMPILER") || environment(sources, "CUDACXX") ||
        !sources->languages.mentions_cuda)
        return true;
    g_autofree char *nvcc = ck_toolchain_find_cuda_compiler();
    set(sources, cmake, "CMAKE_CUDA_COMPILER", nvcc);
    sources->lacks_gpu_compiler = !nvcc;
    return nvcc || !sources->languages.requires_cuda ||
           ck_fail(error, CK_ERROR_NOT_FOUND,
                   "this project is in CUDA, and nvcc is not on PATH or under /usr/local/cuda\n"
                   "Build in a container with 'ck docker build', or set CUDACXX.");
}

static bool add_compilers(CkConfigureSources *sources, CkVendor vendor, char **compiler,
                          CkProc *cmake, GError **error)
{
    const char *named = named_compiler(sources, cmake);
    if (in_effect(sources, "CMAKE_TOOLCHAIN_FILE") || environment(sources, "CMAKE_TOOLCHAIN_FILE"))
        return true;
    *compiler = named ? locate(named) : NULL;
    const bool own_path =
        sources->preset && g_hash_table_contains(sources->preset->environment, "PATH");
    if (named && !*compiler)
        return own_path || ck_fail(error, CK_ERROR_NOT_FOUND,
                                   "the C++ compiler %s is not here\n"
                                   "Name another with -DCMAKE_CXX_COMPILER=PATH.",
                                   named);
    const char *cached = g_hash_table_lookup(sources->cache, "CMAKE_CXX_COMPILER");
    if (sources->keeps_compiler) {
        g_autofree char *before = cached ? locate(cached) : NULL;
        sources->changes_compiler = cached && g_strcmp0(before, *compiler) != 0;
        if (!sources->changes_compiler)
            return true;
    }
    return vendor == CK_VENDOR_AMD ? add_amd_compiler(sources, compiler, cmake, error)
                                   : add_cuda_compiler(sources, cmake, error);
}

/* find_package(hip) looks under no ROCm folder by itself. */
static void offer_rocm_packages(const CkConfigureSources *sources, CkProc *cmake)
{
    const char *rocm = ck_toolchain_rocm_root();
    const char *before = environment(sources, "CMAKE_PREFIX_PATH");
    if (!rocm || !sources->languages.mentions_hip)
        return;
    g_autofree char *path = before ? g_strconcat(before, ":", rocm, NULL) : g_strdup(rocm);
    ck_proc_setenv(cmake, "CMAKE_PREFIX_PATH", path);
}

/* CMake would only report that some check of its own failed. */
static void warn_if_guess_is_unknown(const char *compiler)
{
    g_autoptr(CkProc) probe = ck_proc_new(compiler, "--offload-arch=" FALLBACK_GPU, "-x", "hip",
                                          "-nogpuinc", "-nogpulib", "-E", "/dev/null", NULL);
    g_autoptr(GError) cause = NULL;
    g_autofree char *output = ck_proc_capture(probe, &cause);
    if (!output && strstr(cause->message, "invalid target ID"))
        ck_warn("%s is too old for " FALLBACK_GPU ", so no kernel will compile\n"
                "Name a GPU that it knows, as in: ck configure --gpu gfx90a",
                compiler);
}

static void add_build_type(const CkConfigureSources *sources, CkProc *cmake)
{
    static const char *const known[] = {"release",    "debug", "relwithdebinfo",
                                        "minsizerel", "none",  NULL};
    const CkConfigureRequest *request = sources->request;
    const char *type = request->asked.build_type;
    g_autofree char *lower = type ? g_ascii_strdown(type, -1) : NULL;
    if (type && !g_strv_contains(known, lower))
        ck_warn("CMake has no flags for the build type '%s': unless the project has, nothing is "
                "optimised\nThe usual ones are Release, Debug, RelWithDebInfo and MinSizeRel.",
                type);
    /* A tree that had several configurations until now has its type under another name. */
    if (!type && !from_preset(sources, "CMAKE_BUILD_TYPE"))
        type = standing(sources, DEFAULT_CONFIGURATION);
    type = first_of(type, standing(sources, "CMAKE_BUILD_TYPE"));
    /* In a tree that has no build type, giving it one would rebuild everything. */
    if (!type && !sources->keeps_compiler)
        type = first_of(request->defaults.build_type, "Release");
    set(sources, cmake, "CMAKE_BUILD_TYPE", type);
}

/* `name` as `types` spell it, or NULL. */
static const char *find_type(const GPtrArray *types, const char *name)
{
    for (guint i = 0; name && i < types->len; i++)
        if (g_ascii_strcasecmp(types->pdata[i], name) == 0)
            return types->pdata[i];
    return NULL;
}

/* Those that the tree is going to have. A project may add some that are not in the cache. */
static GPtrArray *list_configurations(const CkConfigureSources *sources)
{
    static const char name[] = "CMAKE_CONFIGURATION_TYPES";
    const CkConfigureRequest *request = sources->request;
    const char *list = first_of(in_effect(sources, name), environment(sources, name));
    g_auto(GStrv) names = ck_split_list(first_of(list, "Debug;Release;RelWithDebInfo"), ";");
    GPtrArray *types = ck_strings_new();
    for (size_t i = 0; names[i]; i++)
        ck_strings_add_once(types, names[i]);
    if (g_strcmp0(list, g_hash_table_lookup(sources->cache, name)) == 0)
        ck_tree_add_configurations((request->like_tree ? request->like_tree : sources->tree)->dir,
                                   types);
    return types;
}

static bool fail_on_configuration(const char *asked, const GPtrArray *types, GError **error)
{
    g_autofree char *all = ck_strings_join(types, ", ");
    return ck_fail(error, CK_ERROR_FAILED,
                   "this " CK_MULTI_CONFIG " tree has the configurations %s, but no %s\n"
                   "To add it, list them all in -DCMAKE_CONFIGURATION_TYPES.",
                   all, asked);
}

/* A tree of several configurations has no build type, but a default one, which is what ck builds.
 */
static bool add_configuration(const CkConfigureSources *sources, CkProc *cmake, GError **error)
{
    static const char name[] = DEFAULT_CONFIGURATION;
    const CkConfigureRequest *request = sources->request;
    g_autoptr(GPtrArray) types = list_configurations(sources);
    const char *asked = first_of(defined(sources, "CMAKE_BUILD_TYPE"), request->asked.build_type);
    if (asked && !find_type(types, asked))
        return fail_on_configuration(asked, types, error);
    const bool loses_default =
        standing(sources, name) && !find_type(types, standing(sources, name));
    const bool is_new = !sources->keeps_compiler || sources->changes_compiler || loses_default;
    const char *const candidates[] = {
        asked,
        sources->preset_beats_cache
            ? first_of(from_preset(sources, name), from_preset(sources, "CMAKE_BUILD_TYPE"))
            : NULL,
        standing(sources, name),
        standing(sources, "CMAKE_BUILD_TYPE"),
        request->defaults.build_type,
        "Release",
        loses_default && types->len ? types->pdata[0] : NULL,
    };
    /* A tree that stays keeps its default, unless one of the first two asks for another. */
    const char *type = NULL;
    for (size_t i = 0; !type && i < (is_new ? G_N_ELEMENTS(candidates) : 2); i++)
        type = find_type(types, candidates[i]);
    set(sources, cmake, name, type);
    return true;
}

bool ck_configure_add_values(CkConfigureSources *sources, CkProc *cmake, GError **error)
{
    Target target = {0};
    const bool chosen = add_dtypes(sources, cmake, error) && choose_target(sources, &target, error);
    g_autofree char *list G_GNUC_UNUSED = target.list;
    g_autofree char *compiler = NULL;
    if (!chosen || !add_compilers(sources, target.vendor, &compiler, cmake, error))
        return false;
    add_target(sources, &target, compiler && g_str_has_suffix(compiler, "hipcc"), cmake);
    if (target.vendor == CK_VENDOR_AMD)
        offer_rocm_packages(sources, cmake);
    if (sources->choices->gpu_guessed && target.vendor == CK_VENDOR_AMD && compiler &&
        sources->languages.mentions_hip)
        warn_if_guess_is_unknown(compiler);
    if (!g_str_equal(sources->generator, CK_MULTI_CONFIG))
        add_build_type(sources, cmake);
    else if (!add_configuration(sources, cmake, error))
        return false;
    set(sources, cmake, "BUILD_TESTING", first_of(standing(sources, "BUILD_TESTING"), "ON"));
    return true;
}
