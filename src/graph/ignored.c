#include "graph/ignored.h"

#include "base/dry_run.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "graph/file_kinds.h"
#include "project/git.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define PASS_FILE CK_TREE_STATE_DIR "/passed"
#define NOT_THE_USERS \
    ".git " CK_TREE_STATE_DIR " CMakeFiles CMakeCache.txt compile_commands.json *.ninja *.log"
#define MOST_MANIFEST_BYTES (64 * CK_MIB)
#define NEVER INT64_MAX

typedef struct {
    CkChanges *changes;
    const CkTree *tree;
    int64_t since; /* in microseconds; NEVER until it is needed */
} Search;

static int64_t time_in(const struct stat *info)
{
    return (int64_t)info->st_mtim.tv_sec * G_USEC_PER_SEC + info->st_mtim.tv_nsec / 1000;
}

static int64_t time_of(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    struct stat info;
    return stat(path, &info) == 0 ? time_in(&info) : NEVER;
}

/* A commit has whole seconds. One that was made here has a file that tells the rest. */
static int64_t time_of_commit(const CkChanges *changes)
{
    g_autofree char *text = ck_git_ask(changes->top, "rev-list", "--timestamp", "--max-count=1",
                                       changes->commit, "--", NULL);
    const int64_t seconds = text ? CLAMP(g_ascii_strtoll(text, NULL, 10), 0, UINT32_MAX) : 0;
    g_autoptr(CkGit) git = ck_git_open(changes->top);
    g_autofree char *name =
        g_strdup_printf("objects/%.2s/%s", changes->commit, changes->commit + 2);
    const int64_t written = time_of(git->common_dir, name);
    return CLAMP(written, seconds * G_USEC_PER_SEC,
                 (seconds + (written != NEVER)) * G_USEC_PER_SEC);
}

static bool is_new(Search *search, const struct stat *info)
{
    if (search->since == NEVER) {
        const int64_t committed = time_of_commit(search->changes);
        const int64_t built = time_of(search->tree->dir, ".ninja_log");
        search->since = MIN(committed, built);
    }
    return time_in(info) > search->since;
}

/* A Python environment is installed, as the system's packages are. */
static bool is_left_out(const Search *search, const char *dir)
{
    return !ck_path_below(search->tree->root, dir) &&
           (g_str_equal(dir, search->tree->dir) || ck_dir_is_build_tree(dir) ||
            ck_dir_has(dir, "pyvenv.cfg") || ck_dir_has(dir, "conda-meta"));
}

static bool lies_in_one_left_out(const Search *search, const char *path)
{
    g_autofree char *dir = g_path_get_dirname(path);
    return strlen(dir) > strlen(search->changes->top) &&
           (is_left_out(search, dir) || lies_in_one_left_out(search, dir));
}

/* A link to a folder is not followed. */
static void add_new_files(Search *search, const char *path)
{
    struct stat info;
    if (lstat(path, &info) != 0)
        return;
    if (!S_ISDIR(info.st_mode)) {
        const bool is_there = !S_ISLNK(info.st_mode) || stat(path, &info) == 0;
        if (is_there && S_ISREG(info.st_mode) && is_new(search, &info) &&
            !ck_file_name_matches(path, NOT_THE_USERS))
            g_ptr_array_add(search->changes->ignored, g_strdup(path));
        return;
    }
    if (ck_file_name_matches(path, NOT_THE_USERS) || is_left_out(search, path))
        return;
    g_autoptr(GPtrArray) names = ck_dir_list(path, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *inside = g_build_filename(path, names->pdata[i], NULL);
        add_new_files(search, inside);
    }
}

/* Tracked files that are marked --skip-worktree or --assume-unchanged. Each entry is "TAG PATH". */
static bool search_overlooked(Search *search, const char *top, GError **error)
{
    g_autoptr(CkProc) git = ck_git_command(top, "ls-files", "-zv", NULL);
    g_autoptr(GPtrArray) entries = ck_git_list(git, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        if (*entry != 'S' && !g_ascii_islower(*entry))
            continue;
        g_autofree char *path = g_build_filename(top, entry + 2, NULL);
        if (ck_is_file(path))
            add_new_files(search, path);
    }
    return entries != NULL;
}

static bool search_checkout(Search *search, const char *top, GError **error);

/* Each entry is "KEY\nPATH". */
static bool search_submodules(Search *search, const char *top, GError **error)
{
    g_autoptr(CkProc) git = ck_git_command(top, "config", "-z", "--file", ".gitmodules",
                                           "--get-regexp", "^submodule[.].*[.]path$", NULL);
    g_autoptr(GPtrArray) entries = ck_dir_has(top, ".gitmodules") ? ck_git_list(git, NULL) : NULL;
    for (guint i = 0; entries && i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        const char *name = strchr(entry, '\n');
        g_autofree char *dir = ck_path_resolve(name ? name + 1 : ".", top);
        const char *below = ck_path_below(dir, top);
        if (below && *below && ck_dir_has(dir, ".git") && !search_checkout(search, dir, error))
            return false;
    }
    return true;
}

/* A folder comes before what is in it. */
static bool search_checkout(Search *search, const char *top, GError **error)
{
    g_autoptr(CkProc) git = ck_git_command(top, "ls-files", "-z", "--others", "--ignored",
                                           "--exclude-standard", "--directory", "--", ".", NULL);
    const char *tree = ck_path_below(search->tree->dir, top);
    if (tree && !ck_path_below(search->tree->root, search->tree->dir))
        ck_proc_addf(git, ":(exclude,literal)%s", tree);
    g_autoptr(GPtrArray) names = ck_git_list(git, error);
    const char *folder = NULL;
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (folder && g_str_has_prefix(name, folder))
            continue;
        folder = g_str_has_suffix(name, "/") ? name : NULL;
        g_autofree char *path = g_canonicalize_filename(name, top);
        if (!lies_in_one_left_out(search, path))
            add_new_files(search, path);
    }
    return names && search_overlooked(search, top, error) && search_submodules(search, top, error);
}

/* `cmake --install` may have put copies of the project's headers in the checkout. */
static void drop_installed_files(const CkTree *tree, GPtrArray *paths)
{
    g_autofree char *manifest = g_build_filename(tree->dir, "install_manifest.txt", NULL);
    g_autofree char *text =
        paths->len > 0 ? ck_file_read_text(manifest, MOST_MANIFEST_BYTES, NULL) : NULL;
    g_autoptr(GHashTable) installed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char *rest = text; rest && *rest;)
        g_hash_table_add(installed, ck_path_resolve(strsep(&rest, "\n"), tree->dir));
    for (guint i = paths->len; i-- > 0;)
        if (g_hash_table_contains(installed, paths->pdata[i]))
            g_ptr_array_remove_index_fast(paths, i);
}

bool ck_ignored_find(CkChanges *changes, const CkTree *tree, bool for_tests, GError **error)
{
    Search search = {changes, tree, for_tests ? time_of(tree->dir, PASS_FILE) : NEVER};
    if (changes->commit && !search_checkout(&search, changes->top, error))
        return false;
    drop_installed_files(tree, changes->ignored);
    return true;
}

/* git refuses the whole list for one path that lies in a submodule or beyond a link. */
static bool is_in_own_checkout(const char *top, const char *path)
{
    g_autofree char *dir = g_path_get_dirname(path);
    if (strlen(dir) <= strlen(top))
        return g_str_equal(dir, top);
    return !g_file_test(dir, G_FILE_TEST_IS_SYMLINK) && !ck_dir_has(dir, ".git") &&
           is_in_own_checkout(top, dir);
}

/* git fails when none matches. */
GHashTable *ck_ignored_among(const char *top, const GPtrArray *paths)
{
    GHashTable *ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(CkFd) list = paths->len > 0 ? memfd_create("paths", MFD_CLOEXEC) : -1;
    for (guint i = 0; list >= 0 && i < paths->len; i++)
        if (is_in_own_checkout(top, paths->pdata[i]))
            dprintf(list, "%s%c", (const char *)paths->pdata[i], '\0');
    if (list < 0 || lseek(list, 0, SEEK_SET) != 0)
        return ignored;
    g_autoptr(CkProc) git = ck_git_command(top, "check-ignore", "-z", "--stdin", NULL);
    git->fds[0] = list;
    g_autoptr(GPtrArray) names = ck_git_list(git, NULL);
    for (guint i = 0; names && i < names->len; i++)
        g_hash_table_add(ignored, g_strdup(names->pdata[i]));
    return ignored;
}

/* If it cannot be written, more tests are selected. */
void ck_ignored_note_pass(const CkTree *tree, int64_t started)
{
    g_autofree char *path = g_build_filename(tree->dir, PASS_FILE, NULL);
    const struct timespec time = {started / G_USEC_PER_SEC, started % G_USEC_PER_SEC * 1000};
    if (!ck_dry_run() && ck_file_write(path, "", 0, NULL) &&
        utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, 0) != 0)
        ck_remove_tree(path, NULL);
}
