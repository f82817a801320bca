#include "tree/configure.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/user.h"
#include "project/root.h"
#include "tree/architectures.h"
#include "tree/cache_check.h"
#include "tree/commands.h"
#include "tree/configure_plan.h"
#include "tree/defines.h"
#include "tree/inherit.h"
#include "tree/initial_cache.h"
#include "tree/kept_values.h"
#include "tree/launcher.h"
#include "tree/multi_config.h"
#include "tree/origin.h"
#include "tree/remove.h"
#include "tree/toolchain.h"
#include "tree/tools.h"
#include "tree/verify.h"

static bool check_program(const char *program, GError **error)
{
    return ck_dry_run() || ck_is_installed(program) ||
           ck_fail(error, CK_ERROR_NOT_FOUND,
                   "%s is not installed, or not on PATH\n"
                   "Install it, or build in a container with 'ck docker build'.",
                   program);
}

static bool check_request(const CkTree *tree, const CkConfigureRequest *request, GError **error)
{
    if (!tree->root)
        return ck_fail(
            error, CK_ERROR_NOT_FOUND,
            "%s is not configured, and there is no project here\nRun this in the project's folder.",
            tree->dir);
    if (!ck_project_check_is_cmake(tree->root, error))
        return false;
    for (guint i = 0; request->defines && i < request->defines->len; i++) {
        const char *define = request->defines->pdata[i];
        if (!strchr(define, '=') || strcspn(define, ":=") == 0)
            return ck_fail(error, CK_ERROR_USAGE, "-D needs NAME=VALUE, not '%s'", define);
    }
    for (guint i = 0; request->initial_caches && i < request->initial_caches->len; i++)
        if (!ck_is_file(request->initial_caches->pdata[i]))
            return ck_fail(error, CK_ERROR_NOT_FOUND, "-C %s: there is no such file",
                           (const char *)request->initial_caches->pdata[i]);
    const char *toolchain = ck_defines_lookup(request->defines, "CMAKE_TOOLCHAIN_FILE");
    if (toolchain && *toolchain == '/' && !ck_is_file(toolchain))
        return ck_fail(error, CK_ERROR_NOT_FOUND, "the toolchain file %s is not here", toolchain);
    if (request->generator && !g_str_equal(request->generator, "Ninja") &&
        !g_str_equal(request->generator, CK_MULTI_CONFIG))
        return ck_fail(error, CK_ERROR_USAGE,
                       "ck builds with ninja, so -G is Ninja or '" CK_MULTI_CONFIG "'; not '%s'",
                       request->generator);
    if (!check_program(ck_tree_cmake_program(tree), error))
        return false;
    return request->mode == CK_CONFIGURE_UPDATE ||
           ck_tree_check_removal(tree, request->workload_dir, error);
}

/* A preset, a toolchain file or -D may name a ninja that is not on PATH. */
static void explain_missing_ninja(const CkTree *tree, GError **error)
{
    if (!ck_is_installed(ck_tree_ninja_program(tree)))
        ck_error_hint(error, "ninja is not installed, or not on PATH. Install it, or build in a "
                             "container with 'ck docker build'.");
}

/* Composable Kernel needs ROCm's compiler for C++, but not all of a host project may take it. */
static void explain_default_compiler(const CkTree *tree, const CkValues *values, GError **error)
{
    CkVendor vendor = CK_VENDOR_AMD;
    if (values->rocm_compiler && !ck_architectures_vendor_in_use(tree, &vendor))
        ck_error_hint(error,
                      "ck chose %s to compile C++. If the project is not meant for it, add "
                      "-DCMAKE_CXX_COMPILER=c++ to 'ck configure'.",
                      values->rocm_compiler);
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

static bool clear_tree(CkTree *tree, const CkConfigureRequest *request, const CkConfigurePlan *plan,
                       GError **error)
{
    if (plan->keeps_cache)
        return true;
    if (plan->change)
        ck_note("The %s changes, so CMake's cache is made again with your earlier options",
                plan->change);
    if (!ck_kept_values_remove_copy(tree, error))
        return false;
    if (request->mode == CK_CONFIGURE_REDO)
        return ck_tree_remove_generated(tree, request->workload_dir, error);
    return ck_tree_remove_cache(tree, request->mode == CK_CONFIGURE_FRESH, error);
}

/* The choices are saved before the cache goes, since they hold what must survive it. */
static bool prepare_folder(CkTree *tree, const CkConfigureRequest *request,
                           const CkConfigurePlan *plan, GError **error)
{
    if (request->mode == CK_CONFIGURE_CLEAN && !ck_tree_remove(tree, request->workload_dir, error))
        return false;
    if (!adopt_folder(tree->dir, plan->choices, error))
        return false;
    if (!ck_choices_save(plan->choices, tree->dir, error))
        return false;
    if (request->mode != CK_CONFIGURE_CLEAN && !clear_tree(tree, request, plan, error))
        return false;
    if (!ck_tree_record_origin(tree, error))
        return false;
    if (!ck_initial_cache_add(tree, plan->kept, plan->optional, plan->cmake, error))
        return false;
    const CkLauncherSetup launcher = {
        .tree = tree,
        .cache_program = plan->cache_program,
        .fresh = !plan->keeps_cache,
    };
    return ck_launcher_configure(&launcher, plan->cmake, error);
}

static bool run_cmake(CkTree *tree, const CkConfigureRequest *request, const CkConfigurePlan *plan,
                      GError **error)
{
    if (ck_dry_run())
        return ck_proc_run(plan->cmake, error);
    if (!request->like_tree) {
        g_autofree char *line = ck_proc_to_shell(plan->cmake);
        ck_note("%s", line);
    }
    g_autoptr(GPtrArray) files_before = ck_tree_list_top_files(tree);
    const bool configured =
        request->show_remark ? ck_cmake_run_briefly(tree, plan->cmake, request->show_remark, error)
                             : ck_cmake_run_in_full(tree, plan->cmake, error);
    ck_tree_reload(tree);
    GError **later_error = configured ? error : NULL;
    if (!ck_tree_record_generated(tree, files_before, later_error))
        return false;
    if (g_hash_table_size(tree->cache) > 0 && !ck_kept_values_save_copy(tree, later_error))
        return false;
    if (!configured)
        return false;
    g_ptr_array_set_size(plan->choices->pending, 0);
    return ck_choices_save(plan->choices, tree->dir, error);
}

static void warn_of_guess(const CkTree *tree, const CkValues *values, bool configured)
{
    if (values->vendor == CK_VENDOR_NVIDIA) {
        ck_warn("no NVIDIA GPU was found, so the architecture is left to the project\n"
                "Name the one you need, as in: ck configure --gpu sm_90");
        return;
    }
    g_autoptr(CkCommands) commands = ck_commands_read(tree);
    const bool is_used = ck_strings_contain(commands->gpus[CK_VENDOR_AMD], CK_FALLBACK_GPU);
    if (!is_used && ck_commands_have_gpu_code(commands))
        return;
    ck_warn("no AMD GPU was found, so this tree is for " CK_FALLBACK_GPU
            ", and its kernels will run on no other\n"
            "Name the one you need, as in: ck configure --gpu gfx90a");
    /* CMake would only report that some check of its own failed. */
    const char *compiler = values->rocm_compiler;
    if (compiler && (is_used || !configured) &&
        !ck_toolchain_knows_amd_gpu(compiler, CK_FALLBACK_GPU))
        ck_warn("%s is too old for " CK_FALLBACK_GPU ", so no kernel will compile\n"
                "Name a GPU that it knows, as in: ck configure --gpu gfx90a",
                compiler);
}

/* Takes out again a cache that does not work. That fails only the command that asked for it.
 */
static bool check_cache(CkTree *tree, const CkConfigureRequest *request,
                        const CkConfigurePlan *plan, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!plan->cache_program || !g_str_has_suffix(plan->cache_program, "/sccache") ||
        ck_cache_check_sccache(tree, plan->cache_program, &cause))
        return true;
    if (g_error_matches(cause, CK_ERROR, CK_ERROR_NOT_FOUND)) {
        plan->choices->cache = false;
        if (!ck_launcher_remove_cache(tree, plan->cache_program, error) ||
            !ck_kept_values_save_copy(tree, error) ||
            !ck_choices_save(plan->choices, tree->dir, error))
            return false;
        if (!request->cache) {
            ck_warn("%s", cause->message);
            return true;
        }
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* Which vendor a project is for shows only once CMake has run, and so may call for a second run. */
static bool find_wrong_vendor(const CkTree *tree, const CkConfigurePlan *plan,
                              CkVendorCorrection *correction)
{
    if (!plan->assumes_vendor || ck_dry_run() || ck_signals_caught())
        return false;
    correction->applies = ck_architectures_vendor_in_use(tree, &correction->vendor) &&
                          correction->vendor != plan->values.vendor;
    return correction->applies;
}

static bool configure(CkTree *tree, const CkConfigureRequest *request,
                      CkVendorCorrection correction, GError **error)
{
    g_auto(CkConfigurePlan) plan = {0};
    if (!ck_configure_plan_make(tree, request, correction, &plan, error))
        return false;
    if (!ck_tree_lock(tree, error) || !prepare_folder(tree, request, &plan, error))
        return false;
    g_autoptr(GError) failure = NULL;
    const bool configured = run_cmake(tree, request, &plan, &failure);
    if (find_wrong_vendor(tree, &plan, &correction)) {
        ck_note("The project uses %s, so CMake starts again with the defaults for that",
                correction.vendor == CK_VENDOR_AMD ? "HIP" : "CUDA");
        CkConfigureRequest again = *request;
        again.mode = CK_CONFIGURE_UPDATE;
        return configure(tree, &again, correction, error);
    }
    if (plan.values.gpu_guessed && !ck_signals_caught())
        warn_of_guess(tree, &plan.values, configured);
    if (configured)
        return ck_dry_run() || (ck_tree_verify(tree, plan.choices, error) &&
                                check_cache(tree, request, &plan, error));
    if (!ck_signals_caught()) {
        explain_missing_ninja(tree, &failure);
        explain_default_compiler(tree, &plan.values, &failure);
    }
    if (plan.values.lacks_gpu_compiler && !ck_signals_caught())
        ck_error_hint(&failure,
                      "No GPU compiler was found here. If the project needs one, %s, or set "
                      "ROCM_PATH or CUDACXX.",
                      ck_getenv(CK_INSIDE_VARIABLE)
                          ? "take another image with 'ck start --recreate --image IMAGE'"
                          : "build in a container with 'ck docker build'");
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool ck_tree_configure(CkTree *tree, const CkConfigureRequest *request, GError **error)
{
    if (!check_request(tree, request, error))
        return false;
    /* The plan must see the tree as the last holder of the lock left it. But a command that is
     * going to be refused should leave no lock behind in a folder that never had one. */
    if (ck_dir_has(tree->dir, CK_TREE_STATE_DIR) && !ck_tree_lock(tree, error))
        return false;
    g_auto(CkInherited) inherited = {0};
    ck_inherit_options(tree, request, &inherited);
    if (!configure(tree, &inherited.request, (CkVendorCorrection){0}, error))
        return false;
    if (!request->like_tree)
        ck_inherit_leave_copy(tree);
    return true;
}
