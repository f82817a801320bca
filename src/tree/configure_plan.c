#include "tree/configure_plan.h"

#include "base/path.h"
#include "base/text.h"
#include "tree/architectures.h"
#include "tree/check.h"
#include "tree/defines.h"
#include "tree/initial_cache.h"
#include "tree/kept_values.h"
#include "tree/launcher.h"
#include "tree/multi_config.h"
#include "tree/toolchain.h"
#include "tree/tools.h"

#include <unistd.h>

typedef struct {
    const CkTree *tree;
    const CkConfigureRequest *request;
    CkVendorCorrection correction;
    CkConfigurePlan *plan;

    const CkTree *earlier; /* whose values count: the tree itself, or the one to be like */
    bool forgets;          /* none do */
    bool switches_preset;  /* from one to another */
    bool preset_wins;      /* over the cache */
    bool was_provisional;  /* its GPU was guessed, or is one that it could not be configured for */
    const char *generator;
    GPtrArray *cached; /* the earlier values that stay, as defines */
    GPtrArray *from_preset;
    GPtrArray *from_files;
} Planner;

static void planner_clear(Planner *planner)
{
    g_clear_pointer(&planner->cached, g_ptr_array_unref);
    g_clear_pointer(&planner->from_preset, g_ptr_array_unref);
    g_clear_pointer(&planner->from_files, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planner, planner_clear)

void ck_configure_plan_clear(CkConfigurePlan *plan)
{
    g_clear_pointer(&plan->cmake, ck_proc_free);
    g_clear_pointer(&plan->choices, ck_choices_free);
    g_clear_pointer(&plan->preset, ck_preset_free);
    ck_values_clear(&plan->values);
    g_clear_pointer(&plan->kept, g_ptr_array_unref);
    g_clear_pointer(&plan->optional, g_ptr_array_unref);
    g_free(plan->cache_program);
    *plan = (CkConfigurePlan){0};
}

static bool is_second_tree(const Planner *planner)
{
    return planner->earlier != planner->tree;
}

static bool load_choices(Planner *planner, GError **error)
{
    const CkConfigureRequest *request = planner->request;
    CkConfigurePlan *plan = planner->plan;
    const bool copies = request->like_tree && g_hash_table_size(request->like_tree->cache) > 0;
    const CkTree *earlier = planner->earlier = copies ? request->like_tree : planner->tree;
    planner->forgets =
        !copies && (request->mode == CK_CONFIGURE_CLEAN || request->mode == CK_CONFIGURE_FRESH);
    g_autoptr(CkChoices) choices = ck_choices_load(earlier->dir, error);
    if (!choices)
        return false;
    if (planner->forgets) {
        plan->choices = ck_choices_new();
        g_ptr_array_extend_and_steal(plan->choices->foreign, g_steal_pointer(&choices->foreign));
        choices->foreign = ck_strings_new();
        planner->preset_wins = request->preset != NULL;
        return true;
    }
    const bool updates = !copies && request->mode == CK_CONFIGURE_UPDATE;
    if (updates && !ck_tree_check_cache(earlier, error))
        return false;
    ck_kept_values_note_edits(earlier, choices);
    const bool never_worked = choices->pending->len > 0 && !ck_tree_is_configured(earlier);
    plan->keeps_cache = updates && g_hash_table_size(earlier->cache) > 0 && !never_worked;
    planner->was_provisional = choices->gpu_guessed || choices->unverified_gpu || never_worked;
    planner->switches_preset =
        choices->preset && (copies || !request->like_tree) &&
        ck_choices_switch_preset(choices, request->preset, request->preset_is_default);
    planner->preset_wins =
        request->preset && (!request->preset_is_default || planner->switches_preset);
    plan->choices = g_steal_pointer(&choices);
    return true;
}

static bool load_preset(const Planner *planner, const char *name, GError **error)
{
    planner->plan->preset = name ? ck_preset_load(planner->tree->root, name, error) : NULL;
    return planner->plan->preset || !name;
}

static const char *newly_named(const Planner *planner, const char *name)
{
    const char *defined = ck_defines_lookup(planner->request->defines, name);
    if (defined || !planner->preset_wins)
        return defined;
    return g_hash_table_lookup(planner->plan->preset->variables, name);
}

static bool changes_toolchain_file(const Planner *planner)
{
    const char *named = newly_named(planner, "CMAKE_TOOLCHAIN_FILE");
    const char *cached = ck_tree_value(planner->earlier, "CMAKE_TOOLCHAIN_FILE");
    g_autofree char *now = named ? ck_path_resolve(named, planner->tree->root) : NULL;
    g_autofree char *before = cached ? ck_path_resolve(cached, planner->tree->root) : NULL;
    return named && (*named || cached) && g_strcmp0(now, before) != 0;
}

/* CMake would drop its cache for another compiler, and ignore another toolchain file. */
static bool changes_compiler(const Planner *planner)
{
    static const char *const names[] = {"CMAKE_CXX_COMPILER", "CMAKE_C_COMPILER",
                                        "CMAKE_HIP_COMPILER", "CMAKE_CUDA_COMPILER"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *named = newly_named(planner, names[i]);
        const char *cached = ck_tree_value(planner->earlier, names[i]);
        if (!named || !cached || g_str_equal(named, cached))
            continue;
        g_autofree char *now = ck_toolchain_locate(named);
        g_autofree char *before = ck_toolchain_locate(cached);
        if (g_strcmp0(now, before) != 0)
            return true;
    }
    return changes_toolchain_file(planner);
}

/* What ck gave the tree for a GPU that nobody chose, or for the wrong vendor's. */
static void drop_gpu_defaults(const Planner *planner)
{
    const CkChoices *choices = planner->plan->choices;
    const bool corrects = planner->correction.applies;
    for (const char *const *name = ck_architecture_variables; *name; name++) {
        const char *value = ck_defines_lookup(planner->cached, *name);
        const bool is_guess = ck_architecture_variable_vendor(*name) == CK_VENDOR_NVIDIA ||
                              g_strcmp0(value, CK_FALLBACK_GPU) == 0;
        if ((corrects && !ck_choices_has_own_value(choices, *name)) ||
            (choices->gpu_guessed && is_guess))
            ck_defines_remove(planner->cached, *name);
    }
    g_autofree char *rocm = corrects ? ck_toolchain_find_rocm_compiler() : NULL;
    if (rocm && !ck_choices_has_own_value(choices, "CMAKE_CXX_COMPILER") &&
        g_strcmp0(ck_defines_lookup(planner->cached, "CMAKE_CXX_COMPILER"), rocm) == 0)
        ck_defines_remove(planner->cached, "CMAKE_CXX_COMPILER");
}

static GPtrArray *gather_cached(const Planner *planner)
{
    const CkChoices *choices = planner->plan->choices;
    if (planner->forgets)
        return ck_strings_new();
    if (planner->plan->keeps_cache)
        return ck_tree_settable_entries(planner->tree);
    if (!is_second_tree(planner))
        return ck_kept_values_for_new_cache(planner->tree, choices);
    GPtrArray *shared = ck_kept_values_for_second_tree(planner->earlier);
    g_autoptr(GPtrArray) own = ck_kept_values_for_new_cache(planner->earlier, choices);
    for (guint i = shared->len; planner->switches_preset && i-- > 0;) {
        g_autofree char *name = ck_define_name(shared->pdata[i]);
        if (!ck_defines_lookup(own, name))
            g_ptr_array_remove_index(shared, i);
    }
    return shared;
}

/* Decides whether the cache stays, and else what of it does. */
static void settle_cache(Planner *planner)
{
    CkConfigurePlan *plan = planner->plan;
    const bool new_compiler = !planner->forgets && changes_compiler(planner);
    if (plan->keeps_cache && (planner->switches_preset || new_compiler))
        plan->change = planner->switches_preset ? "preset" : "compiler";
    if (plan->change || planner->correction.applies)
        plan->keeps_cache = false;
    planner->cached = gather_cached(planner);
    if (planner->switches_preset)
        ck_kept_values_drop_preset(planner->cached, plan->choices);
    const bool cxx_variable_wins = !plan->keeps_cache && !is_second_tree(planner) &&
                                   ck_getenv("CXX") &&
                                   !ck_choices_has_own_value(plan->choices, "CMAKE_CXX_COMPILER");
    if (changes_toolchain_file(planner))
        ck_kept_values_drop_compilers(planner->cached, plan->choices);
    if (cxx_variable_wins || (new_compiler && newly_named(planner, "CMAKE_CXX_COMPILER"))) {
        ck_defines_remove(planner->cached, "CMAKE_CXX_COMPILER");
        ck_defines_remove(planner->cached, "CMAKE_CXX_COMPILER_ARG1");
    }
    drop_gpu_defaults(planner);
}

/* By the time of a switch, the preset may have been edited, or be on another branch. */
static void remember_preset(const Planner *planner)
{
    CkChoices *choices = planner->plan->choices;
    const CkPreset *preset = planner->plan->preset;
    g_free(choices->preset);
    choices->preset = g_strdup(preset->name);
    if (planner->preset_wins)
        choices->preset_asked = !planner->request->preset_is_default;
    g_ptr_array_set_size(choices->preset_values, 0);
    g_autoptr(GPtrArray) names = ck_strings_of_keys(preset->variables);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        ck_defines_set(choices->preset_values, name, g_hash_table_lookup(preset->variables, name));
        if (!planner->preset_wins)
            continue;
        ck_defines_remove(choices->defines, name);
        ck_defines_remove(planner->cached, name);
    }
}

/* An earlier preset is needed again only where the cache that it filled is not there. */
static bool settle_preset(const Planner *planner, GError **error)
{
    const CkConfigurePlan *plan = planner->plan;
    const char *earlier = plan->choices->preset;
    if (!planner->preset_wins && !plan->keeps_cache &&
        !load_preset(planner, earlier ? earlier : planner->request->preset, error))
        return false;
    if (plan->preset)
        remember_preset(planner);
    return true;
}

static const char *if_ninja(const char *generator)
{
    return generator && g_str_has_prefix(generator, "Ninja") ? generator : NULL;
}

/* Ninja alone refuses the variables of Ninja Multi-Config. */
static void keep_one_configuration(const Planner *planner)
{
    g_autofree char *type =
        g_strdup(ck_defines_lookup(planner->cached, "CMAKE_DEFAULT_BUILD_TYPE"));
    if (!type)
        return;
    ck_defines_remove(planner->cached, "CMAKE_DEFAULT_BUILD_TYPE");
    ck_defines_remove(planner->cached, "CMAKE_CONFIGURATION_TYPES");
    if (!newly_named(planner, "CMAKE_BUILD_TYPE"))
        ck_defines_set(planner->cached, "CMAKE_BUILD_TYPE", type);
}

/* CMake cannot change it in place: the builds that FetchContent leaves in a tree have it too. */
static bool settle_generator(Planner *planner, GError **error)
{
    const CkConfigureRequest *request = planner->request;
    const CkPreset *preset = planner->plan->preset;
    const char *cached =
        planner->forgets ? NULL : if_ninja(ck_tree_value(planner->earlier, "CMAKE_GENERATOR"));
    const char *wanted = request->generator;
    if (!wanted && preset && (planner->preset_wins || !cached))
        wanted = if_ninja(preset->generator);
    if (request->mode == CK_CONFIGURE_UPDATE && !request->like_tree && cached && wanted &&
        !g_str_equal(cached, wanted)) {
        g_autofree char *quoted = ck_shell_quote(request->generator ? wanted : preset->name);
        return ck_fail(error, CK_ERROR_FAILED,
                       "%s was made by the generator %s, and cannot change to %s\n"
                       "To configure it again: ck configure --reconfigure %s %s",
                       planner->tree->dir, cached, wanted, request->generator ? "-G" : "--preset",
                       quoted);
    }
    if (request->mode == CK_CONFIGURE_REDO && planner->switches_preset)
        cached = NULL;
    if (cached && (!wanted || request->like_tree))
        wanted = cached;
    if (!wanted && !cached)
        wanted = if_ninja(ck_getenv("CMAKE_GENERATOR"));
    planner->generator = wanted ? wanted : "Ninja";
    if (!g_str_equal(planner->generator, CK_MULTI_CONFIG))
        keep_one_configuration(planner);
    return true;
}

static void add_defines(CkProc *cmake, const GPtrArray *defines)
{
    for (guint i = 0; defines && i < defines->len; i++)
        ck_proc_addf(cmake, "-D%s", (const char *)defines->pdata[i]);
}

/* The user's -D and -C. Those of an earlier run are needed again only for a new cache. */
static void add_user_options(const Planner *planner, CkProc *cmake)
{
    const CkConfigureRequest *request = planner->request;
    const GPtrArray *scripts = planner->plan->keeps_cache ? request->initial_caches
                                                          : planner->plan->choices->initial_caches;
    add_defines(cmake, request->defines);
    for (guint i = 0; scripts && i < scripts->len; i++)
        ck_proc_add(cmake, "-C", scripts->pdata[i], NULL);
}

static CkProc *new_cmake(const Planner *planner, const char *source_dir, const char *build_dir)
{
    const CkConfigurePlan *plan = planner->plan;
    const bool keeps_program = plan->keeps_cache || !ck_is_installed("cmake");
    CkProc *cmake = ck_proc_new(keeps_program ? ck_tree_cmake_program(planner->tree) : "cmake",
                                "-S", source_dir, build_dir ? "-B" : NULL, build_dir, NULL);
    ck_proc_addf(cmake, "-G%s", planner->generator);
    if (plan->preset)
        ck_proc_add(cmake, "--preset", plan->preset->name, NULL);
    return cmake;
}

/* CMake says what the preset, -C and the toolchain file set. It is also stricter about presets
 * than ck, and must agree before anything is removed. */
static bool ask_about_files(Planner *planner, GError **error)
{
    const CkConfigurePlan *plan = planner->plan;
    const GPtrArray *scripts = plan->choices->initial_caches;
    for (guint i = 0; !plan->keeps_cache && i < scripts->len; i++)
        if (!ck_is_file(scripts->pdata[i]))
            return ck_fail(error, CK_ERROR_NOT_FOUND,
                           "%s, which -C named, is not here\n--fresh configures without it.",
                           (const char *)scripts->pdata[i]);
    const bool has_toolchain_file = newly_named(planner, "CMAKE_TOOLCHAIN_FILE") ||
                                    ck_defines_lookup(planner->cached, "CMAKE_TOOLCHAIN_FILE") ||
                                    ck_getenv("CMAKE_TOOLCHAIN_FILE");
    if (!plan->preset && scripts->len == 0 && (!has_toolchain_file || plan->keeps_cache))
        return true;
    g_autoptr(CkProc) cmake = new_cmake(planner, planner->tree->root, NULL);
    /* The host of a container may have no CMake, even for --dry-run. */
    if (!ck_is_installed(cmake->argv->pdata[0]))
        return true;
    const char *toolchain_file = ck_defines_lookup(planner->cached, "CMAKE_TOOLCHAIN_FILE");
    if (toolchain_file)
        ck_proc_addf(cmake, "-DCMAKE_TOOLCHAIN_FILE=%s", toolchain_file);
    add_defines(cmake, plan->choices->defines);
    add_user_options(planner, cmake);
    planner->from_files = ck_initial_cache_ask(cmake, error);
    return planner->from_files != NULL;
}

static void gather_preset_values(Planner *planner)
{
    const GPtrArray *read = planner->plan->choices->preset_values;
    planner->from_preset = ck_strings_new();
    for (guint i = 0; planner->plan->preset && i < read->len; i++) {
        g_autofree char *name = ck_define_name(read->pdata[i]);
        const char *answer = ck_defines_lookup(planner->from_files, name);
        ck_defines_set(planner->from_preset, name,
                       answer ? answer : ck_define_value(read->pdata[i]));
    }
}

static bool choose_values(const Planner *planner, GError **error)
{
    CkConfigurePlan *plan = planner->plan;
    const bool is_new = planner->forgets || planner->switches_preset ||
                        g_hash_table_size(planner->earlier->cache) == 0;
    CkValueSources sources = {
        .request = planner->request,
        .defines = {planner->request->defines, planner->preset_wins ? planner->from_preset : NULL,
                    planner->cached,
                    planner->from_files ? planner->from_files : planner->from_preset},
        .environment = plan->preset ? plan->preset->environment : NULL,
        .earlier_tree = planner->earlier,
        .is_multi_config = g_str_equal(planner->generator, CK_MULTI_CONFIG),
        .keeps_cache = plan->keeps_cache,
        .takes_defaults = is_new,
        .was_guessed = plan->choices->gpu_guessed || planner->correction.applies,
        .knows_vendor = planner->correction.applies,
        .vendor = planner->correction.vendor,
    };
    if (!sources.knows_vendor && !is_new)
        sources.knows_vendor = ck_architectures_vendor_in_use(planner->earlier, &sources.vendor);
    return ck_values_choose(&sources, &plan->values, plan->cmake, error);
}

/* A tree goes on under the paths it was configured with, or every command in it would change. */
static const char *configured_path(const Planner *planner, const char *entry, const char *path)
{
    const char *cached = ck_tree_value(planner->tree, entry);
    return planner->plan->keeps_cache && cached ? cached : path;
}

/* The user's many entries of a cache that ck did not make would bury the printed command. */
static void add_kept_values(const Planner *planner)
{
    CkConfigurePlan *plan = planner->plan;
    for (guint i = 0; !plan->keeps_cache && i < planner->cached->len; i++) {
        const char *define = planner->cached->pdata[i];
        g_autofree char *name = ck_define_name(define);
        if (ck_defines_lookup(plan->values.defines, name) ||
            ck_defines_lookup(planner->request->defines, name))
            continue;
        if (is_second_tree(planner) || ck_strings_contain(plan->choices->edited, name)) {
            g_ptr_array_add(plan->kept, g_strdup(define));
            continue;
        }
        ck_proc_addf(plan->cmake, "-D%s", define);
        g_ptr_array_add(plan->optional, g_strdup(define));
    }
}

/* A project may have copied the guess into a cache variable of its own, which it then prefers. */
static void unset_copies_of_guess(const Planner *planner)
{
    const CkConfigurePlan *plan = planner->plan;
    if (!plan->keeps_cache || !plan->choices->gpu_guessed || plan->values.gpu_guessed)
        return;
    for (guint i = 0; i < planner->cached->len; i++) {
        g_autofree char *name = ck_define_name(planner->cached->pdata[i]);
        if (g_str_equal(ck_define_value(planner->cached->pdata[i]), CK_FALLBACK_GPU) &&
            !ck_choices_has_own_value(plan->choices, name))
            ck_proc_addf(plan->cmake, "-U%s", name);
    }
}

static void finish_command(const Planner *planner)
{
    CkConfigurePlan *plan = planner->plan;
    plan->kept = ck_strings_new();
    plan->optional = ck_strings_new();
    unset_copies_of_guess(planner);
    add_kept_values(planner);
    if (!plan->keeps_cache && !is_second_tree(planner))
        ck_kept_values_add_environment(planner->tree, plan->choices, plan->cmake);
    g_autoptr(GPtrArray) own = ck_strings_new();
    if (plan->values.rocm_compiler)
        ck_defines_set(own, "CMAKE_CXX_COMPILER", plan->values.rocm_compiler);
    ck_defines_add_all(own, plan->values.defines);
    add_defines(plan->cmake, own);
    ck_defines_add_all(plan->optional, own);
    add_user_options(planner, plan->cmake);
    if (planner->request->to_stderr)
        plan->cmake->fds[1] = STDERR_FILENO;
}

static void replace_text(char **field, const char *text)
{
    g_free(*field);
    *field = g_strdup(text);
}

static void update_choices(const Planner *planner)
{
    const CkConfigureRequest *request = planner->request;
    const CkConfigurePlan *plan = planner->plan;
    CkChoices *choices = plan->choices;
    if (is_second_tree(planner)) {
        g_ptr_array_set_size(choices->foreign, 0);
        choices->cache = false;
    }
    ck_defines_add_all(choices->defines, request->defines);
    for (guint i = choices->edited->len; i-- > 0;) {
        const char *name = choices->edited->pdata[i];
        if (!ck_defines_lookup(planner->cached, name) || ck_defines_lookup(request->defines, name))
            g_ptr_array_remove_index(choices->edited, i);
    }
    g_ptr_array_set_size(choices->pending, 0);
    if (!plan->keeps_cache) {
        ck_defines_add_all(choices->pending, planner->cached);
        ck_defines_add_all(choices->pending, plan->values.defines);
        ck_defines_add_all(choices->pending, request->defines);
    }
    const bool verifies = !request->like_tree;
    choices->gpu_guessed = plan->values.gpu_guessed && verifies;
    choices->allows_other_gpus = !request->asked.gpu;
    replace_text(&choices->gpu_variable, request->gpu_variable);
    replace_text(&choices->unverified_gpu, verifies ? plan->values.named_gpu : NULL);
    replace_text(&choices->unverified_build_type, verifies ? plan->values.named_build_type : NULL);
}

static bool make(Planner *planner, GError **error)
{
    const CkConfigureRequest *request = planner->request;
    CkConfigurePlan *plan = planner->plan;
    if (!load_choices(planner, error))
        return false;
    for (guint i = 0; request->initial_caches && i < request->initial_caches->len; i++)
        ck_strings_add_once(plan->choices->initial_caches, request->initial_caches->pdata[i]);
    if (planner->preset_wins && !load_preset(planner, request->preset, error))
        return false;
    settle_cache(planner);
    if (!settle_preset(planner, error) || !settle_generator(planner, error))
        return false;
    if (!ask_about_files(planner, error))
        return false;
    gather_preset_values(planner);
    plan->cmake =
        new_cmake(planner, configured_path(planner, "CMAKE_HOME_DIRECTORY", planner->tree->root),
                  configured_path(planner, "CMAKE_CACHEFILE_DIR", planner->tree->dir));
    return choose_values(planner, error);
}

/* The list that the tree has for the other vendor than the plan's, where that is in the way. */
static const char *other_vendors_gpus(const Planner *planner)
{
    const CkConfigurePlan *plan = planner->plan;
    if (planner->forgets || planner->switches_preset || planner->correction.applies ||
        planner->request->like_tree)
        return NULL;
    const CkVendor vendor = plan->values.vendor;
    const CkVendor other = vendor == CK_VENDOR_AMD ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD;
    const char *list = ck_architectures_of_cache(planner->tree->cache, other);
    /* A project for both vendors may cache a default for each. */
    return ck_architectures_of_cache(planner->tree->cache, vendor) && !plan->choices->unverified_gpu
               ? NULL
               : list;
}

bool ck_configure_plan_make(const CkTree *tree, const CkConfigureRequest *request,
                            CkVendorCorrection correction, CkConfigurePlan *plan, GError **error)
{
    g_auto(Planner) planner = {tree, request, correction, plan};
    if (!make(&planner, error))
        return false;
    const char *other = other_vendors_gpus(&planner);
    if (other && planner.was_provisional) {
        correction = (CkVendorCorrection){true, plan->values.vendor};
        ck_configure_plan_clear(plan);
        return ck_configure_plan_make(tree, request, correction, plan, error);
    }
    /* The other vendor's compiler and architectures would stay in the cache, and win. */
    if (other && request->asked.gpu)
        return ck_fail(
            error, CK_ERROR_FAILED,
            "%s is configured for another vendor's GPUs (%s)\n"
            "Start again with 'ck configure --clean --gpu %s', or use another --build-dir.",
            tree->dir, other, request->asked.gpu);

    const bool is_native =
        request->asked.gpu && g_ascii_strcasecmp(request->asked.gpu, "native") == 0;
    plan->assumes_vendor = (!plan->values.named_gpu || is_native) && !correction.applies &&
                           !is_second_tree(&planner) &&
                           (!plan->keeps_cache || plan->choices->gpu_guessed);
    finish_command(&planner);
    update_choices(&planner);
    if (request->cache || (plan->choices->cache && !plan->keeps_cache))
        plan->cache_program = ck_launcher_find_cache(request->cache ? error : NULL);
    plan->choices->cache |= request->cache;
    return plan->cache_program || !request->cache;
}
