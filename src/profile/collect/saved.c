#include "profile/collect/saved.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "profile/read/rocprof_csv.h"
#include "profile/read/workload.h"

#include <string.h>
#include <sys/stat.h>

enum {
    LONGEST_NAME = 200,
};

GPtrArray *ck_runs_names(const char *runs)
{
    GPtrArray *names = runs ? ck_dir_list(runs, NULL) : NULL;
    if (!names)
        return ck_strings_new();
    for (guint i = names->len; i-- > 0;) {
        g_autofree char *path = g_build_filename(runs, names->pdata[i], NULL);
        if (g_str_has_prefix(names->pdata[i], ".") || !ck_is_dir(path))
            g_ptr_array_remove_index(names, i);
    }
    return names;
}

static void measure(const char *dir, CkSavedRun *run)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        struct stat info;
        if (lstat(path, &info) != 0)
            continue;
        if (S_ISDIR(info.st_mode))
            measure(path, run);
        else
            run->bytes += (uint64_t)info.st_size;
    }
}

static void free_run(void *data)
{
    CkSavedRun *run = data;
    g_free(run->name);
    g_free(run->path);
    g_clear_pointer(&run->record, ck_json_free);
    g_free(run);
}

GPtrArray *ck_runs_list(const char *runs)
{
    g_autoptr(GPtrArray) names = ck_runs_names(runs);
    GPtrArray *list = g_ptr_array_new_with_free_func(free_run);
    for (guint i = 0; i < names->len; i++) {
        CkSavedRun *run = g_new0(CkSavedRun, 1);
        run->name = g_strdup(names->pdata[i]);
        run->path = g_build_filename(runs, run->name, NULL);
        g_autofree char *counters = ck_workload_find_counters(run->path);
        g_autofree char *record = g_build_filename(run->path, CK_RUN_RECORD, NULL);
        struct stat info;
        run->has_data = counters != NULL;
        run->modified = stat(run->path, &info) == 0 ? info.st_mtime : 0;
        run->record = ck_json_load_stored(record, CK_RUN_RECORD_FORMAT, NULL);
        measure(run->path, run);
        g_ptr_array_add(list, run);
    }
    return list;
}

bool ck_run_check_name(const char *name, GError **error)
{
    const size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
    return (length > 0 && length <= LONGEST_NAME && !name[length]) ||
           ck_fail(error, CK_ERROR_USAGE,
                   "'%s' is no valid name for a run; use up to %d letters, digits, '_' and '-'",
                   name, LONGEST_NAME);
}

char *ck_runs_find(const char *runs, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = ck_runs_names(runs);
    if (ck_strings_contain(names, name))
        return g_build_filename(runs, name, NULL);
    if (runs)
        ck_error_set(error, CK_ERROR_NOT_FOUND, "there is no run '%s' in %s", name, runs);
    else
        ck_error_set(error, CK_ERROR_NOT_FOUND,
                     "there is no run '%s': it is no path, and this is no project with saved runs",
                     name);
    ck_error_suggest(error, name, names);
    ck_error_hint(error, "'ck rocprof list' shows the saved runs.");
    return NULL;
}

char *ck_runs_resolve(const char *runs, const char *run, GError **error)
{
    char *saved = ck_runs_find(runs, run, NULL);
    if (saved)
        return saved;
    const bool is_name = ck_run_check_name(run, NULL);
    struct stat info;
    if (stat(run, &info) == 0)
        return g_strdup(run);
    if (is_name)
        return ck_runs_find(runs, run, error);
    ck_error_set_errno(error, "cannot read the run %s", run);
    g_autoptr(GPtrArray) names = ck_runs_names(runs);
    ck_error_suggest(error, run, names);
    return NULL;
}

static bool holds_profiler_files(const char *dir)
{
    if (ck_dir_has(dir, CK_RUN_RECORD) || ck_dir_has(dir, "pmc_perf.csv") ||
        ck_dir_has(dir, "pmc_perf.csv.gz") || ck_dir_has(dir, "profiling_config.yaml"))
        return true;
    /* By themselves these names are too common, and the last two even together. */
    const int telling = ck_dir_has(dir, "perfmon") + ck_dir_has(dir, "sysinfo.csv");
    return telling + (ck_dir_has(dir, "log.txt") || ck_rocprof_has_counters(dir)) >= 2;
}

bool ck_is_run(const char *path)
{
    g_autoptr(GPtrArray) names = ck_dir_list(path, NULL);
    if (!names || names->len == 0)
        return false;
    if (holds_profiler_files(path))
        return true;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *per_gpu = g_build_filename(path, names->pdata[i], NULL);
        if (!holds_profiler_files(per_gpu))
            return false;
    }
    return true;
}

bool ck_run_check_removable(const char *path, GError **error)
{
    struct stat info;
    g_autoptr(GPtrArray) names = ck_dir_list(path, NULL);
    if (lstat(path, &info) != 0 || (names && names->len == 0) || ck_is_run(path))
        return true;
    return ck_fail(error, CK_ERROR_FAILED,
                   "%s is not a profiler's run, so ck leaves it alone\n"
                   "Remove it yourself if it is not needed.",
                   path);
}
