#include "cmd/building/tree_options.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "tree/architectures.h"
#include "tree/check.h"
#include "tree/choices.h"
#include "tree/presets.h"

#include <sys/stat.h>

static const char *option(const CkContext *context, const char *name)
{
    return ck_args_accepts(context->args, name) ? ck_args_value(context->args, name) : NULL;
}

/* A settings file gives defaults for new trees; a flag or a variable asks for a change. */
static bool is_only_default(const CkContext *context, const char *name, CkSetting setting)
{
    return !option(context, name) && ck_settings_is_from_file(context->settings, setting);
}

static char *find_dir(CkContext *context, bool follow_last, GError **error)
{
    g_autofree char *dir = ck_context_build_dir(context, error);
    if (!dir || ck_context_value(context, "build-dir", CK_SETTING_BUILD_DIR))
        return g_steal_pointer(&dir);
    const char *name = ck_context_value(context, "preset", CK_SETTING_PRESET);
    const bool asked = name && !is_only_default(context, "preset", CK_SETTING_PRESET);
    char *last = follow_last && !asked ? ck_current_tree(dir) : NULL;
    if (last)
        return last;
    if (!name)
        return g_steal_pointer(&dir);
    g_autoptr(CkPreset) preset = ck_preset_load(context->root, name, error);
    return preset ? g_strdup(preset->binary_dir ? preset->binary_dir : dir) : NULL;
}

char *ck_cmd_tree_dir(CkContext *context, GError **error)
{
    return find_dir(context, true, error);
}

char *ck_cmd_tree_dir_named(CkContext *context, GError **error)
{
    return find_dir(context, false, error);
}

static void read_value(const CkContext *context, const char *name, CkSetting setting,
                       const char **asked, const char **fallback)
{
    const bool weak = is_only_default(context, name, setting);
    *(weak ? fallback : asked) = ck_context_value(context, name, setting);
}

CkConfigureRequest ck_cmd_configure_request(CkContext *context, const char *build_dir)
{
    CkConfigureRequest request = {
        .root = context->root,
        .build_dir = build_dir,
        .preset = ck_context_value(context, "preset", CK_SETTING_PRESET),
        .preset_is_default = is_only_default(context, "preset", CK_SETTING_PRESET),
        .workload_dir = ck_settings_get(context->settings, CK_SETTING_WORKLOAD_DIR),
        .to_stderr = ck_context_json(context),
    };
    read_value(context, "gpu", CK_SETTING_GPU_TARGET, &request.asked.gpu, &request.defaults.gpu);
    read_value(context, "build-type", CK_SETTING_BUILD_TYPE, &request.asked.build_type,
               &request.defaults.build_type);
    read_value(context, "dtypes", CK_SETTING_DTYPES, &request.asked.dtypes,
               &request.defaults.dtypes);
    return request;
}

static bool configure(CkContext *context, const char *build_dir, CkConfigureMode mode, CkFd *lock,
                      GError **error)
{
    if (!ck_context_root(context, error))
        return false;
    CkConfigureRequest request = ck_cmd_configure_request(context, build_dir);
    request.mode = mode;
    request.to_stderr = true;
    return ck_configure(&request, lock, error);
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* The first reading comes before the tree's lock, whose holder may be configuring it. */
GHashTable *ck_cmd_tree_cache(const char *build_dir)
{
    static GHashTable *cache;
    static struct stat as_read;
    g_autofree char *path = g_build_filename(build_dir, "CMakeCache.txt", NULL);
    struct stat now = {0};
    if (stat(path, &now) != 0 || !cache || !is_unchanged(&now, &as_read)) {
        g_clear_pointer(&cache, g_hash_table_unref);
        cache = ck_tree_read_cache(build_dir);
        as_read = now;
    }
    return g_hash_table_ref(cache);
}

/* The tree's choices, if its preset is to give way; else NULL. */
static CkChoices *load_outdated_choices(const CkContext *context, const char *build_dir)
{
    const char *wanted = ck_context_value(context, "preset", CK_SETTING_PRESET);
    const bool is_default = is_only_default(context, "preset", CK_SETTING_PRESET);
    g_autoptr(CkChoices) choices =
        wanted && ck_dir_has(build_dir, CK_TREE_CHOICES) ? ck_choices_load(build_dir, NULL) : NULL;
    return choices && ck_choices_give_way(choices, wanted, is_default) ? g_steal_pointer(&choices)
                                                                       : NULL;
}

bool ck_cmd_tree_has_other_preset(const CkContext *context, const char *build_dir)
{
    g_autoptr(CkChoices) choices = load_outdated_choices(context, build_dir);
    return choices != NULL;
}

static void warn_of_other_preset(const CkContext *context, const char *build_dir)
{
    g_autoptr(CkChoices) choices = load_outdated_choices(context, build_dir);
    if (choices)
        ck_warn("this tree is configured with %s%s, not %s\nThe next build switches it.",
                choices->preset ? "the preset " : "no preset",
                choices->preset ? choices->preset : "",
                ck_context_value(context, "preset", CK_SETTING_PRESET));
}

/* The command line that configures this tree. */
static char *configure_command(const CkContext *context, const char *build_dir)
{
    g_autofree char *usual = context->root ? ck_path_resolve("build", context->root) : NULL;
    g_autofree char *shown = ck_path_display(build_dir);
    g_autofree char *word = ck_shell_quote(shown);
    return g_strcmp0(usual, build_dir) == 0 ? g_strdup("ck configure")
                                            : g_strconcat("ck configure --build-dir ", word, NULL);
}

static void warn_of_other_gpu(const CkContext *context, const char *build_dir, GHashTable *cache)
{
    const char *built_for = NULL;
    g_autofree char *names = ck_architectures_find_mismatch(build_dir, cache, &built_for);
    if (!names)
        return;
    g_autofree char *fix = configure_command(context, build_dir);
    ck_warn("this tree is configured for %s, but this machine has %s: its kernels will not run "
            "here\nTo build for this machine: %s --gpu %s",
            built_for, names, fix, names);
}

static void warn_of_unused_gpu_variable(const CkContext *context, const char *build_dir,
                                        GHashTable *cache)
{
    const char *asked = ck_settings_get(context->settings, CK_SETTING_GPU_TARGET);
    CkVendor vendor = CK_VENDOR_AMD;
    g_autofree char *list = asked && !is_only_default(context, "gpu", CK_SETTING_GPU_TARGET)
                                ? ck_architectures_parse(asked, &vendor, NULL)
                                : NULL;
    const char *cached = ck_architectures_of_cache(cache, vendor);
    if (!list || !cached || g_str_equal(list, cached))
        return;
    g_autofree char *fix = configure_command(context, build_dir);
    ck_warn("%s is %s, but this tree stays configured for %s\nTo change it: %s",
            ck_settings_origin(context->settings, CK_SETTING_GPU_TARGET), asked, cached, fix);
}

static bool is_usable(const CkContext *context, const char *build_dir, GHashTable *cache,
                      GError **error)
{
    /* A tree that is named on the command line may be any project's. */
    const char *root = option(context, "build-dir") ? NULL : context->root;
    return ck_cmd_tree_require(build_dir, error) && ck_tree_check(root, build_dir, cache, error);
}

static bool check(const CkContext *context, const char *build_dir, GError **error)
{
    g_autoptr(GHashTable) cache = ck_cmd_tree_cache(build_dir);
    if (!is_usable(context, build_dir, cache, error))
        return false;
    if (ck_tree_is_from_other_side(build_dir))
        ck_warn("%s was configured %s, where the compilers and libraries may differ\n"
                "To start it afresh here: ck build --reconfigure",
                build_dir, ck_getenv(CK_INSIDE_VARIABLE) ? "on the host" : "in a container");
    warn_of_other_gpu(context, build_dir, cache);
    warn_of_unused_gpu_variable(context, build_dir, cache);
    return true;
}

bool ck_cmd_tree_prepare(CkContext *context, const char *build_dir, CkConfigureMode mode,
                         CkFd *lock, GError **error)
{
    const bool updates = mode == CK_CONFIGURE_UPDATE;
    if (updates && (ck_tree_is_configured(build_dir) || ck_dir_has(build_dir, CK_TREE_LOCK)) &&
        !ck_tree_lock(build_dir, lock, error))
        return false;
    if (!updates || !ck_tree_is_configured(build_dir) ||
        ck_cmd_tree_has_other_preset(context, build_dir)) {
        if (!configure(context, build_dir, mode, lock, error))
            return false;
        if (ck_dry_run())
            return true;
    }
    return check(context, build_dir, error);
}

bool ck_cmd_tree_is_usable(const CkContext *context, const char *build_dir, GError **error)
{
    g_autoptr(GHashTable) cache = ck_cmd_tree_cache(build_dir);
    return is_usable(context, build_dir, cache, error);
}

bool ck_cmd_tree_check(const CkContext *context, const char *build_dir, GError **error)
{
    warn_of_other_preset(context, build_dir);
    return check(context, build_dir, error);
}

bool ck_cmd_tree_require(const char *build_dir, GError **error)
{
    return ck_tree_is_configured(build_dir) ||
           ck_fail(error, CK_ERROR_NOT_FOUND, "%s is not configured\nRun 'ck configure' first.",
                   build_dir);
}

void ck_cmd_suggest_targets(const char *build_dir, const char *unknown, GError **error)
{
    g_autoptr(GPtrArray) targets = ck_tree_targets(build_dir, NULL);
    if (targets)
        ck_error_suggest(error, unknown, targets);
    ck_error_hint(error, "'ck build --list PATTERN' shows the targets. Some exist only for certain "
                         "GPUs or data types.");
}
