#include "reftree/configure.h"

#include "base/file.h"
#include "base/keeper.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "graph/manifest.h"
#include "project/git.h"
#include "tree/architectures.h"
#include "tree/configure_values.h"
#include "tree/defines.h"
#include "tree/initial_cache.h"
#include "tree/launcher.h"
#include "tree/origin.h"
#include "tree/remove.h"
#include "tree/tools.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MOST_COMPARED_BYTES (64 * CK_MIB)
enum {
    SHOWN_LOG_LINES = 15
};

typedef struct {
    char *path;
    char *checksum;
    struct timespec times[2];
} Generated;

static void generated_free(Generated *file)
{
    g_free(file->path);
    g_free(file->checksum);
    g_free(file);
}

static char *checksum_of(const char *path)
{
    size_t length = 0;
    g_autofree char *data = g_str_has_suffix(path, ".ninja")
                                ? NULL
                                : ck_file_read(path, MOST_COMPARED_BYTES, &length, NULL);
    return data ? g_compute_checksum_for_data(G_CHECKSUM_SHA1, (guchar *)data, length) : NULL;
}

/* What an earlier commit's CMake code wrote must not be found by this one's, or be appended to. */
static bool remove_generated(CkTree *tree, const GPtrArray *names, GPtrArray *removed,
                             GError **error)
{
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(tree->dir, names->pdata[i], NULL);
        struct stat info;
        char *checksum = stat(path, &info) == 0 ? checksum_of(path) : NULL;
        if (checksum) {
            Generated *file = g_new(Generated, 1);
            *file = (Generated){g_strdup(path), checksum, {info.st_atim, info.st_mtim}};
            g_ptr_array_add(removed, file);
        }
        if (!ck_remove_tree(path, error))
            return false;
    }
    return ck_tree_remove_cache(tree, false, error);
}

/* A header that comes out the same is no reason to compile again. */
static void restore_times(const GPtrArray *removed)
{
    for (guint i = 0; i < removed->len; i++) {
        const Generated *file = removed->pdata[i];
        g_autofree char *checksum = checksum_of(file->path);
        if (g_strcmp0(checksum, file->checksum) == 0)
            utimensat(AT_FDCWD, file->path, file->times, AT_SYMLINK_NOFOLLOW);
    }
}

/* Leaves out CMake's, ninja's and ck's own, and what FetchContent has brought. */
static void add_files(const CkTree *tree, const char *dir, GHashTable *files)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (*name == '.' || g_str_equal(name, "CMakeFiles") || g_str_equal(name, "_deps"))
            continue;
        if (!ck_is_dir(path) || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            g_hash_table_add(files, g_strdup(ck_path_below(path, tree->dir)));
        else if (!ck_dir_has(path, ".git") && !ck_dir_has(path, "CMakeCache.txt"))
            add_files(tree, path, files);
    }
}

static GHashTable *list_files(const CkTree *tree)
{
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_files(tree, tree->dir, files);
    return files;
}

static GPtrArray *list_new_files(const CkTree *tree, GHashTable *before)
{
    g_autoptr(GHashTable) now = list_files(tree);
    GPtrArray *files = ck_strings_of_keys(now);
    for (guint i = files->len; i-- > 0;)
        if (g_hash_table_contains(before, files->pdata[i]))
            g_ptr_array_remove_index(files, i);
    return files;
}

/* What filled the user's cache, the preset's, and what ck gives CMake to find ROCm or CUDA. */
static bool add_environment(const CkTree *user_tree, const CkRefOptions *options, CkProc *cmake,
                            GError **error)
{
    for (guint i = 0; i < options->environment->len; i++) {
        g_autofree char *name = ck_define_name(options->environment->pdata[i]);
        ck_proc_setenv(cmake, name, ck_define_value(options->environment->pdata[i]));
    }
    GHashTable *preset = options->preset ? options->preset->environment : NULL;
    g_autoptr(GPtrArray) names = preset ? ck_strings_of_keys(preset) : ck_strings_new();
    for (guint i = 0; i < names->len; i++)
        ck_proc_setenv(cmake, names->pdata[i], g_hash_table_lookup(preset, names->pdata[i]));
    CkValueSources sources = {
        .request = &(CkConfigureRequest){0},
        .defines = {[CK_FROM_CACHE] = options->defines},
        .environment = preset,
        .earlier_tree = user_tree,
        .keeps_cache = true,
    };
    sources.knows_vendor = ck_architectures_vendor_in_use(user_tree, &sources.vendor);
    g_auto(CkValues) unused = {0};
    return ck_values_choose(&sources, &unused, cmake, error);
}

static CkProc *prepare_cmake(const CkTree *tree, const CkTree *user_tree,
                             const CkRefOptions *options, GError **error)
{
    const char *generator = ck_tree_value(user_tree, "CMAKE_GENERATOR");
    g_autoptr(CkProc) cmake = ck_proc_new(ck_tree_cmake_program(user_tree), "-S", tree->root, "-B",
                                          tree->dir, "-G", generator ? generator : "Ninja", NULL);
    ck_git_forget_repository(cmake);
    for (guint i = 0; i < options->initial_caches->len; i++)
        ck_proc_add(cmake, "-C", options->initial_caches->pdata[i], NULL);
    g_autoptr(GPtrArray) none = ck_strings_new();
    const CkLauncherSetup launcher = {.tree = tree, .fresh = true};
    if (!add_environment(user_tree, options, cmake, error) || !ck_tree_record_origin(tree, error))
        return NULL;
    if (!ck_initial_cache_add(tree, options->defines, none, cmake, error))
        return NULL;
    return ck_launcher_configure(&launcher, cmake, error) ? g_steal_pointer(&cmake) : NULL;
}

static bool run_logged(CkProc *cmake, const CkRefSlot *slot, GError **error)
{
    g_autofree char *path = g_build_filename(slot->dir, "configure.log", NULL);
    g_auto(CkFd) log = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (log < 0)
        return ck_fail_errno(error, "cannot write %s", path);
    cmake->fds[0] = CK_PROC_DEV_NULL;
    cmake->fds[1] = cmake->fds[2] = log;
    if (ck_keeper_run(cmake, NULL))
        return true;
    g_autofree char *tail = ck_file_read_tail(path, SHOWN_LOG_LINES, NULL);
    return ck_signals_check(error) &&
           ck_fail(error, CK_ERROR_FAILED, "CMake failed\n%s\nAll its output is in %s",
                   tail ? g_strchomp(tail) : "", path);
}

static bool check_outputs(const CkTree *tree, const CkRefSlot *slot, GError **error)
{
    g_autoptr(CkManifest) manifest = ck_manifest_load(tree->dir, error);
    if (!manifest)
        return false;
    const char *outside = ck_manifest_find_output_outside(manifest, slot->dir);
    return !outside || ck_fail(error, CK_ERROR_FAILED,
                               "building it would overwrite %s, which is outside its own folder\n"
                               "Keep what the project builds below its build or source folder.",
                               outside);
}

bool ck_ref_configure(CkTree *tree, const CkTree *user_tree, const CkRefOptions *options,
                      CkRefSlot *slot, GError **error)
{
    g_autoptr(GPtrArray) earlier = g_steal_pointer(&slot->generated);
    g_autoptr(GPtrArray) removed = g_ptr_array_new_with_free_func((GDestroyNotify)generated_free);
    g_clear_pointer(&slot->options, g_free);
    if (!ck_ref_slot_save(slot, error))
        return false;
    /* After a CMake that was cut short, nothing says which files are its. */
    const bool keeps_objects = earlier && !ck_tree_is_from_other_image(tree);
    if (keeps_objects ? !remove_generated(tree, earlier, removed, error)
                      : !ck_remove_tree(tree->dir, error))
        return false;
    ck_tree_reload(tree);
    g_autoptr(CkProc) cmake = prepare_cmake(tree, user_tree, options, error);
    if (!cmake)
        return false;
    g_autoptr(GHashTable) before = list_files(tree);
    if (!run_logged(cmake, slot, error))
        return false;
    ck_tree_reload(tree);
    restore_times(removed);
    if (!check_outputs(tree, slot, error))
        return false;
    slot->generated = list_new_files(tree, before);
    slot->options = ck_ref_options_hash(user_tree, options);
    return true;
}
