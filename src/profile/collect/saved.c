#include "profile/collect/saved.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "profile/collect/session.h"
#include "profile/read/rocprof_csv.h"
#include "profile/read/workload.h"

#include <string.h>
#include <sys/stat.h>

enum {
    LONGEST_NAME = 200,
};

GPtrArray *ck_saved_profiles_names(const char *workloads)
{
    GPtrArray *names = workloads ? ck_dir_list(workloads, NULL) : NULL;
    if (!names)
        return ck_strings_new();
    for (guint i = names->len; i-- > 0;) {
        g_autofree char *path = g_build_filename(workloads, names->pdata[i], NULL);
        if (g_str_has_prefix(names->pdata[i], ".") || !ck_is_dir(path))
            g_ptr_array_remove_index(names, i);
    }
    return names;
}

static void measure(const char *dir, CkSavedProfile *profile)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        struct stat info;
        if (lstat(path, &info) != 0)
            continue;
        if (S_ISDIR(info.st_mode))
            measure(path, profile);
        else
            profile->bytes += (uint64_t)info.st_size;
    }
}

static void free_profile(void *data)
{
    CkSavedProfile *profile = data;
    g_free(profile->name);
    g_free(profile->path);
    g_clear_pointer(&profile->record, ck_json_free);
    g_free(profile);
}

GPtrArray *ck_saved_profiles_list(const char *workloads)
{
    g_autoptr(GPtrArray) names = ck_saved_profiles_names(workloads);
    GPtrArray *list = g_ptr_array_new_with_free_func(free_profile);
    for (guint i = 0; i < names->len; i++) {
        CkSavedProfile *profile = g_new0(CkSavedProfile, 1);
        profile->name = g_strdup(names->pdata[i]);
        profile->path = g_build_filename(workloads, profile->name, NULL);
        g_autofree char *counters = ck_workload_find_counters(profile->path);
        g_autofree char *record = g_build_filename(profile->path, CK_PROFILE_RECORD, NULL);
        struct stat info;
        profile->has_data = counters != NULL;
        profile->modified = stat(profile->path, &info) == 0 ? info.st_mtime : 0;
        profile->record = ck_json_load_stored(record, CK_PROFILE_RECORD_FORMAT, NULL);
        measure(profile->path, profile);
        g_ptr_array_add(list, profile);
    }
    return list;
}

bool ck_profile_check_name(const char *name, GError **error)
{
    const size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
    return (length > 0 && length <= LONGEST_NAME && !name[length]) ||
           ck_fail(error, CK_ERROR_USAGE,
                   "'%s' is no valid name for a run; use up to %d letters, digits, '_' and '-'",
                   name, LONGEST_NAME);
}

char *ck_saved_profiles_find(const char *workloads, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = ck_saved_profiles_names(workloads);
    if (ck_strings_contain(names, name))
        return g_build_filename(workloads, name, NULL);
    if (workloads)
        ck_error_set(error, CK_ERROR_NOT_FOUND, "there is no run '%s' in %s", name, workloads);
    else
        ck_error_set(error, CK_ERROR_NOT_FOUND,
                     "there is no run '%s': it is no path, and this is no project with saved runs",
                     name);
    ck_error_suggest(error, name, names);
    ck_error_hint(error, "'ck rocprof list' shows the saved runs.");
    return NULL;
}

char *ck_saved_profiles_resolve(const char *workloads, const char *profile, GError **error)
{
    char *saved = ck_saved_profiles_find(workloads, profile, NULL);
    if (saved)
        return saved;
    const bool is_name = ck_profile_check_name(profile, NULL);
    struct stat info;
    if (stat(profile, &info) == 0)
        return g_strdup(profile);
    if (is_name)
        return ck_saved_profiles_find(workloads, profile, error);
    ck_error_set_errno(error, "cannot read the run %s", profile);
    g_autoptr(GPtrArray) names = ck_saved_profiles_names(workloads);
    ck_error_suggest(error, profile, names);
    return NULL;
}

static bool holds_profiler_files(const char *dir)
{
    if (ck_dir_has(dir, CK_PROFILE_RECORD) || ck_dir_has(dir, "pmc_perf.csv") ||
        ck_dir_has(dir, "pmc_perf.csv.gz") || ck_dir_has(dir, "profiling_config.yaml"))
        return true;
    /* What ncu had written when ck was killed. */
    if (ck_dir_has(dir, CK_PROFILER_LOG) &&
        (ck_dir_has(dir, "report.ncu-rep") || ck_dir_has(dir, "report.ncu-repz")))
        return true;
    /* By themselves these names are too common, and the last two even together. */
    const int telling = ck_dir_has(dir, "perfmon") + ck_dir_has(dir, "sysinfo.csv");
    return telling + (ck_dir_has(dir, "log.txt") || ck_rocprof_has_counters(dir)) >= 2;
}

/* A profiler that was run by hand may have left its files in a checkout or a build tree. */
static bool has_another_purpose(const char *dir)
{
    return ck_dir_has(dir, ".git") || ck_dir_has(dir, "CMakeLists.txt") ||
           ck_dir_has(dir, "CMakeCache.txt");
}

/* Then it is a collection of profiles, not one. */
static bool holds_recorded_profile(const char *dir, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (ck_dir_has(path, CK_PROFILE_RECORD))
            return true;
    }
    return false;
}

bool ck_is_profile(const char *path)
{
    g_autoptr(GPtrArray) names = ck_dir_list(path, NULL);
    if (!names || names->len == 0)
        return false;
    if (has_another_purpose(path) || holds_recorded_profile(path, names))
        return false;
    if (holds_profiler_files(path))
        return true;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *per_gpu = g_build_filename(path, names->pdata[i], NULL);
        if (!holds_profiler_files(per_gpu) || has_another_purpose(per_gpu))
            return false;
    }
    return true;
}

bool ck_profile_check_removable(const char *path, GError **error)
{
    struct stat info;
    g_autoptr(GPtrArray) names = ck_dir_list(path, NULL);
    if (lstat(path, &info) != 0 || (names && names->len == 0) || ck_is_profile(path))
        return true;
    return ck_fail(error, CK_ERROR_FAILED,
                   "%s is not a profiler's run, so ck leaves it alone\n"
                   "Remove it yourself if it is not needed.",
                   path);
}

GPtrArray *ck_saved_profiles_named_removable(const char *workloads, const GPtrArray *names,
                                             GError **error)
{
    g_autoptr(GPtrArray) paths = ck_strings_new();
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = ck_saved_profiles_find(workloads, names->pdata[i], error);
        if (!path || !ck_profile_check_removable(path, error))
            return NULL;
        ck_strings_add_once(paths, path);
    }
    return g_steal_pointer(&paths);
}

GPtrArray *ck_saved_profiles_all_removable(const char *workloads)
{
    g_autoptr(GPtrArray) names = ck_saved_profiles_names(workloads);
    GPtrArray *paths = ck_strings_new();
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(workloads, names->pdata[i], NULL);
        if (ck_is_profile(path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else
            ck_note("Keeping %s, which is not a run", path);
    }
    return paths;
}
