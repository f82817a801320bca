#include "tune/image/copy.h"

#include "base/file.h"
#include "base/path.h"
#include "base/signals.h"
#include "project/git.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct CkSourceFilter {
    GHashTable *ignored; /* paths; NULL when git is not to be asked */
    char *empty_repository;
    bool lacks_git;
};

/* A copy of a submodule or of a linked work tree has a .git that leads nowhere. */
static bool is_in_repository(const char *dir)
{
    g_autoptr(CkGit) git = ck_git_open(dir);
    if (!git->top || !ck_dir_has(git->git_dir, "HEAD"))
        return false;
    /* A repository that ignores the whole folder, as one in a home folder may, is not its own. */
    g_autofree char *ignored =
        g_str_equal(git->top, dir) ? NULL : ck_git_ask(dir, "check-ignore", ".", NULL);
    return !ignored;
}

static bool check_needs_no_git(const CkSourceFilter *filter, const char *dir, GError **error)
{
    return !filter->lacks_git || !ck_dir_has(dir, ".gitignore") ||
           ck_fail(error, CK_ERROR_NOT_FOUND,
                   "%s has a .gitignore, and what it names must stay out of the image\n"
                   "Install git, which reads it.",
                   dir);
}

/* About the file `only` in `dir`, or with NULL about all that is there. */
static bool ask_git(CkSourceFilter *filter, const char *dir, const char *only, GError **error)
{
    if (!filter->ignored)
        return true;
    g_autoptr(CkProc) list = ck_git_command(dir, NULL);
    if (!is_in_repository(dir)) {
        /* An unpacked or copied source still has its .gitignore files. */
        if (filter->lacks_git)
            return check_needs_no_git(filter, dir, error);
        g_autoptr(CkProc) init =
            ck_git_command(dir, "init", "--quiet", "--bare", filter->empty_repository, NULL);
        if (!ck_proc_run_quietly(init, error))
            return false;
        ck_proc_add(list, "--git-dir", filter->empty_repository, "--work-tree", ".", NULL);
    }
    ck_proc_add(list, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", only, NULL);
    g_autofree char *names = ck_proc_capture(list, error);
    if (!names) {
        g_prefix_error(error, "cannot tell what git ignores in %s: ", dir);
        return false;
    }
    for (const char *name = names; *name; name += strlen(name) + 1)
        g_hash_table_add(filter->ignored, g_canonicalize_filename(name, dir));
    return true;
}

CkSourceFilter *ck_source_filter_new(const char *tree, const char *scratch, GError **error)
{
    g_autoptr(CkSourceFilter) filter = g_new0(CkSourceFilter, 1);
    if (tree)
        filter->ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    filter->empty_repository = ck_path_resolve("empty.git", scratch);
    filter->lacks_git = !ck_is_installed("git");
    return ask_git(filter, tree, NULL, error) ? g_steal_pointer(&filter) : NULL;
}

void ck_source_filter_free(CkSourceFilter *filter)
{
    g_clear_pointer(&filter->ignored, g_hash_table_unref);
    g_free(filter->empty_repository);
    g_free(filter);
}

bool ck_source_filter_ask_about(CkSourceFilter *filter, const char *path, GError **error)
{
    g_autofree char *dir = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return ask_git(filter, dir, name, error);
}

bool ck_source_filter_ignores(const CkSourceFilter *filter, const char *path)
{
    return filter->ignored && g_hash_table_contains(filter->ignored, path);
}

static bool copy_link(const char *from, const char *to, GError **error)
{
    g_autofree char *target = g_file_read_link(from, NULL);
    return (target && symlink(target, to) == 0) || ck_fail_errno(error, "cannot copy %s", from);
}

static bool copy_folder(CkSourceFilter *filter, const char *from, const char *to, GError **error);

/* Sockets, pipes and devices are no source. */
static bool copy_entry(CkSourceFilter *filter, const char *from, const char *to, GError **error)
{
    struct stat info;
    if (lstat(from, &info) != 0)
        return ck_fail_errno(error, "cannot copy %s", from);
    if (S_ISDIR(info.st_mode)) {
        if (ck_dir_has(from, ".git") && !ask_git(filter, from, NULL, error))
            return false;
        return copy_folder(filter, from, to, error);
    }
    if (S_ISLNK(info.st_mode))
        return copy_link(from, to, error);
    if (!S_ISREG(info.st_mode))
        return true;
    if (!ck_file_copy(from, to, error))
        return false;
    return utimensat(AT_FDCWD, to, (struct timespec[]){info.st_atim, info.st_mtim}, 0) == 0 ||
           ck_fail_errno(error, "cannot copy %s", from);
}

static bool copy_folder(CkSourceFilter *filter, const char *from, const char *to, GError **error)
{
    g_autoptr(GPtrArray) names = ck_dir_list(from, error);
    if (!names || !check_needs_no_git(filter, from, error) || !ck_dir_make(to, error))
        return false;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *source = g_build_filename(from, names->pdata[i], NULL);
        g_autofree char *target = g_build_filename(to, names->pdata[i], NULL);
        if (g_str_equal(names->pdata[i], ".git") || ck_source_filter_ignores(filter, source))
            continue;
        if (!ck_signals_check(error) || !copy_entry(filter, source, target, error))
            return false;
    }
    /* Git names ignored files one by one. A folder with nothing else in it goes too. */
    if (names->len > 0)
        rmdir(to);
    return true;
}

bool ck_source_copy(CkSourceFilter *filter, const char *from, const char *to, GError **error)
{
    return ask_git(filter, from, NULL, error) && copy_folder(filter, from, to, error);
}
