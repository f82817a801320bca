#include "tree/configure.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "tree/check.h"
#include "tree/configure_values.h"
#include "tree/launcher.h"
#include "tree/origin.h"
#include "tree/remove.h"

#include <unistd.h>

/* What is going to be done. Making it changes nothing. */
typedef struct {
    CkConfigureSources sources;
    CkProc *cmake;
    char *cache_program;
    bool switches_preset; /* from one to another, so CMake's cache must not stay */
} Plan;

static void plan_clear(Plan *plan)
{
    g_clear_pointer(&plan->sources.preset, ck_preset_free);
    g_clear_pointer(&plan->sources.cache, g_hash_table_unref);
    g_clear_pointer(&plan->sources.choices, ck_choices_free);
    g_clear_pointer(&plan->cmake, ck_proc_free);
    g_clear_pointer(&plan->cache_program, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

static bool check_request(const CkTree *tree, const CkConfigureRequest *request, GError **error)
{
    if (!tree->root)
        return ck_fail(
            error, CK_ERROR_NOT_FOUND,
            "%s is not configured, and there is no project here\nRun this in the project's folder.",
            tree->dir);
    if (!ck_dir_has(tree->root, "CMakeLists.txt"))
        return ck_fail(error, CK_ERROR_NOT_FOUND, "the project at %s has no CMakeLists.txt",
                       tree->root);
    for (guint i = 0; request->defines && i < request->defines->len; i++) {
        const char *define = request->defines->pdata[i];
        if (!strchr(define, '=') || strcspn(define, ":=") == 0)
            return ck_fail(error, CK_ERROR_USAGE, "-D needs NAME=VALUE, not '%s'", define);
    }
    static const char *const programs[] = {"cmake", "ninja"};
    for (size_t i = 0; !ck_dry_run() && i < G_N_ELEMENTS(programs); i++) {
        if (!ck_is_installed(programs[i]))
            return ck_fail(error, CK_ERROR_NOT_FOUND,
                           "%s is not installed, or not on PATH\n"
                           "Install it, or build in a container with 'ck docker build'.",
                           programs[i]);
    }
    return request->mode == CK_CONFIGURE_UPDATE ||
           ck_tree_check_removal(tree, request->workload_dir, error);
}

/* Every entry of a cache that a person could have set. Those that lead into the tree itself, as
 * FetchContent's do, would have two trees share files. */
static void copy_cache_entries(const CkTree *tree, CkChoices *choices)
{
    g_autofree char *inside = g_strconcat(ck_tree_cmake_dir(tree), "/", NULL);
    g_autoptr(GPtrArray) names = ck_strings_of_keys(tree->cache);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        const char *type = g_hash_table_lookup(tree->types, name);
        const char *value = ck_tree_value(tree, name);
        if (g_str_equal(type, "INTERNAL") || g_str_equal(type, "STATIC") || strchr(name, ':'))
            continue;
        if (strstr(value, inside) || g_str_has_suffix(value, "NOTFOUND") ||
            g_str_has_suffix(name, "_COMPILER_LAUNCHER"))
            continue;
        g_autofree char *define = g_strconcat(name, *type ? ":" : "", type, "=", value, NULL);
        ck_choices_define(choices, define);
    }
}

static GHashTable *copy_cache(const CkTree *tree)
{
    GHashTable *copy = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, tree->cache);
    for (gpointer name, value; g_hash_table_iter_next(&iter, &name, &value);)
        g_hash_table_insert(copy, g_strdup(name), g_strdup(value));
    return copy;
}

static gboolean is_unusable_compiler(gpointer name, gpointer value, gpointer from_other_side)
{
    return g_str_has_suffix(name, "_COMPILER") &&
           (*(const bool *)from_other_side || !ck_is_file(value) ||
            !g_str_equal(name, "CMAKE_CXX_COMPILER"));
}

static char *name_of(const char *define)
{
    return g_strndup(define, strcspn(define, ":="));
}

/* CMake writes its cache last, so one that is interrupted leaves none. */
static void note_pending(CkChoices *choices, const CkProc *values)
{
    for (guint i = 1; i < values->argv->len; i++) {
        const char *define = (const char *)values->argv->pdata[i] + strlen("-D");
        if (!strstr(define, "_COMPILER="))
            g_ptr_array_add(choices->pending, g_strdup(define));
    }
}

static void restore_pending(const CkChoices *choices, GHashTable *cache)
{
    for (guint i = 0; i < choices->pending->len; i++) {
        char *name = name_of(choices->pending->pdata[i]);
        g_hash_table_replace(cache, name, g_strdup(ck_defines_lookup(choices->pending, name)));
    }
}

static bool gather_earlier(Plan *plan, GError **error)
{
    CkConfigureSources *sources = &plan->sources;
    const CkConfigureRequest *request = sources->request;
    const bool copies = request->like_tree && ck_dir_has(request->like_tree->dir, "CMakeCache.txt");
    const CkTree *tree = copies ? request->like_tree : sources->tree;
    if (request->mode == CK_CONFIGURE_CLEAN && !copies) {
        sources->cache = g_hash_table_new(g_str_hash, g_str_equal);
        sources->choices = ck_choices_new();
        return true;
    }
    sources->cache = copy_cache(tree);
    sources->choices = ck_choices_load(tree->dir, error);
    if (!sources->choices)
        return false;
    plan->switches_preset =
        sources->choices->preset && (copies || !request->like_tree) &&
        ck_choices_switch_preset(sources->choices, request->preset, request->preset_is_default);
    if (copies) {
        g_ptr_array_set_size(sources->choices->foreign, 0);
        sources->choices->cache = sources->choices->gpu_guessed = false;
        if (!plan->switches_preset) {
            g_ptr_array_set_size(sources->choices->defines, 0);
            copy_cache_entries(tree, sources->choices);
        }
        return true;
    }
    if (request->mode == CK_CONFIGURE_UPDATE && !ck_tree_check_cache(tree, error))
        return false;
    if (g_hash_table_size(sources->cache) == 0 && !request->like_tree)
        restore_pending(sources->choices, sources->cache);
    sources->keeps_compiler = request->mode == CK_CONFIGURE_UPDATE && ck_tree_is_configured(tree);
    if (request->mode == CK_CONFIGURE_REDO) {
        bool from_other_side = ck_tree_is_from_other_side(tree);
        g_hash_table_foreach_remove(sources->cache, is_unusable_compiler, &from_other_side);
    }
    return true;
}

/* ck gives a preset's value to the other names for the same thing. */
static void forget_value(GHashTable *cache, const char *name, const char *value)
{
    static const char *const synonyms[][5] = {
        {"GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES", "GPU_ARCHS"},
        {"CMAKE_BUILD_TYPE", "CMAKE_DEFAULT_BUILD_TYPE"},
    };
    const char *const alone[] = {name, NULL};
    const char *const *names = alone;
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
        if (g_strv_contains(synonyms[i], name))
            names = synonyms[i];
    for (; *names; names++)
        if (g_strcmp0(g_hash_table_lookup(cache, *names), value) == 0)
            g_hash_table_remove(cache, *names);
}

/* Leaves of the earlier values only those that are the user's own. */
static void forget_preset(CkConfigureSources *sources)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, sources->cache);
    for (gpointer name; g_hash_table_iter_next(&iter, &name, NULL);)
        if (g_str_has_suffix(name, "_COMPILER") || g_str_equal(name, "CMAKE_TOOLCHAIN_FILE") ||
            g_str_equal(name, "CMAKE_CONFIGURATION_TYPES"))
            g_hash_table_iter_remove(&iter);
    if (sources->request->mode != CK_CONFIGURE_UPDATE)
        g_hash_table_remove(sources->cache, "CMAKE_GENERATOR");
    sources->keeps_compiler = false;
    const GPtrArray *old = sources->choices->preset_values;
    for (guint i = 0; i < old->len; i++) {
        g_autofree char *name = name_of(old->pdata[i]);
        forget_value(sources->cache, name, ck_defines_lookup(old, name));
    }
}

/* By the time of a switch, the preset may have been edited, or be on another branch. */
static void remember_preset(CkChoices *choices, const CkPreset *preset)
{
    g_free(choices->preset);
    choices->preset = g_strdup(preset->name);
    g_ptr_array_set_size(choices->preset_values, 0);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, preset->variables);
    for (gpointer name, value; g_hash_table_iter_next(&iter, &name, &value);)
        g_ptr_array_add(choices->preset_values, g_strconcat(name, "=", value, NULL));
}

/* An earlier preset is needed again only where the cache that it filled is not there. */
static bool gather_preset(Plan *plan, bool has_cache, GError **error)
{
    CkConfigureSources *sources = &plan->sources;
    const CkConfigureRequest *request = sources->request;
    const char *earlier = sources->choices->preset;
    const char *name = request->preset;
    sources->preset_beats_cache = name && (!request->preset_is_default || plan->switches_preset);
    if (!sources->preset_beats_cache && (earlier || has_cache))
        name = has_cache ? NULL : earlier;
    if (!name)
        return true;
    sources->preset = ck_preset_load(sources->tree->root, name, error);
    if (!sources->preset)
        return false;
    if (sources->preset_beats_cache)
        sources->choices->preset_asked = !request->preset_is_default;
    remember_preset(sources->choices, sources->preset);
    for (guint i = sources->choices->defines->len; sources->preset_beats_cache && i-- > 0;) {
        g_autofree char *variable = name_of(sources->choices->defines->pdata[i]);
        if (g_hash_table_contains(sources->preset->variables, variable))
            g_ptr_array_remove_index(sources->choices->defines, i);
    }
    if (request->mode == CK_CONFIGURE_UPDATE && !plan->switches_preset)
        return true;
    /* CMake is stricter about these files than ck, and must agree before anything is removed. */
    g_autoptr(CkProc) cmake =
        ck_proc_new("cmake", "-S", sources->tree->root, "--list-presets", NULL);
    g_autofree char *listing = ck_proc_capture(cmake, error);
    return listing != NULL;
}

static const char *if_ninja(const char *generator)
{
    return generator && g_str_has_prefix(generator, "Ninja") ? generator : NULL;
}

/* CMake cannot change it in place: the builds that FetchContent leaves in a tree have it too. */
static bool choose_generator(CkConfigureSources *sources, GError **error)
{
    const CkConfigureRequest *request = sources->request;
    const char *cached = g_hash_table_lookup(sources->cache, "CMAKE_GENERATOR");
    const char *wanted = sources->preset ? if_ninja(sources->preset->generator) : NULL;
    const bool stays = request->mode == CK_CONFIGURE_UPDATE && !request->like_tree;
    if (stays && cached && wanted && !g_str_equal(cached, wanted))
        return ck_fail(error, CK_ERROR_FAILED,
                       "the preset %s uses the generator %s, but %s was made by %s\n"
                       "To start it afresh: ck configure --reconfigure --preset %s",
                       sources->preset->name, wanted, sources->tree->dir, cached,
                       sources->preset->name);
    if (cached && (stays || (if_ninja(cached) && (!wanted || request->like_tree))))
        sources->generator = cached;
    else
        sources->generator = wanted ? wanted : "Ninja";
    return true;
}

static void add_defines(CkProc *cmake, const GPtrArray *defines)
{
    for (guint i = 0; defines && i < defines->len; i++)
        ck_proc_addf(cmake, "-D%s", (const char *)defines->pdata[i]);
}

/* A tree goes on under the paths it was configured with, or every command in it would change. */
static const char *configured_path(const CkConfigureSources *sources, const char *entry,
                                   const char *path)
{
    const char *cached = g_hash_table_lookup(sources->cache, entry);
    return sources->keeps_compiler && cached ? cached : path;
}

static CkProc *assemble(const CkConfigureSources *sources, const CkProc *values, bool has_cache)
{
    const CkConfigureRequest *request = sources->request;
    CkProc *cmake = ck_proc_new(
        "cmake", "-S", configured_path(sources, "CMAKE_HOME_DIRECTORY", sources->tree->root), "-B",
        configured_path(sources, "CMAKE_CACHEFILE_DIR", sources->tree->dir), NULL);
    ck_proc_addf(cmake, "-G%s", sources->generator);
    if (sources->preset)
        ck_proc_add(cmake, "--preset", sources->preset->name, NULL);
    /* Not every project reads what ck sets, but a mistyped -D deserves CMake's warning. */
    if (!request->defines || request->defines->len == 0 || request->like_tree)
        ck_proc_add(cmake, "--no-warn-unused-cli", NULL);
    if (!has_cache)
        add_defines(cmake, sources->choices->defines);
    for (guint i = 1; i < values->argv->len; i++)
        ck_proc_add(cmake, values->argv->pdata[i], NULL);
    for (guint i = 0; i < values->env->len; i++)
        g_ptr_array_add(cmake->env, g_strdup(values->env->pdata[i]));
    add_defines(cmake, request->defines);
    if (request->to_stderr)
        cmake->fds[1] = STDERR_FILENO;
    return cmake;
}

static bool make_plan(const CkTree *tree, const CkConfigureRequest *request, Plan *plan,
                      GError **error)
{
    CkConfigureSources *sources = &plan->sources;
    *sources =
        (CkConfigureSources){tree, request, .languages = ck_languages_of_project(tree->root)};
    g_autoptr(CkProc) values = ck_proc_new("cmake", NULL);
    if (!gather_earlier(plan, error))
        return false;
    if (plan->switches_preset)
        forget_preset(sources);
    if (!gather_preset(plan, sources->keeps_compiler, error) || !choose_generator(sources, error) ||
        !ck_configure_add_values(sources, values, error))
        return false;
    if (sources->changes_compiler && !sources->preset && !gather_preset(plan, false, error))
        return false;
    const bool has_cache = sources->keeps_compiler && !sources->changes_compiler;
    plan->cmake = assemble(sources, values, has_cache);
    g_ptr_array_set_size(sources->choices->pending, 0);
    if (!has_cache)
        note_pending(sources->choices, values);

    for (guint i = 0; request->defines && i < request->defines->len; i++)
        ck_choices_define(sources->choices, request->defines->pdata[i]);
    if (request->cache || (sources->choices->cache && !has_cache))
        plan->cache_program = ck_launcher_find_cache(request->cache ? error : NULL);
    sources->choices->cache |= request->cache;
    return plan->cache_program || !request->cache;
}

/* Files that were here first are not ours to remove later, nor to hide from git. */
static bool adopt_folder(const char *build_dir, CkChoices *choices, GError **error)
{
    if (ck_dry_run() || ck_dir_has(build_dir, "CMakeCache.txt") ||
        ck_dir_has(build_dir, "CMakeFiles") || ck_dir_has(build_dir, CK_TREE_CHOICES))
        return true;
    g_autoptr(GPtrArray) names = ck_dir_list(build_dir, error);
    if (!names)
        return false;
    g_ptr_array_set_size(choices->foreign, 0);
    bool all_ours = true;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (g_str_equal(name, CK_TREE_STATE_DIR))
            continue;
        g_ptr_array_add(choices->foreign, g_strdup(name));
        g_autofree char *path = g_build_filename(build_dir, name, NULL);
        all_ours &= g_str_equal(name, "workloads") || ck_dir_has(path, CK_TREE_STATE_DIR);
    }
    g_autofree char *ignore = g_build_filename(build_dir, ".gitignore", NULL);
    return !all_ours || ck_file_write(ignore, "*\n", -1, error);
}

/* With build.ninja, so that the tree does not count as configured should CMake fail. */
static bool remove_cache(const char *build_dir, GError **error)
{
    g_autofree char *manifest = g_build_filename(build_dir, "build.ninja", NULL);
    g_autofree char *cache = g_build_filename(build_dir, "CMakeCache.txt", NULL);
    return ck_remove_tree(manifest, error) && ck_remove_tree(cache, error);
}

static bool prepare_folder(CkTree *tree, const Plan *plan, GError **error)
{
    const CkConfigureSources *sources = &plan->sources;
    const char *dir = tree->dir;
    const bool removes = sources->request->mode != CK_CONFIGURE_UPDATE;
    const bool drops_cache = !removes && (sources->changes_compiler || plan->switches_preset);
    const CkLauncherSetup launcher = {
        .tree = tree,
        .cache_program = plan->cache_program,
        .fresh = removes || drops_cache,
    };
    if (drops_cache && !sources->request->like_tree)
        ck_note("The %s changes, so CMake's cache starts afresh with your earlier options",
                plan->switches_preset ? "preset" : "compiler");
    if (removes && !ck_tree_remove(tree, sources->request->workload_dir, error))
        return false;
    if (!adopt_folder(dir, sources->choices, error))
        return false;
    if (drops_cache && !remove_cache(dir, error))
        return false;
    if (!ck_choices_save(sources->choices, dir, error) || !ck_tree_record_origin(tree, error))
        return false;
    return ck_launcher_configure(&launcher, plan->cmake, error);
}

static bool run_cmake(const Plan *plan, GError **error)
{
    const CkConfigureRequest *request = plan->sources.request;
    if (!ck_dry_run() && !request->like_tree) {
        g_autofree char *line = ck_proc_to_shell(plan->cmake);
        ck_note("%s", line);
    }
    if (ck_proc_run(plan->cmake, error))
        return true;
    if (plan->sources.lacks_gpu_compiler && !ck_signals_caught())
        ck_error_hint(error, "No GPU compiler was found here. If the project needs one, build in a "
                             "container with 'ck docker build', or set ROCM_PATH or CUDACXX.");
    return false;
}

static bool drop_pending(CkChoices *choices, const char *build_dir, GError **error)
{
    if (choices->pending->len == 0 || ck_dry_run())
        return true;
    g_ptr_array_set_size(choices->pending, 0);
    return ck_choices_save(choices, build_dir, error);
}

bool ck_tree_configure(CkTree *tree, const CkConfigureRequest *request, GError **error)
{
    if (!check_request(tree, request, error))
        return false;
    /* The plan must see the tree as the last holder of the lock left it. But a command that is
     * going to be refused should leave no lock behind in a folder that never had one. */
    if (ck_dir_has(tree->dir, CK_TREE_STATE_DIR) && !ck_tree_lock(tree, error))
        return false;
    g_auto(Plan) plan = {0};
    if (!make_plan(tree, request, &plan, error) || !ck_tree_lock(tree, error))
        return false;
    if (!prepare_folder(tree, &plan, error))
        return false;
    const bool configured = run_cmake(&plan, error);
    ck_tree_reload(tree);
    return configured && drop_pending(plan.sources.choices, tree->dir, error);
}
