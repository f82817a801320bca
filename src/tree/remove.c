#include "tree/remove.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "project/markers.h"
#include "tree/choices.h"
#include "tree/launcher.h"
#include "tree/origin.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    NESTED_DEPTH = 3
};

typedef struct {
    const char *root;
    const char *cached_source; /* may be NULL */
    GPtrArray *kept;           /* paths */
} Survey;

static bool is_real_dir(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

/* The trees of FetchContent and ExternalProject have other sources, and are part of this build. */
static bool is_sibling_tree(const Survey *survey, const char *dir)
{
    if (ck_dir_has(dir, CK_TREE_STATE_DIR))
        return true;
    g_autoptr(CkTree) nested = ck_tree_new(NULL, dir);
    const char *source = ck_tree_value(nested, "CMAKE_HOME_DIRECTORY");
    return source && (ck_same_file(source, survey->root) || ck_tree_is_at_workspace(nested) ||
                      g_strcmp0(source, survey->cached_source) == 0);
}

/* Wherever CK_WORKLOAD_DIR pointed when it was recorded, by ck or by rocprof-compute alone. */
static bool is_profile_run(const char *dir)
{
    return ck_dir_has(dir, CK_PROFILE_RECORD) || ck_dir_has(dir, "pmc_perf.csv") ||
           ck_dir_has(dir, "sysinfo.csv");
}

static void find_nested(const Survey *survey, const char *dir, int depth)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (g_str_equal(names->pdata[i], "CMakeFiles") || !is_real_dir(path) ||
            ck_strings_contain(survey->kept, path))
            continue;
        if (is_sibling_tree(survey, path) || is_profile_run(path))
            g_ptr_array_add(survey->kept, g_steal_pointer(&path));
        else if (depth < NESTED_DEPTH)
            find_nested(survey, path, depth + 1);
    }
}

static void keep(GPtrArray *kept, const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    struct stat info;
    if (lstat(path, &info) == 0 && !ck_strings_contain(kept, path))
        g_ptr_array_add(kept, g_steal_pointer(&path));
}

/* The user's own things below the build directory. */
static GPtrArray *find_kept(const CkTree *tree, const char *workload_dir, GError **error)
{
    const char *dir = tree->dir;
    g_autoptr(CkChoices) choices = ck_choices_load(dir, error);
    if (!choices)
        return NULL;
    GPtrArray *kept = ck_strings_new();
    const char *source = ck_tree_value(tree, "CMAKE_HOME_DIRECTORY");
    keep(kept, dir, "workloads");
    const char *profiles = workload_dir ? ck_path_below(workload_dir, dir) : NULL;
    if (profiles)
        keep(kept, dir, profiles);
    for (guint i = 0; i < choices->foreign->len; i++)
        keep(kept, dir, choices->foreign->pdata[i]);
    find_nested(&(Survey){tree->root, source, kept}, dir, 1);
    return kept;
}

static bool leads_to_kept(const GPtrArray *kept, const char *path)
{
    for (guint i = 0; i < kept->len; i++)
        if (ck_path_below(kept->pdata[i], path))
            return true;
    return false;
}

static bool list_removed(const char *dir, const GPtrArray *kept, GPtrArray *removed, GError **error)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, error);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (!leads_to_kept(kept, path))
            g_ptr_array_add(removed, g_steal_pointer(&path));
        else if (!ck_strings_contain(kept, path) && !list_removed(path, kept, removed, error))
            return false;
    }
    return names != NULL;
}

static bool holds(const char *dir, const char *path)
{
    g_autofree char *real = path ? ck_path_resolve(path, NULL) : NULL;
    return real && (ck_path_below(real, dir) || ck_same_file(real, dir));
}

static const char *reason_to_refuse(const CkTree *tree, const char *workload_dir)
{
    const char *dir = tree->dir;
    const char *source = ck_tree_value(tree, "CMAKE_HOME_DIRECTORY");
    if (holds(dir, tree->root))
        return "it holds the project's source";
    if (holds(dir, ck_getenv("HOME")))
        return "it holds your home folder";
    if (ck_dir_has(dir, "CMakeLists.txt") || ck_dir_has(dir, ".git") ||
        ck_dir_has(dir, CK_ROOT_MARKER))
        return "it is a source folder";
    if (ck_same_file(workload_dir, dir))
        return "it is the folder of saved profiles";
    if (source && ck_is_dir(source) && !ck_same_file(source, tree->root) &&
        ck_same_file(ck_tree_value(tree, "CMAKE_CACHEFILE_DIR"), dir))
        return "it is the build tree of another source folder";
    return NULL;
}

static bool refuse(const char *dir, const char *reason, GError **error)
{
    return ck_fail(error, CK_ERROR_FAILED,
                   "will not remove %s: %s\nCheck --build-dir and CK_BUILD_DIR.", dir, reason);
}

static bool plan(const CkTree *tree, const char *workload_dir, GPtrArray *removed, GPtrArray **kept,
                 GError **error)
{
    const char *dir = tree->dir;
    const char *reason = reason_to_refuse(tree, workload_dir);
    if (reason)
        return refuse(dir, reason, error);
    *kept = find_kept(tree, workload_dir, error);
    if (!*kept || !g_file_test(dir, G_FILE_TEST_EXISTS))
        return *kept != NULL;

    const bool is_tree = ck_dir_has(dir, "CMakeCache.txt") || ck_dir_has(dir, CK_TREE_CHOICES);
    g_autoptr(GPtrArray) all_kept = ck_strings_new();
    for (guint i = 0; i < (*kept)->len; i++)
        keep(all_kept, (*kept)->pdata[i], NULL);
    keep(all_kept, dir, is_tree ? CK_TREE_HISTORY : CK_TREE_STATE_DIR);
    keep(all_kept, dir, CK_TREE_LOCK);
    return list_removed(dir, all_kept, removed, error) &&
           (is_tree || removed->len == 0 ||
            refuse(dir, "it has no CMakeCache.txt, so it is not a build tree", error));
}

bool ck_tree_check_removal(const CkTree *tree, const char *workload_dir, GError **error)
{
    g_autoptr(GPtrArray) removed = ck_strings_new();
    g_autoptr(GPtrArray) kept = NULL;
    return plan(tree, workload_dir, removed, &kept, error);
}

/* Should the removal be cut short, the tree must count as unconfigured and still be recognised. */
static int removal_rank(const char *path)
{
    if (g_str_has_suffix(path, "/build.ninja"))
        return 0;
    if (g_str_has_suffix(path, "/CMakeCache.txt"))
        return 2;
    return g_str_has_suffix(path, "/" CK_TREE_CHOICES) ? 3 : 1;
}

static int by_removal_rank(gconstpointer a, gconstpointer b)
{
    return removal_rank(*(char *const *)a) - removal_rank(*(char *const *)b);
}

bool ck_tree_remove(CkTree *tree, const char *workload_dir, GError **error)
{
    if (!ck_tree_lock(tree, error))
        return false;
    g_autoptr(GPtrArray) removed = ck_strings_new();
    g_autoptr(GPtrArray) kept = NULL;
    if (!plan(tree, workload_dir, removed, &kept, error))
        return false;
    g_ptr_array_sort(removed, by_removal_rank);
    for (guint i = 0; i < removed->len; i++)
        if (!ck_remove_tree(removed->pdata[i], error))
            return false;
    ck_tree_reload(tree);
    for (guint i = 0; removed->len && i < kept->len; i++) {
        g_autofree char *shown = ck_path_display(kept->pdata[i]);
        ck_note("Keeping %s", shown);
    }
    return true;
}

void ck_tree_remove_if_empty(const CkTree *tree)
{
    g_autofree char *lock = g_build_filename(tree->dir, CK_TREE_LOCK, NULL);
    g_autofree char *state = g_path_get_dirname(lock);
    if (!ck_dry_run() && unlink(lock) == 0 && rmdir(state) == 0)
        rmdir(tree->dir);
}
