#include "reftree/checkout.h"

#include "base/file.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "project/git_commit.h"

enum {
    SHA256_DIGITS = 64
};

static CkProc *git_in(const char *dir, const char *git_dir)
{
    return ck_git_command(dir, "--git-dir", git_dir, "--work-tree", dir, "-c",
                          "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c",
                          "core.splitIndex=false", "-c", "index.sparse=false", NULL);
}

static bool write_in(const char *dir, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    return ck_dir_make(folder, error) && ck_file_write(path, text, -1, error);
}

/* Projects ask git for their version as they configure. So `own` is a repository, which borrows the
 * user's objects and has the same tags. */
static bool write_repository(const CkGit *git, const char *commit, const char *own, GError **error)
{
    g_autofree char *head = g_strconcat(commit, "\n", NULL);
    g_autofree char *lender = g_strconcat(git->common_dir, "/objects\n", NULL);
    g_autoptr(CkProc) list = git_in(own, git->git_dir);
    ck_proc_add(list, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags", NULL);
    g_autofree char *refs = g_build_filename(own, "refs", NULL);
    if (!ck_dir_make(refs, error))
        return false;
    g_autofree char *tags = ck_proc_capture(list, NULL);
    g_autofree char *shallow = g_build_filename(git->common_dir, "shallow", NULL);
    g_autofree char *own_shallow = g_build_filename(own, "shallow", NULL);
    const char *config = strlen(commit) == SHA256_DIGITS ? "[core]\nrepositoryformatversion = 1\n"
                                                           "[extensions]\nobjectformat = sha256\n"
                                                         : "[core]\nrepositoryformatversion = 0\n";
    const char *const files[][2] = {{"config", config},
                                    {"objects/info/alternates", lender},
                                    {"packed-refs", tags ? tags : ""},
                                    {"HEAD", head}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (!write_in(own, files[i][0], files[i][1], error))
            return false;
    return ck_git_is_shallow(git) ? ck_file_copy(shallow, own_shallow, error)
                                  : ck_remove_tree(own_shallow, error);
}

/* Through the user's repository, whose filters, sparse patterns and promisor remote then apply. */
static bool write_files(const CkGit *git, const char *commit, const char *dir, const char *own,
                        GError **error)
{
    g_autofree char *index = g_build_filename(own, "index", NULL);
    g_autofree char *index_lock = g_strconcat(index, ".lock", NULL);
    g_autoptr(CkProc) read = git_in(dir, git->git_dir);
    ck_proc_add(read, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit, NULL);
    ck_proc_setenv(read, "GIT_INDEX_FILE", index);
    g_autoptr(CkProc) clean = git_in(dir, own);
    ck_proc_add(clean, "clean", "-ffdxq", NULL);
    return ck_remove_tree(index_lock, error) && ck_proc_run_quietly(read, error) &&
           ck_proc_run_quietly(clean, error);
}

/* Where git keeps a submodule that has since been moved or removed; NULL when it has none. */
static char *find_kept_module(const CkGit *git, const char *dir, const char *path)
{
    g_autofree char *names = ck_git_ask(dir, "config", "--file", ".gitmodules", "--name-only",
                                        "--get-regexp", "^submodule[.].*[.]path$", NULL);
    g_auto(GStrv) keys = ck_split_list(names ? names : "", "\n");
    for (size_t i = 0; keys[i]; i++) {
        g_autofree char *value = ck_git_ask(dir, "config", "--file", ".gitmodules", keys[i], NULL);
        if (g_strcmp0(value, path) != 0)
            continue;
        const char *start = keys[i] + strlen("submodule.");
        g_autofree char *name = g_strndup(start, strlen(start) - strlen(".path"));
        g_autofree char *kept = g_build_filename(git->git_dir, "modules", name, NULL);
        return ck_dir_has(kept, "HEAD") ? g_steal_pointer(&kept) : NULL;
    }
    return NULL;
}

/* NULL for one that the user has not checked out, which then stays empty on both sides. */
static CkGit *open_submodule(const CkGit *git, const char *dir, const char *path)
{
    g_autofree char *place = g_build_filename(git->top, path, NULL);
    if (ck_dir_has(place, ".git"))
        return ck_git_open(place);
    char *kept = ck_is_dir(place) ? NULL : find_kept_module(git, dir, path);
    if (!kept)
        return NULL;
    CkGit *module = g_new(CkGit, 1);
    *module = (CkGit){g_steal_pointer(&place), kept, g_strdup(kept), NULL};
    return module;
}

static bool check_out_submodule(const CkGit *git, const char *dir, const char *path,
                                const char *commit, GError **error)
{
    g_autofree char *copy = g_build_filename(dir, path, NULL);
    g_autoptr(CkGit) module = ck_is_dir(copy) ? open_submodule(git, dir, path) : NULL;
    if (!module)
        return true;
    g_autoptr(CkProc) probe = git_in(copy, module->git_dir);
    ck_proc_add(probe, "cat-file", "-e", commit, NULL);
    if (ck_proc_run_quietly(probe, NULL))
        return ck_ref_checkout(module, commit, copy, error);
    g_autofree char *shown = ck_path_display(module->top);
    g_autofree char *quoted = ck_shell_quote(shown);
    return ck_signals_check(error) &&
           ck_fail(
               error, CK_ERROR_NOT_FOUND,
               "the submodule %s lacks the commit %.12s\nTo fetch it: git -C %s fetch origin %s",
               shown, commit, quoted, commit);
}

/* Each entry is "MODE ID STAGE\tPATH". */
static bool check_out_submodules(const CkGit *git, const char *dir, const char *own, GError **error)
{
    static const char link_mode[] = "160000 ";
    g_autoptr(CkProc) list = git_in(dir, own);
    ck_proc_add(list, "ls-files", "--stage", "-z", NULL);
    g_autoptr(GPtrArray) entries = ck_git_list(list, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        const char *tab = strchr(entry, '\t');
        if (!tab || !g_str_has_prefix(entry, link_mode))
            continue;
        const char *id = entry + strlen(link_mode);
        g_autofree char *commit = g_strndup(id, strcspn(id, " "));
        if (!check_out_submodule(git, dir, tab + 1, commit, error))
            return false;
    }
    return entries != NULL;
}

bool ck_ref_checkout(const CkGit *git, const char *commit, const char *dir, GError **error)
{
    g_autofree char *own = g_build_filename(dir, ".git", NULL);
    return write_repository(git, commit, own, error) && write_files(git, commit, dir, own, error) &&
           check_out_submodules(git, dir, own, error);
}

/* Each entry is "KEY\nPATH". */
bool ck_ref_checkout_is_whole(const char *top, const char *dir)
{
    if (!ck_dir_has(dir, ".git"))
        return false;
    g_autoptr(CkProc) list = ck_git_command(dir, "config", "-z", "--file", ".gitmodules",
                                            "--get-regexp", "^submodule[.].*[.]path$", NULL);
    g_autoptr(GPtrArray) entries = ck_dir_has(dir, ".gitmodules") ? ck_git_list(list, NULL) : NULL;
    for (guint i = 0; entries && i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        const char *path = strchr(entry, '\n');
        g_autofree char *own = path ? g_build_filename(top, path + 1, NULL) : NULL;
        g_autofree char *copy = path ? g_build_filename(dir, path + 1, NULL) : NULL;
        if (path && !ck_same_file(copy, dir) && ck_is_dir(copy) && ck_dir_has(own, ".git") &&
            !ck_ref_checkout_is_whole(own, copy))
            return false;
    }
    return true;
}
