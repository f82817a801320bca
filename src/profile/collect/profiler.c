#include "profile/collect/profiler.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "format/json.h"
#include "profile/metrics/definitions.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const ck_profiler_names[] = {"rocprof-compute", "ncu", NULL};

static const CkSetting path_settings[] = {CK_SETTING_ROCPROF_BIN, CK_SETTING_NCU_BIN};

CkProfiler *ck_profiler_new(CkVendor vendor, const char *path)
{
    CkProfiler *profiler = g_new0(CkProfiler, 1);
    profiler->vendor = vendor;
    profiler->path = g_canonicalize_filename(path, NULL);
    return profiler;
}

void ck_profiler_free(CkProfiler *profiler)
{
    if (!profiler)
        return;
    g_free(profiler->path);
    g_free(profiler->version);
    g_free(profiler->python);
    g_free(profiler);
}

/* Shell patterns, the most likely first. */
static GPtrArray *usual_places(CkVendor vendor)
{
    GPtrArray *patterns = ck_strings_new();
    if (vendor == CK_VENDOR_NVIDIA) {
        g_ptr_array_add(patterns, g_strdup("/usr/local/cuda/bin/ncu"));
        g_ptr_array_add(patterns, g_strdup("/opt/nvidia/nsight-compute/*/ncu"));
        return patterns;
    }
    if (ck_getenv("HOME"))
        g_ptr_array_add(patterns,
                        g_build_filename(ck_getenv("HOME"),
                                         ".local/rocprofiler-compute/*/bin/rocprof-compute", NULL));
    if (ck_getenv("ROCM_PATH"))
        g_ptr_array_add(patterns,
                        g_build_filename(ck_getenv("ROCM_PATH"), "bin/rocprof-compute", NULL));
    g_ptr_array_add(patterns, g_strdup("/opt/rocm/bin/rocprof-compute"));
    g_ptr_array_add(patterns, g_strdup("/opt/rocm-*/bin/rocprof-compute"));
    return patterns;
}

static char *newest_match(const char *pattern)
{
    glob_t matches = {0};
    const char *newest = NULL;
    glob(pattern, 0, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        if (ck_is_file(matches.gl_pathv[i]) &&
            (!newest || strverscmp(matches.gl_pathv[i], newest) > 0))
            newest = matches.gl_pathv[i];
    char *path = g_strdup(newest);
    globfree(&matches);
    return path;
}

char *ck_profiler_search(const char *name, const GPtrArray *patterns)
{
    char *path = g_find_program_in_path(name);
    for (guint i = 0; !path && i < patterns->len; i++)
        path = newest_match(patterns->pdata[i]);
    return path;
}

static char *search(CkVendor vendor, GError **error)
{
    g_autoptr(GPtrArray) patterns = usual_places(vendor);
    char *path = ck_profiler_search(ck_profiler_names[vendor], patterns);
    g_autofree char *looked = ck_strings_join(patterns, "\n  ");
    if (!path)
        ck_error_set(error, CK_ERROR_NOT_FOUND,
                     "%s was not found. ck looked at\n  %s\n  PATH\n  %s",
                     ck_profiler_names[vendor],
                     vendor == CK_VENDOR_AMD ? "CK_ROCPROF_BIN" : "CK_NCU_BIN", looked);
    if (!path && vendor == CK_VENDOR_AMD)
        ck_error_hint(error, "Install ROCm's package rocprofiler-compute, or name its source with "
                             "'ck rocprof setup --source URL|DIR'.");
    return path;
}

static char *named_by_setting(const CkSettings *settings, CkSetting setting, GError **error)
{
    const char *named = ck_settings_get(settings, setting);
    char *path = ck_is_file(named) ? g_strdup(named) : g_find_program_in_path(named);
    if (!path)
        ck_error_set(error, CK_ERROR_FAILED, "%s names %s, which is no file",
                     ck_settings_origin(settings, setting), named);
    return path;
}

/* Leaves `*path` NULL when nothing was set up, or the profiler is not on this machine. */
static bool read_setup(const char *venv, char **path, GError **error)
{
    g_autofree char *file = venv ? g_build_filename(venv, CK_SETUP_RECORD, NULL) : NULL;
    if (!file || !ck_is_file(file))
        return true;
    g_autoptr(CkJson) record = ck_json_load_stored(file, CK_SETUP_RECORD_FORMAT, error);
    const char *profiler = ck_json_string(record, "profiler");
    if (profiler && ck_is_file(profiler))
        *path = g_strdup(profiler);
    return record != NULL;
}

/* The profiler that the environment's launcher starts, whether ck or the scripts wrote that. */
static char *launched_by(const char *launcher)
{
    g_autofree char *script = ck_file_read_text(launcher, CK_MIB, NULL);
    g_auto(GStrv) arguments = NULL;
    if (!script || !g_shell_parse_argv(script, NULL, &arguments, NULL))
        return NULL;
    for (char **argument = arguments; *argument; argument++)
        if (**argument == '/' && g_str_has_suffix(*argument, "/rocprof-compute") &&
            ck_is_file(*argument))
            return g_strdup(*argument);
    return NULL;
}

static char *find_path(const CkProfilePlaces *places, CkVendor vendor, GError **error)
{
    if (ck_settings_get(places->settings, path_settings[vendor]))
        return named_by_setting(places->settings, path_settings[vendor], error);
    char *path = NULL;
    if (vendor == CK_VENDOR_AMD && !read_setup(places->venv, &path, error))
        return NULL;
    if (path || vendor != CK_VENDOR_AMD || !ck_venv_is_ready(places->venv))
        return path ? path : search(vendor, error);
    /* The environment's packages are those of the profiler that it was set up for. */
    g_autofree char *launcher = g_build_filename(places->venv, CK_SETUP_LAUNCHER, NULL);
    path = places->search_first ? search(vendor, NULL) : NULL;
    path = path ? path : launched_by(launcher);
    path = path ? path : search(vendor, NULL);
    return path ? path : g_steal_pointer(&launcher);
}

bool ck_venv_is_ready(const char *venv)
{
    return venv && ck_dir_has(venv, CK_SETUP_LAUNCHER);
}

CkProfiler *ck_profiler_find(const CkProfilePlaces *places, CkVendor vendor, GError **error)
{
    g_autofree char *path = find_path(places, vendor, error);
    if (!path)
        return NULL;
    CkProfiler *profiler = ck_profiler_new(vendor, path);
    if (vendor == CK_VENDOR_AMD && ck_venv_is_ready(places->venv) &&
        ck_dir_has(places->venv, "bin/python") && ck_file_is_python_script(profiler->path))
        profiler->python = g_build_filename(places->venv, "bin/python", NULL);
    return profiler;
}

CkVendor ck_profiler_likely_vendor(const CkSettings *settings)
{
    const bool amd_named = ck_settings_get(settings, CK_SETTING_ROCPROF_BIN);
    const bool nvidia_named = ck_settings_get(settings, CK_SETTING_NCU_BIN);
    if (amd_named != nvidia_named)
        return amd_named ? CK_VENDOR_AMD : CK_VENDOR_NVIDIA;
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    g_autoptr(GPtrArray) amd = ck_gpus_for_work(gpus, CK_VENDOR_AMD);
    g_autoptr(GPtrArray) nvidia = ck_gpus_for_work(gpus, CK_VENDOR_NVIDIA);
    return nvidia->len > 0 && amd->len == 0 ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD;
}

CkProfiler *ck_profiler_choose(const CkProfilePlaces *places, GError **error)
{
    const CkVendor likely = ck_profiler_likely_vendor(places->settings);
    g_autoptr(GError) first = NULL;
    CkProfiler *profiler = ck_profiler_find(places, likely, &first);
    if (!profiler && g_error_matches(first, CK_ERROR, CK_ERROR_NOT_FOUND))
        profiler = ck_profiler_find(
            places, likely == CK_VENDOR_AMD ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD, NULL);
    if (!profiler)
        g_propagate_error(error, g_steal_pointer(&first));
    return profiler;
}

char *ck_profiler_file(const CkProfiler *profiler, const char *name)
{
    /* Seen from the program: an installation that it links into, one that it launches, a source
     * tree, and a source tree beside a launcher. */
    static const char *const homes[] = {
        ".", "../libexec/rocprofiler-compute", "..", "../src", "../src/src",
    };
    g_autofree char *program = ck_path_resolve(profiler->path, NULL);
    g_autofree char *dir = g_path_get_dirname(program);
    for (size_t i = 0; i < G_N_ELEMENTS(homes); i++) {
        g_autofree char *home = g_canonicalize_filename(homes[i], dir);
        if (ck_dir_has(home, name))
            return g_build_filename(home, name, NULL);
    }
    /* pip installs a script that starts the program in one of the environment's packages. */
    g_autofree char *pattern = g_canonicalize_filename(
        "../lib*/python3*/*-packages/*/libexec/rocprofiler-compute/rocprof-compute", dir);
    g_autofree char *packaged = newest_match(pattern);
    g_autofree char *home = packaged ? g_path_get_dirname(packaged) : NULL;
    return home && ck_dir_has(home, name) ? g_build_filename(home, name, NULL) : NULL;
}

char *ck_profiler_definitions(const CkProfiler *profiler, const char *arch)
{
    if (!arch || !g_str_has_prefix(arch, "gfx") || strchr(arch, '/'))
        return NULL;
    g_autofree char *all = ck_profiler_file(profiler, "rocprof_compute_soc/analysis_configs");
    return all ? ck_definitions_folder(all, arch) : NULL;
}

static char *first_match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return text && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

bool ck_profiler_read_version(CkProfiler *profiler, GError **error)
{
    g_autofree char *file = profiler->vendor == CK_VENDOR_AMD && !profiler->traces
                                ? ck_profiler_file(profiler, "VERSION")
                                : NULL;
    g_autofree char *text = file ? ck_file_read_text(file, CK_MIB, NULL) : NULL;
    if ((profiler->version = first_match("(\\d+(\\.\\d+)+)", text)))
        return true;
    g_autoptr(CkProc) ask = ck_profiler_command(profiler);
    ck_proc_add(ask, "--version", NULL);
    g_autofree char *answer = ck_proc_capture(ask, error);
    if (!answer)
        return false;
    profiler->version = first_match("version\\D*(\\d+(\\.\\d+)+)", answer);
    if (!profiler->version)
        profiler->version = first_match("(\\d+(\\.\\d+)+)", answer);
    return profiler->version ||
           ck_fail(error, CK_ERROR_FORMAT, "cannot tell the version of %s from its --version",
                   profiler->path);
}

bool ck_profiler_is_at_least(const CkProfiler *profiler, int major, int minor)
{
    char *point = NULL;
    const long own_major = strtol(profiler->version, &point, 10);
    return own_major != major ? own_major > major : strtol(point + 1, NULL, 10) >= minor;
}

bool ck_profiler_needs_packages(const CkProfiler *profiler)
{
    if (profiler->traces || profiler->vendor != CK_VENDOR_AMD ||
        ck_profiler_is_at_least(profiler, 3, 6))
        return false;
    g_autofree char *requirements = ck_profiler_file(profiler, "requirements.txt");
    return requirements || ck_file_is_python_script(profiler->path);
}

CkProc *ck_profiler_command(const CkProfiler *profiler)
{
    if (profiler->python)
        return ck_proc_new(profiler->python, profiler->path, NULL);
    if (access(profiler->path, X_OK) != 0 && ck_file_is_python_script(profiler->path))
        return ck_proc_new("python3", profiler->path, NULL);
    return ck_proc_new(profiler->path, NULL);
}
