#include "tree/remove.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "format/json.h"
#include "host/mount_points.h"
#include "project/markers.h"
#include "tree/choices.h"
#include "tree/launcher.h"
#include "tree/locate.h"
#include "tree/multi_config.h"
#include "tree/origin.h"

#include <sys/stat.h>
#include <unistd.h>

#define GENERATED_LIST CK_TREE_STATE_DIR "/generated.json"
enum {
    NESTED_DEPTH = 3,
    GENERATED_LIST_FORMAT = 1,
    MAX_FOLDER_DEPTH = 64,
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
    g_autoptr(GPtrArray) points = ck_mount_points();
    for (guint i = 0; i < points->len; i++) {
        const char *mounted = ck_path_below(points->pdata[i], dir);
        if (mounted && *mounted)
            keep(kept, dir, mounted);
    }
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

bool ck_tree_holds_build(const CkTree *tree)
{
    return ck_dir_has(tree->dir, "CMakeCache.txt") || ck_dir_has(tree->dir, CK_TREE_CHOICES) ||
           ck_dir_has(tree->dir, "CMakeFiles/cmake.check_cache");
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

    const bool is_tree = ck_tree_holds_build(tree);
    g_autoptr(GPtrArray) all_kept = ck_strings_new();
    for (guint i = 0; i < (*kept)->len; i++)
        keep(all_kept, (*kept)->pdata[i], NULL);
    keep(all_kept, dir, is_tree ? CK_TREE_HISTORY : CK_TREE_STATE_DIR);
    keep(all_kept, dir, CK_TREE_LOCK);
    /* Without it, the same command again would mean another tree. */
    keep(all_kept, dir, CK_TREE_LAST_PRESET);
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

static bool remove_below(const char *dir, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return ck_remove_tree(path, error);
}

/* build.ninja first, so that the tree does not count as configured should CMake then fail. */
bool ck_tree_remove_cache(CkTree *tree, bool with_files, GError **error)
{
    const bool removed = remove_below(tree->dir, "build.ninja", error) &&
                         remove_below(tree->dir, "CMakeCache.txt", error) &&
                         (!with_files || remove_below(tree->dir, "CMakeFiles", error));
    ck_tree_reload(tree);
    return removed;
}

/* A tree inside the tree is left to itself, unless it would stop the new one: FetchContent's must
 * have the same generator, and no tree survives being moved. */
static bool is_own_subtree(const char *dir)
{
    g_autoptr(CkTree) nested = ck_tree_new(NULL, dir);
    return g_str_has_suffix(dir, "-subbuild") || !ck_same_file(ck_tree_cmake_dir(nested), dir);
}

/* Adds each folder at or below `dir` that CMake generates into. `kept` may be NULL, and then no
 * tree inside this one is entered. */
static void find_cmake_folders(const char *dir, const GPtrArray *kept, int depth, GPtrArray *found)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (*name == '.' || !is_real_dir(path) || (kept && ck_strings_contain(kept, path)))
            continue;
        if (g_str_equal(name, "CMakeFiles"))
            g_ptr_array_add(found, g_strdup(dir));
        else if (depth < MAX_FOLDER_DEPTH && !ck_dir_has(path, ".git") &&
                 (!ck_dir_has(path, "CMakeCache.txt") || (kept && is_own_subtree(path))))
            find_cmake_folders(path, kept, depth + 1, found);
    }
}

GPtrArray *ck_tree_list_top_files(const CkTree *tree)
{
    g_autoptr(GPtrArray) folders = ck_strings_new();
    find_cmake_folders(tree->dir, NULL, 0, folders);
    ck_strings_add_once(folders, tree->dir);
    GPtrArray *files = ck_strings_new();
    for (guint i = 0; i < folders->len; i++) {
        g_autoptr(GPtrArray) names = ck_dir_list(folders->pdata[i], NULL);
        for (guint j = 0; names && j < names->len; j++) {
            g_autofree char *path = g_build_filename(folders->pdata[i], names->pdata[j], NULL);
            if (!is_real_dir(path))
                g_ptr_array_add(files, g_strdup(ck_path_below(path, tree->dir)));
        }
    }
    return files;
}

static GPtrArray *load_generated(const CkTree *tree)
{
    g_autofree char *path = g_build_filename(tree->dir, GENERATED_LIST, NULL);
    g_autoptr(CkJson) json = ck_json_load_stored(path, GENERATED_LIST_FORMAT, NULL);
    return ck_json_strings(json, "files");
}

bool ck_tree_record_generated(const CkTree *tree, const GPtrArray *files_before, GError **error)
{
    g_autoptr(GHashTable) others = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < files_before->len; i++)
        g_hash_table_add(others, files_before->pdata[i]);
    g_autoptr(GPtrArray) earlier = load_generated(tree);
    for (guint i = 0; i < earlier->len; i++)
        g_hash_table_remove(others, earlier->pdata[i]);
    g_autoptr(GPtrArray) files = ck_tree_list_top_files(tree);
    for (guint i = files->len; i-- > 0;)
        if (g_hash_table_contains(others, files->pdata[i]))
            g_ptr_array_remove_index(files, i);
    g_autoptr(CkJson) json = ck_json_new_stored(GENERATED_LIST_FORMAT);
    ck_json_add_strings(json, "files", files);
    g_autofree char *path = g_build_filename(tree->dir, GENERATED_LIST, NULL);
    return ck_json_save(json, path, error);
}

/* The fourth field of each line of .ninja_log. `ninja -t clean` will not do: in a copied tree it
 * removes the original's files, and it needs a ninja and a build.ninja that work. */
static void add_built_files(const CkTree *tree, GPtrArray *files)
{
    g_autofree char *path = g_build_filename(tree->dir, ".ninja_log", NULL);
    g_autofree char *log = ck_file_read_text(path, 1024 * CK_MIB, NULL);
    for (char *rest = log; rest;) {
        char *line = strsep(&rest, "\n");
        const char *field = NULL;
        for (int i = 0; i < 4; i++)
            field = strsep(&line, "\t");
        if (field && line)
            g_ptr_array_add(files, g_strdup(field));
    }
}

/* Only a file that really lies in the tree: an output may be in the source, or behind a link. A
 * folder that a command made may since have been given other files. */
static bool remove_listed_file(const CkTree *tree, const char *name, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(name, tree->dir);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real_folder = ck_path_resolve(folder, NULL);
    if (!ck_path_below(real_folder, tree->dir) || is_real_dir(path) || strstr(name, "CMakeFiles/"))
        return true;
    return ck_remove_tree(path, error);
}

static bool remove_cmake_files(const char *dir, bool has_makefiles, GError **error)
{
    static const char *const own[] = {"cmake_install.cmake", "CTestTestfile.cmake", "CMakeFiles"};
    static const char *const top[] = {".ninja_log", ".ninja_deps", "build.ninja", "CMakeCache.txt"};
    g_autoptr(GPtrArray) configurations = ck_strings_new();
    ck_tree_add_configurations(dir, configurations);
    for (guint i = 0; i < configurations->len; i++) {
        const char *configuration = configurations->pdata[i];
        g_autofree char *manifest = g_strconcat("build-", configuration, ".ninja", NULL);
        g_autofree char *steps = g_strconcat("CMakeFiles/impl-", configuration, ".ninja", NULL);
        if (ck_dir_has(dir, steps) && !remove_below(dir, manifest, error))
            return false;
    }
    if (has_makefiles && !remove_below(dir, "Makefile", error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        if (!remove_below(dir, own[i], error))
            return false;
    const bool is_top = ck_dir_has(dir, "CMakeCache.txt");
    for (size_t i = 0; is_top && i < G_N_ELEMENTS(top); i++)
        if (!remove_below(dir, top[i], error))
            return false;
    return true;
}

bool ck_tree_remove_generated(CkTree *tree, const char *workload_dir, GError **error)
{
    g_autoptr(GPtrArray) kept = find_kept(tree, workload_dir, error);
    if (!kept || !remove_below(tree->dir, "build.ninja", error))
        return false;
    g_autoptr(GPtrArray) files = load_generated(tree);
    add_built_files(tree, files);
    for (guint i = 0; i < files->len; i++)
        if (!g_str_equal(files->pdata[i], "CMakeCache.txt") &&
            !remove_listed_file(tree, files->pdata[i], error))
            return false;
    g_autoptr(GPtrArray) folders = ck_strings_new();
    find_cmake_folders(tree->dir, kept, 0, folders);
    for (guint i = 0; i < folders->len; i++)
        if (!remove_cmake_files(folders->pdata[i], !ck_tree_is_for_ninja(tree), error))
            return false;
    return ck_tree_remove_cache(tree, false, error);
}
