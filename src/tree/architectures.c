#include "tree/architectures.h"

#include "base/message.h"
#include "base/text.h"
#include "format/json.h"

#include <fnmatch.h>
#include <stdlib.h>

#define KNOWN_GPUS CK_TREE_STATE_DIR "/gpus.json"
enum {
    KNOWN_GPUS_FORMAT = 1
};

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
    static const char *const amd[] = {"GPU_ARCHS", "GPU_TARGETS", "AMDGPU_TARGETS",
                                      "CMAKE_HIP_ARCHITECTURES", NULL};
    static const char *const nvidia[] = {"CMAKE_CUDA_ARCHITECTURES", NULL};
    for (const char *const *name = vendor == CK_VENDOR_AMD ? amd : nvidia; *name; name++) {
        const char *list = g_hash_table_lookup(cache, *name);
        if (list && *list)
            return list;
    }
    return NULL;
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

char *ck_architectures_find_mismatch(const CkTree *tree, const char **built_for)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    g_autofree char *names = NULL;
    for (CkVendor vendor = CK_VENDOR_AMD; vendor <= CK_VENDOR_NVIDIA; vendor++) {
        const char *list = ck_architectures_of_cache(tree->cache, vendor);
        if (!list)
            continue;
        g_autoptr(GPtrArray) targets = vendor == CK_VENDOR_AMD ? ck_gpus_targets(gpus, vendor, NULL)
                                                               : nvidia_targets(gpus, tree->dir);
        for (guint i = 0; i < targets->len; i++)
            if (ck_architectures_cover(list, targets->pdata[i]))
                return NULL;
        if (targets->len && !names) {
            *built_for = list;
            names = ck_strings_join(targets, ",");
        }
    }
    return g_steal_pointer(&names);
}
