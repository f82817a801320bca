#include "compile_time/traced_tree.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "compile_time/traced_compile.h"
#include "format/json.h"
#include "project/settings.h"
#include "tree/launcher.h"
#include "tree/origin.h"
#include "tree/tools.h"

#include <sys/stat.h>

#define HOOK_FILE CK_TREE_STATE_DIR "/trace.cmake"
#define STATE_FILE CK_TREE_STATE_DIR "/trace.json"
#define HOOK_VARIABLE "CMAKE_PROJECT_INCLUDE_BEFORE"
#define PROGRAM_VARIABLE "CK_TRACE_PROGRAM"
enum {
    STATE_FORMAT = 1
};

/* A script, so that the commands which ninja hashes stay the same wherever ck is. */
static const char script[] =
    "#!/bin/sh\n"
    "# Written by ck, format 1. Runs a compiler, and keeps the time trace of each pass.\n"
    "version=$1 granularity=$2\n"
    "shift 2\n"
    "exec \"${" PROGRAM_VARIABLE ":-ck}\" " CK_TRACED_COMPILE_COMMAND
    " \"--clang=$version\" \"--granularity=$granularity\" -- \"$@\"\n";

/* A project can override every cache variable, and many name a compiler cache that way. So the
 * launchers are set on each target, after the project has had its say. */
static const char hook[] =
    "if(CK_PROJECT_INCLUDE_BEFORE)\n"
    "  include(${CK_PROJECT_INCLUDE_BEFORE})\n"
    "endif()\n"
    "if(COMMAND ck_trace_directory)\n"
    "  return()\n"
    "elseif(CMAKE_VERSION VERSION_LESS 3.19)\n"
    "  message(FATAL_ERROR \"ck build-analysis needs CMake 3.19 or later\")\n"
    "endif()\n"
    "function(ck_trace_directory dir)\n"
    "  get_property(targets DIRECTORY \"${dir}\" PROPERTY BUILDSYSTEM_TARGETS)\n"
    "  get_property(subdirs DIRECTORY \"${dir}\" PROPERTY SUBDIRECTORIES)\n"
    "  set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE)\n"
    "  set_property(DIRECTORY \"${dir}\" PROPERTY RULE_LAUNCH_COMPILE)\n"
    "  set_property(TARGET ${targets} PROPERTY RULE_LAUNCH_COMPILE)\n"
    "  set(scheduler \"\")\n"
    "  if(NOT COMMAND _ck_launch_finish) # in a tree of version 0.1\n"
    "    set(scheduler \"${CMAKE_BINARY_DIR}/" CK_LAUNCHER_SCRIPT "\")\n"
    "  endif()\n"
    "  foreach(language C CXX HIP CUDA)\n"
    "    get_directory_property(id DIRECTORY \"${dir}\" DEFINITION CMAKE_${language}_COMPILER_ID)\n"
    "    get_directory_property(version DIRECTORY \"${dir}\"\n"
    "                           DEFINITION CMAKE_${language}_COMPILER_VERSION)\n"
    "    if(id MATCHES \"^NVIDIA$\" AND version VERSION_GREATER_EQUAL 12.8)\n"
    "      set(id Clang)\n"
    "      set(version " G_STRINGIFY(
        CK_TRACED_NVCC) ")\n"
                        "    endif()\n"
                        "    if(id MATCHES \"^Clang$\" AND version MATCHES \"^[0-9]+\")\n"
                        "      set_property(TARGET ${targets} PROPERTY "
                        "${language}_COMPILER_LAUNCHER\n"
                        "                   ${scheduler}\n"
                        "                   \"${CMAKE_BINARY_DIR}/" CK_TRACED_SCRIPT "\"\n"
                        "                   ${CMAKE_MATCH_0} ${CK_TRACE_GRANULARITY})\n"
                        "    endif()\n"
                        "  endforeach()\n"
                        "  foreach(subdir IN LISTS subdirs)\n"
                        "    ck_trace_directory(\"${subdir}\")\n"
                        "  endforeach()\n"
                        "endfunction()\n"
                        "cmake_language(DEFER DIRECTORY \"${CMAKE_SOURCE_DIR}\"\n"
                        "               CALL ck_trace_directory \"${CMAKE_SOURCE_DIR}\")\n";

/* CMake runs again when the hook is touched, so it is written only when it differs. */
static bool update_file(const char *dir, const char *name, const char *text, mode_t mode,
                        GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autofree char *present = ck_file_read(path, CK_MIB, NULL, NULL);
    return ck_dry_run() ||
           ((g_strcmp0(present, text) == 0 || ck_file_write(path, text, -1, error)) &&
            (chmod(path, mode) == 0 || ck_fail_errno(error, "cannot write %s", path)));
}

static bool install_files(const char *dir, const CkTracing *tracing, GError **error)
{
    g_autofree char *text = g_strdup_printf(
        "# Written by ck, format 1.\nset(CK_TRACE_GRANULARITY %" G_GINT64_FORMAT ")\n%s",
        tracing->granularity_us, hook);
    return update_file(dir, CK_TRACED_SCRIPT, script, 0755, error) &&
           update_file(dir, HOOK_FILE, text, 0644, error);
}

static bool check_ownership(const char *dir, GError **error)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    const guint own = ck_dir_has(dir, CK_TREE_STATE_DIR);
    return !names || names->len == own || ck_dir_has(dir, CK_TRACED_SCRIPT) ||
           ck_fail(error, CK_ERROR_FAILED,
                   "%s is in the way: the tracing tree belongs there, and ck did not make it\n"
                   "Move it, or name another tree with --build-dir.",
                   dir);
}

/* Stands for everything that the tree's configuration follows from. */
static char *fingerprint(const CkTree *tree, const CkConfigureRequest *request)
{
    g_autofree char *path = g_build_filename(request->like_tree->dir, "CMakeCache.txt", NULL);
    g_autofree char *cache = ck_file_read(path, 64 * CK_MIB, NULL, NULL);
    const char *const parts[] = {
        cache,
        tree->root,
        tree->dir,
        request->preset,
        request->asked.gpu,
        request->asked.build_type,
        request->asked.dtypes,
        request->defaults.gpu,
        request->defaults.build_type,
        request->defaults.dtypes,
        ck_getenv("CXX"),
        ck_getenv("ROCM_PATH"),
        ck_getenv(CK_INSIDE_VARIABLE),
    };
    return ck_text_hash(parts, G_N_ELEMENTS(parts), 64);
}

/* What FetchContent has downloaded for the user's tree is not downloaded again. */
static void add_fetched_sources(GPtrArray *defines, const CkTree *user_tree)
{
    g_autofree char *folder = g_build_filename(user_tree->dir, "_deps", NULL);
    g_autoptr(GPtrArray) names = ck_dir_list(folder, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!g_str_has_suffix(name, "-src"))
            continue;
        g_autofree char *upper = g_ascii_strup(name, (gssize)(strlen(name) - strlen("-src")));
        g_autofree char *variable = g_strconcat("FETCHCONTENT_SOURCE_DIR_", upper, NULL);
        if (g_strcmp0(ck_tree_value(user_tree, variable), "") == 0)
            g_ptr_array_add(defines, g_strdup_printf("%s=%s/%s", variable, folder, name));
    }
}

static GPtrArray *tracing_defines(const CkTree *tree, const CkTree *user_tree)
{
    GPtrArray *defines = ck_strings_new();
    g_ptr_array_add(defines, g_strdup_printf(HOOK_VARIABLE "=%s/" HOOK_FILE, tree->dir));
    const char *user_hook = ck_tree_value(user_tree, HOOK_VARIABLE);
    if (user_hook)
        g_ptr_array_add(defines, g_strconcat("CK_PROJECT_INCLUDE_BEFORE=", user_hook, NULL));
    const char *generator = ck_tree_value(user_tree, "CMAKE_GENERATOR");
    if (generator && !strstr(generator, "Ninja"))
        g_ptr_array_add(defines, g_strdup("CMAKE_MAKE_PROGRAM=ninja"));
    add_fetched_sources(defines, user_tree);
    return defines;
}

/* With a new cache, so that no earlier setting lingers. Objects stay, where their commands do. */
static bool configure_afresh(CkTree *tree, CkConfigureRequest request, GError **error)
{
    static const char *const stale[] = {STATE_FILE, "build.ninja", "CMakeCache.txt"};
    /* Without its log, ninja compiles everything again. */
    g_autofree char *log = g_build_filename(tree->dir, ".ninja_log", NULL);
    if (ck_tree_is_from_other_image(tree) && !ck_remove_tree(log, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(stale); i++) {
        g_autofree char *path = g_build_filename(tree->dir, stale[i], NULL);
        if (!ck_remove_tree(path, error))
            return false;
    }
    ck_tree_reload(tree);
    g_autoptr(GPtrArray) defines = tracing_defines(tree, request.like_tree);
    request.defines = defines;
    g_autofree char *shown = ck_path_display(tree->dir);
    if (!ck_dry_run())
        ck_note("Configuring %s for tracing", shown);
    return ck_tree_configure(tree, &request, error);
}

/* An edit to the project can change its targets, which are asked about before the build. */
static bool regenerate(const CkTree *tree, GError **error)
{
    g_autoptr(CkProc) ninja = ck_tree_ninja(tree);
    ck_proc_add(ninja, "build.ninja", NULL);
    return ck_dry_run() || ck_proc_run_quietly(ninja, error);
}

static bool save_state(const char *path, const char *settings, int64_t granularity_us,
                       GError **error)
{
    g_autoptr(CkJson) state = ck_json_new_stored(STATE_FORMAT);
    ck_json_add_string(state, "settings", settings);
    ck_json_add_int(state, "granularity_us", granularity_us);
    return ck_json_save(state, path, error);
}

CkTree *ck_traced_tree_new(const CkTree *user_tree)
{
    g_autofree char *dir = g_strconcat(user_tree->dir, CK_TRACED_TREE_SUFFIX, NULL);
    return ck_tree_new(user_tree->root, dir);
}

bool ck_traced_tree_prepare(CkTree *tree, CkTracing *tracing, GError **error)
{
    const char *dir = tree->dir;
    if (!check_ownership(dir, error) || !ck_tree_lock(tree, error))
        return false;
    g_autofree char *path = g_build_filename(dir, STATE_FILE, NULL);
    g_autoptr(CkJson) state = NULL;
    if (ck_tree_is_configured(tree) && ck_is_file(path) &&
        !(state = ck_json_load_stored(path, STATE_FORMAT, error)))
        return false;
    if (tracing->granularity_us < 0)
        tracing->granularity_us = ck_json_int(state, "granularity_us", 1);

    g_autofree char *self = ck_self_path();
    g_setenv(PROGRAM_VARIABLE, self, TRUE);
    g_autofree char *wanted = fingerprint(tree, &tracing->configure);
    const char *present = ck_json_string(state, "settings");
    const bool keeps = present && !ck_tree_is_from_other_image(tree) &&
                       (tracing->keep_settings || g_str_equal(present, wanted));
    if (!install_files(dir, tracing, error))
        return false;
    if (!(keeps ? regenerate(tree, error) : configure_afresh(tree, tracing->configure, error)))
        return false;
    return save_state(path, keeps ? present : wanted, tracing->granularity_us, error);
}
