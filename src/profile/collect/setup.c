#include "profile/collect/setup.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/signals.h"
#include "format/json.h"
#include "project/git_source.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOURCE_PREFIX "source-"
/* What the scripts left in place of an environment, when they installed from source. */
#define SCRIPTS_MARKER ".source-install"
#define LAUNCHER_START "#!/bin/sh\nexec "
#define IGNORE_EVERYTHING "# Made by ck rocprof setup.\n*\n"

static bool run_step(CkProc *proc, const char *purpose, GError **error)
{
    proc->fds[STDIN_FILENO] = CK_PROC_DEV_NULL;
    proc->fds[STDOUT_FILENO] = STDERR_FILENO;
    if (ck_proc_run(proc, error))
        return true;
    g_prefix_error(error, "cannot %s: ", purpose);
    return false;
}

/* Marks the folder as ours before anything is put there, so that a failed setup can be repeated. */
static bool claim_venv(const char *venv, GError **error)
{
    if (!venv)
        return ck_fail(error, CK_ERROR_NOT_FOUND,
                       "there is no project to keep the profiler's environment in\n"
                       "Run this in a project, or set CK_PROFILE_VENV.");
    g_autofree char *ignore = g_build_filename(venv, ".gitignore", NULL);
    g_autofree char *mark = ck_file_read_text(ignore, CK_MIB, NULL);
    g_autoptr(GPtrArray) names = ck_dir_list(venv, NULL);
    if (names && names->len > 0)
        return g_strcmp0(mark, IGNORE_EVERYTHING) == 0 || ck_dir_has(venv, "pyvenv.cfg") ||
               ck_dir_has(venv, SCRIPTS_MARKER) ||
               ck_fail(error, CK_ERROR_FAILED,
                       "%s is neither empty nor a Python environment\n"
                       "Set CK_PROFILE_VENV to another folder.",
                       venv);
    return ck_dir_make(venv, error) && ck_file_write(ignore, IGNORE_EVERYTHING, -1, error);
}

static char *find_requirements(const CkProfilePlaces *places, const CkProfiler *profiler,
                               GError **error)
{
    const char *named = ck_settings_get(places->settings, CK_SETTING_ROCM_REQUIREMENTS);
    char *path = named ? g_strdup(named) : ck_profiler_file(profiler, "requirements.txt");
    if (!path)
        ck_error_set(error, CK_ERROR_NOT_FOUND,
                     "found no requirements.txt for %s\nName it with CK_ROCM_REQUIREMENTS.",
                     profiler->path);
    return path;
}

static bool make_environment(const char *venv, const char *python, const char *uv, GError **error)
{
    if (access(python, X_OK) == 0 && (uv || ck_dir_has(venv, "bin/pip")))
        return true;
    g_autoptr(CkProc) make = uv ? ck_proc_new(uv, "venv", "--allow-existing", venv, NULL)
                                : ck_proc_new("python3", "-m", "venv", venv, NULL);
    if (run_step(make, "make a Python environment", error))
        return true;
    ck_error_hint(error, "This needs uv, or python3 with its venv module (python3-venv).");
    return false;
}

static bool install_packages(const CkProfilePlaces *places, CkProfiler *profiler, GError **error)
{
    g_autofree char *path = find_requirements(places, profiler, error);
    g_autofree char *requirements = path ? ck_file_read_text(path, CK_MIB, error) : NULL;
    g_autofree char *uv = g_find_program_in_path("uv");
    if (!requirements || !claim_venv(places->venv, error))
        return false;
    g_autofree char *python = g_build_filename(places->venv, "bin/python", NULL);
    if (!make_environment(places->venv, python, uv, error))
        return false;
    g_autoptr(CkProc) install = uv ? ck_proc_new(uv, "pip", "install", "--python", python, NULL)
                                   : ck_proc_new(python, "-m", "pip", "install", NULL);
    ck_proc_add(install, "-r", path, NULL);
    /* These versions of the profiler ask for any pandas, and fail with 3. */
    if (strstr(requirements, "pandas"))
        ck_proc_add(install, "pandas<3.0", NULL);
    if (ck_file_is_python_script(profiler->path)) {
        g_free(profiler->python);
        profiler->python = g_steal_pointer(&python);
    }
    return run_step(install, "install the profiler's Python packages", error);
}

/* The profiler checks its packages whenever it starts. */
static bool check_starts(const CkProfiler *profiler, GError **error)
{
    g_autoptr(CkProc) check = ck_profiler_command(profiler);
    ck_proc_add(check, "--version", NULL);
    return run_step(check, "start the profiler", error);
}

/* Ours and the scripts' are shell scripts that end in an exec. */
static bool is_launcher(const char *path)
{
    g_autofree char *text = ck_file_read_text(path, CK_MIB, NULL);
    if (!text || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return false;
    return g_str_has_prefix(text, LAUNCHER_START) ||
           (g_str_has_prefix(text, "#!/bin/bash\n") && strstr(text, "\nexec "));
}

static bool write_launcher(const char *venv, const CkProfiler *profiler, GError **error)
{
    g_autofree char *path = g_build_filename(venv, CK_SETUP_LAUNCHER, NULL);
    g_autofree char *bin = g_path_get_dirname(path);
    g_autofree char *real_launcher = ck_path_resolve(path, NULL);
    g_autofree char *real_profiler = ck_path_resolve(profiler->path, NULL);
    if (g_str_equal(real_launcher, real_profiler))
        return true;
    struct stat info;
    if (lstat(path, &info) == 0 && !is_launcher(path))
        return ck_fail(error, CK_ERROR_FAILED,
                       "%s is not a launcher that ck wrote, so ck leaves it alone\nSet "
                       "CK_PROFILE_VENV to another folder.",
                       path);
    g_autoptr(CkProc) command = ck_profiler_command(profiler);
    g_autofree char *line = ck_proc_to_shell(command);
    g_autofree char *script = g_strdup_printf(LAUNCHER_START "%s \"$@\"\n", line);
    return ck_dir_make(bin, error) && ck_file_write(path, script, -1, error) &&
           (ck_dry_run() || chmod(path, 0755) == 0 ||
            ck_fail_errno(error, "cannot make %s executable", path));
}

/* Only a source tree is remembered: an installed profiler may be upgraded and move. */
static bool remember(const char *venv, const CkProfiler *profiler, const char *source,
                     const char *ref, GError **error)
{
    g_autoptr(CkJson) record = ck_json_new_stored(CK_SETUP_RECORD_FORMAT);
    ck_json_add_string(record, "profiler", profiler->path);
    ck_json_add_string(record, "source", source);
    ck_json_add_string(record, "ref", ref);
    g_autofree char *path = g_build_filename(venv, CK_SETUP_RECORD, NULL);
    return ck_json_save(record, path, error);
}

bool ck_setup_installed(const CkProfilePlaces *places, CkProfiler *profiler, GError **error)
{
    if (!ck_profiler_read_version(profiler, error))
        return false;
    const bool needs_packages = ck_profiler_needs_packages(profiler);
    if ((needs_packages && !install_packages(places, profiler, error)) ||
        !check_starts(profiler, error))
        return false;
    if (profiler->vendor == CK_VENDOR_AMD && places->venv &&
        !(claim_venv(places->venv, error) && write_launcher(places->venv, profiler, error)))
        return false;
    return !places->workloads || ck_dir_make(places->workloads, error);
}

static CkProfiler *find_in_tree(const char *tree, const char *source, GError **error)
{
    static const char *const programs[] = {
        "src/rocprof-compute",
        "projects/rocprofiler-compute/src/rocprof-compute",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *path = g_build_filename(tree, programs[i], NULL);
        if (ck_is_file(path))
            return ck_profiler_new(CK_VENDOR_AMD, path);
    }
    ck_error_set(error, CK_ERROR_NOT_FOUND,
                 "%s is not the source of rocprof-compute: it has neither %s nor %s", source,
                 programs[0], programs[1]);
    return NULL;
}

static bool set_up_tree(const CkProfilePlaces *places, const char *tree, const char *source,
                        const char *ref, CkProfiler **profiler, GError **error)
{
    *profiler = find_in_tree(tree, source, error);
    if (!*profiler || !ck_setup_installed(places, *profiler, error))
        return false;
    return claim_venv(places->venv, error) && remember(places->venv, *profiler, source, ref, error);
}

static void remove_other_sources(const char *venv, const char *kept)
{
    g_autoptr(GPtrArray) names = ck_dir_list(venv, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(venv, names->pdata[i], NULL);
        if (g_regex_match_simple("^" SOURCE_PREFIX "[0-9a-f]{8}$", names->pdata[i], G_REGEX_RAW,
                                 0) &&
            !g_str_equal(path, kept))
            ck_remove_tree(path, NULL);
    }
}

bool ck_setup_from_source(const CkProfilePlaces *places, const char *source, const char *ref,
                          CkProfiler **profiler, GError **error)
{
    if (ck_git_source_is_plain_folder(source, ref))
        return set_up_tree(places, source, source, NULL, profiler, error);
    g_autoptr(CkGitSource) git = ck_git_source_new(source, ref, error);
    if (!git || !claim_venv(places->venv, error))
        return false;
    /* Two at once would each remove the other's source. */
    g_autofree char *lock_path = g_build_filename(places->venv, ".ck-setup.lock", NULL);
    g_auto(CkFd) lock = -1;
    if (!ck_lock_take(lock_path, "Waiting for another 'ck rocprof setup'", &lock, error))
        return false;
    /* A new folder each time, so that an earlier setup works until this one does. */
    g_autofree char *tree =
        g_strdup_printf("%s/" SOURCE_PREFIX "%08x", places->venv, g_random_int());
    if (ck_dry_run())
        return ck_git_source_check_out(git, tree, error);
    g_autofree char *named = g_build_filename(tree, git->prefix, NULL);
    ck_signals_hold();
    const bool done = ck_git_source_check_out(git, tree, error) &&
                      set_up_tree(places, named, git->origin, ref, profiler, error);
    if (done)
        remove_other_sources(places->venv, tree);
    else
        ck_remove_tree(tree, NULL);
    ck_signals_release();
    return done;
}
