#include "tree/architectures.h"

#include "base/message.h"
#include "base/text.h"
#include "format/json.h"
#include "tree/commands.h"
#include "tree/defines.h"
#include "tree/toolchain.h"

#include <fnmatch.h>
#include <stdlib.h>

#define KNOWN_GPUS CK_TREE_STATE_DIR "/gpus.json"
enum {
    KNOWN_GPUS_FORMAT = 1
};

const char *const ck_architecture_variables[] = {"GPU_ARCHS",
                                                 "GPU_TARGETS",
                                                 "AMDGPU_TARGETS",
                                                 "CMAKE_HIP_ARCHITECTURES",
                                                 "CMAKE_CUDA_ARCHITECTURES",
                                                 NULL};

/* Later GPUs than these are put to the compiler. */
static const char amd_chips[] =
    "gfx700 gfx701 gfx702 gfx703 gfx704 gfx705 gfx801 gfx802 gfx803 gfx805 gfx810 gfx900 gfx902 "
    "gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c gfx942 gfx950 gfx940 gfx941 gfx1010 gfx1011 gfx1012 "
    "gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx1100 gfx1101 gfx1102 "
    "gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1200 gfx1201 gfx1250 gfx1251 gfx9-generic "
    "gfx9-4-generic gfx10-1-generic gfx10-3-generic gfx11-generic gfx12-generic";
static const char nvidia_chips[] = "sm_35 sm_37 sm_50 sm_52 sm_53 sm_60 sm_61 sm_62 sm_70 sm_72 "
                                   "sm_75 sm_80 sm_86 sm_87 sm_88 sm_89 "
                                   "sm_90 sm_100 sm_101 sm_103 sm_110 sm_120 sm_121";

CkVendor ck_architecture_variable_vendor(const char *variable)
{
    return strstr(variable, "CUDA") ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD;
}

static bool is_amd_name(const char *name)
{
    return g_str_equal(name, "amdgcnspirv") ||
           (g_str_has_prefix(name, "gfx") && g_ascii_isdigit(name[3]) &&
            !name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS ":+-")]);
}

/* "90", "90a", "100f", "80-real". */
static bool is_nvidia_name(const char *name)
{
    const size_t digits = strspn(name, G_CSET_DIGITS);
    const char *rest = name + digits + (name[digits] == 'a' || name[digits] == 'f');
    return g_str_equal(name, "all") || g_str_equal(name, "all-major") ||
           ((digits == 2 || (digits == 3 && *name == '1')) &&
            (!*rest || g_str_equal(rest, "-real") || g_str_equal(rest, "-virtual")));
}

static const char *without_sm(const char *name)
{
    return g_str_has_prefix(name, "sm_") ? name + 3 : name;
}

static GPtrArray *list_chips(const char *chips, const char *pattern)
{
    g_auto(GStrv) names = g_strsplit(chips, " ", -1);
    GPtrArray *matching = ck_strings_new();
    for (size_t i = 0; names[i]; i++)
        if (fnmatch(pattern, names[i], 0) == 0)
            g_ptr_array_add(matching, g_strdup(names[i]));
    return matching;
}

static bool fail_on_chip(const char *chip, const GPtrArray *known, const char *variable,
                         GError **error)
{
    ck_error_set(error, CK_ERROR_FAILED, "there is no GPU called '%s'", chip);
    ck_error_suggest(error, chip, known);
    ck_error_hint(error, "-D%s=LIST passes any name unchecked.", variable);
    return false;
}

/* AMD's packages are named for families, as gfx94X-dcgpu, which no compiler takes. */
static bool check_not_family(const char *chip, GError **error)
{
    g_autofree char *stem = g_strndup(chip, strcspn(chip, "-"));
    const bool has_wildcard = strchr(stem + strlen("gfx"), 'x');
    g_strdelimit(stem + strlen("gfx"), "x", '?');
    g_autofree char *pattern =
        has_wildcard ? g_strdup(stem) : g_strconcat(stem, "[0-9][0-9a-f]", NULL);
    g_autoptr(GPtrArray) members = list_chips(amd_chips, pattern);
    g_autofree char *list = ck_strings_join(members, ", ");
    return members->len == 0 ||
           ck_fail(error, CK_ERROR_FAILED,
                   "%s is a family of GPUs, and compilers take only its members\n"
                   "Name those that you need, out of %s.",
                   chip, list);
}

static bool check_amd_name(const char *name, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(name, ":", -1);
    static const char *const features[] = {"xnack+", "xnack-", "sramecc+", "sramecc-", NULL};
    for (size_t i = 1; parts[i]; i++)
        if (!g_strv_contains(features, parts[i]))
            return ck_fail(error, CK_ERROR_FAILED,
                           "'%s' has the unknown feature '%s'\n"
                           "The features are xnack+, xnack-, sramecc+ and sramecc-.",
                           name, parts[i]);
    g_autoptr(GPtrArray) known = list_chips(amd_chips, "*");
    if (ck_strings_contain(known, parts[0]))
        return true;
    if (!check_not_family(parts[0], error))
        return false;
    g_autofree char *compiler = ck_toolchain_find_rocm_compiler();
    if (compiler && ck_toolchain_knows_amd_gpu(compiler, parts[0]))
        return true;
    return fail_on_chip(parts[0], known, "GPU_TARGETS", error);
}

static bool check_nvidia_name(const char *name, GError **error)
{
    g_autofree char *number = g_strndup(name, strspn(name, G_CSET_DIGITS));
    g_autofree char *chip = g_strconcat("sm_", number, NULL);
    g_autoptr(GPtrArray) known = list_chips(nvidia_chips, "*");
    const char variant = name[strlen(number)];
    const long first = variant == 'a' ? 90 : variant == 'f' ? 100 : 0;
    if (strtol(number, NULL, 10) < first)
        return ck_fail(error, CK_ERROR_FAILED, "there is no GPU called '%s%c'\nDid you mean '%s'?",
                       chip, variant, chip);
    if (ck_strings_contain(known, chip))
        return true;
    g_autofree char *nvcc = ck_toolchain_find_cuda_compiler();
    if (nvcc && ck_toolchain_knows_nvidia_gpu(nvcc, number))
        return true;
    return fail_on_chip(chip, known, "CMAKE_CUDA_ARCHITECTURES", error);
}

bool ck_architectures_check_name(const char *name, GError **error)
{
    if (g_str_has_prefix(name, "gfx"))
        return check_amd_name(name, error);
    return !g_ascii_isdigit(*without_sm(name)) || check_nvidia_name(without_sm(name), error);
}

char *ck_architectures_as_typed(const char *list)
{
    g_auto(GStrv) names = ck_split_list(list, ";");
    GString *typed = g_string_new(NULL);
    for (size_t i = 0; names[i]; i++)
        g_string_append_printf(typed, "%s%s%s", i ? "," : "",
                               g_ascii_isdigit(*names[i]) ? "sm_" : "", names[i]);
    return g_string_free(typed, FALSE);
}

char *ck_architectures_parse(const char *text, CkVendor *vendor, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) names = ck_split_list(lower, ",; \t");
    g_autoptr(GPtrArray) list = ck_strings_new();
    unsigned amd = 0;
    for (size_t i = 0; names[i]; i++) {
        const char *name = without_sm(names[i]);
        if (!is_amd_name(name) && !is_nvidia_name(name)) {
            g_ptr_array_set_size(list, 0);
            break;
        }
        if (!ck_strings_contain(list, name)) {
            amd += is_amd_name(name);
            g_ptr_array_add(list, g_strdup(name));
        }
    }
    if (list->len == 0 || (amd && amd < list->len)) {
        ck_error_set(error, CK_ERROR_USAGE,
                     "'%s' is not a list of one vendor's GPU architectures\n"
                     "Name them as in gfx942, gfx90a,gfx942 or sm_90, or say native.",
                     text);
        return NULL;
    }
    *vendor = amd ? CK_VENDOR_AMD : CK_VENDOR_NVIDIA;
    return ck_strings_join(list, ";");
}

static char *to_cmake_list(const GPtrArray *targets)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < targets->len; i++)
        g_ptr_array_add(names, (gpointer)without_sm(targets->pdata[i]));
    return ck_strings_join(names, ";");
}

char *ck_architectures_detect(const CkGpus *gpus, CkVendor vendor)
{
    g_autofree char *skipped = NULL;
    g_autoptr(GPtrArray) targets = ck_gpus_targets(gpus, vendor, &skipped);
    if (targets->len == 0)
        return NULL;
    g_autofree char *names = ck_strings_join(targets, ", ");
    ck_note("Detected %s.%s%s", names, skipped ? " " : "", skipped ? skipped : "");
    return to_cmake_list(targets);
}

static bool amd_covers(const char *name, const char *target)
{
    static const char *const families[][2] = {
        {"gfx9-generic", "gfx90[02469c]"}, {"gfx9-4-generic", "gfx9[45]?"},
        {"gfx10-1-generic", "gfx101?"},    {"gfx10-3-generic", "gfx103?"},
        {"gfx11-generic", "gfx11??"},      {"gfx12-generic", "gfx120?"},
    };
    g_autofree char *plain = g_strndup(name, strcspn(name, ":"));
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_str_equal(plain, families[i][0]))
            return fnmatch(families[i][1], target, 0) == 0;
    /* What is not a single chip's name, such as "native" or "amdgcnspirv", may well run. */
    return !g_str_has_prefix(plain, "gfx") || strchr(plain, '-') || g_str_equal(plain, target);
}

/* PTX runs on every later GPU, machine code within its major version, "90a" on that GPU alone. */
static bool nvidia_covers(const char *name, const char *target)
{
    char *rest = NULL;
    const long built = strtol(name, &rest, 10);
    const long actual = strtol(without_sm(target), NULL, 10);
    if (rest == name) /* "all", "all-major", "native" */
        return true;
    if (*rest == 'a')
        return built == actual;
    const bool same_major_only = *rest == 'f' || g_str_equal(rest, "-real");
    return built <= actual && (!same_major_only || built / 10 == actual / 10);
}

bool ck_architectures_cover(const char *list, const char *target)
{
    const bool amd = g_str_has_prefix(target, "gfx");
    g_auto(GStrv) names = ck_split_list(list, ",; ");
    for (size_t i = 0; names[i]; i++)
        if (amd ? amd_covers(names[i], target) : nvidia_covers(names[i], target))
            return true;
    return false;
}

const char *ck_architectures_of_cache(GHashTable *cache, CkVendor vendor)
{
    for (const char *const *name = ck_architecture_variables; *name; name++) {
        const char *list = g_hash_table_lookup(cache, *name);
        if (list && *list && ck_architecture_variable_vendor(*name) == vendor)
            return list;
    }
    return NULL;
}

void ck_architectures_of_tree(const CkTree *tree, char *lists[2])
{
    g_autoptr(CkCommands) commands = ck_commands_read(tree);
    for (CkVendor vendor = CK_VENDOR_AMD; vendor <= CK_VENDOR_NVIDIA; vendor++) {
        const GPtrArray *gpus = commands->gpus[vendor];
        if (ck_commands_have_gpu_code(commands))
            lists[vendor] = gpus->len ? ck_strings_join(gpus, ";") : NULL;
        else
            lists[vendor] = g_strdup(ck_architectures_of_cache(tree->cache, vendor));
    }
}

/* A search that failed counts only where it may be why CMake did. */
static bool has_looked_for(const CkTree *tree, const char *const *entries)
{
    for (; *entries; entries++) {
        const char *value = ck_tree_value(tree, *entries);
        if (ck_cmake_is_true(value) || (value && !ck_tree_is_configured(tree)))
            return true;
    }
    return false;
}

bool ck_architectures_vendor_in_use(const CkTree *tree, CkVendor *vendor)
{
    static const char *const hip[] = {"CMAKE_HIP_COMPILER", "hip_DIR", "HIP_DIR",
                                      "HIP_HIPCC_EXECUTABLE", NULL};
    static const char *const cuda[] = {"CMAKE_CUDA_COMPILER", "CUDAToolkit_NVCC_EXECUTABLE",
                                       "CUDA_TOOLKIT_ROOT_DIR", NULL};
    g_autoptr(CkCommands) commands = ck_commands_read(tree);
    bool amd = commands->gpus[CK_VENDOR_AMD]->len > 0;
    bool nvidia = commands->gpus[CK_VENDOR_NVIDIA]->len > 0;
    if (!amd && !nvidia) {
        amd = has_looked_for(tree, hip);
        nvidia = has_looked_for(tree, cuda);
    }
    *vendor = nvidia ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD;
    return amd != nvidia;
}

/* An NVIDIA GPU's files do not give its architecture, and nvidia-smi can take seconds. So it is
 * asked once for each set of GPUs, and the answer kept in the tree. */
static GPtrArray *nvidia_targets(const CkGpus *gpus, const char *build_dir)
{
    g_autoptr(GPtrArray) present = ck_gpus_for_work(gpus, CK_VENDOR_NVIDIA);
    g_autoptr(GString) key = g_string_new(NULL);
    for (guint i = 0; i < present->len; i++) {
        const CkGpu *gpu = present->pdata[i];
        g_string_append_printf(key, "%s;", gpu->name ? gpu->name : g_get_host_name());
    }
    g_autofree char *path = g_build_filename(build_dir, KNOWN_GPUS, NULL);
    g_autoptr(CkJson) known = ck_json_load_stored(path, KNOWN_GPUS_FORMAT, NULL);
    if (present->len > 0 && g_strcmp0(ck_json_string(known, "gpus"), key->str) != 0) {
        g_autoptr(CkGpus) asked = ck_gpus_discover(CK_GPUS_THOROUGH);
        GPtrArray *targets = ck_gpus_targets(asked, CK_VENDOR_NVIDIA, NULL);
        g_autoptr(CkJson) answer = ck_json_new_stored(KNOWN_GPUS_FORMAT);
        ck_json_add_string(answer, "gpus", key->str);
        ck_json_add_strings(answer, "targets", targets);
        if (targets->len > 0)
            ck_json_save(answer, path, NULL);
        return targets;
    }
    return present->len ? ck_json_strings(known, "targets") : ck_strings_new();
}

static GPtrArray *machine_targets(const CkGpus *gpus, CkVendor vendor, const CkTree *tree)
{
    return vendor == CK_VENDOR_AMD ? ck_gpus_targets(gpus, vendor, NULL)
                                   : nvidia_targets(gpus, tree->dir);
}

char *ck_architectures_find_mismatch(const CkTree *tree, char **built_for)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    if (gpus->visible->len == 0)
        return NULL;
    char *lists[2] = {NULL};
    ck_architectures_of_tree(tree, lists);
    g_autofree char *amd G_GNUC_UNUSED = lists[CK_VENDOR_AMD];
    g_autofree char *nvidia G_GNUC_UNUSED = lists[CK_VENDOR_NVIDIA];
    g_autofree char *names = NULL;
    const char *unfit = NULL;
    for (CkVendor vendor = CK_VENDOR_AMD; vendor <= CK_VENDOR_NVIDIA; vendor++) {
        if (!lists[vendor])
            continue;
        g_autoptr(GPtrArray) targets = machine_targets(gpus, vendor, tree);
        for (guint i = 0; i < targets->len; i++)
            if (ck_architectures_cover(lists[vendor], targets->pdata[i]))
                return NULL;
        if (targets->len && !names) {
            unfit = lists[vendor];
            names = ck_strings_join(targets, ",");
        }
    }
    *built_for = g_strdup(unfit);
    return g_steal_pointer(&names);
}

bool ck_architectures_machine_has_gpu(const CkTree *tree)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    CkVendor in_use = CK_VENDOR_AMD;
    const bool is_settled = gpus->visible->len > 0 && ck_architectures_vendor_in_use(tree, &in_use);
    for (CkVendor vendor = CK_VENDOR_AMD; vendor <= CK_VENDOR_NVIDIA; vendor++) {
        if (is_settled && vendor != in_use)
            continue;
        g_autoptr(GPtrArray) targets = machine_targets(gpus, vendor, tree);
        if (targets->len > 0)
            return true;
    }
    return false;
}
