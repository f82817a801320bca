#include "project/git.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"

#include <unistd.h>

/* Git sets these for its hooks. They outrank -C, and would aim every command, even a forced
 * checkout, at the caller's own repository. */
static const char *const repository_variables[] = {
    "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
};

void ck_git_forget_repository(CkProc *proc)
{
    for (size_t i = 0; i < G_N_ELEMENTS(repository_variables); i++)
        if (g_getenv(repository_variables[i]))
            ck_proc_setenv(proc, repository_variables[i], NULL);
}

static CkProc *new_git(const char *dir, va_list arguments)
{
    CkProc *git = ck_proc_new("git", "-C", dir, NULL);
    ck_git_forget_repository(git);
    for (const char *argument; (argument = va_arg(arguments, const char *));)
        ck_proc_add(git, argument, NULL);
    git->fds[STDIN_FILENO] = CK_PROC_DEV_NULL;
    if (!ck_is_terminal(STDIN_FILENO))
        ck_proc_setenv(git, "GIT_TERMINAL_PROMPT", "0");
    return git;
}

CkProc *ck_git_command(const char *dir, ...)
{
    va_list arguments;
    va_start(arguments, dir);
    CkProc *git = new_git(dir, arguments);
    va_end(arguments);
    return git;
}

char *ck_git_ask(const char *dir, ...)
{
    va_list arguments;
    va_start(arguments, dir);
    g_autoptr(CkProc) git = new_git(dir, arguments);
    va_end(arguments);
    char *output = ck_proc_capture(git, NULL);
    return output ? g_strchomp(output) : NULL;
}

/* The captured text has one more NUL after the last entry's. */
GPtrArray *ck_git_list(CkProc *git, GError **error)
{
    g_autofree char *output = ck_proc_capture(git, error);
    GPtrArray *entries = output ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (const char *entry = output; entry && *entry; entry += strlen(entry) + 1)
        g_ptr_array_add(entries, g_strdup(entry));
    return entries;
}

char *ck_git_commit_of(const char *path)
{
    g_autofree char *real = ck_path_resolve(path, NULL);
    g_autofree char *dir = ck_is_dir(real) ? g_strdup(real) : g_path_get_dirname(real);
    g_autofree char *tracked = ck_git_ask(dir, "--literal-pathspecs", "ls-files", "--", real, NULL);
    return tracked && *tracked ? ck_git_ask(dir, "rev-parse", "--verify", "--quiet", "HEAD", NULL)
                               : NULL;
}

/* The file's text after `prefix`; NULL when it is missing or starts otherwise. */
static char *read_after(const char *dir, const char *name, const char *prefix)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autofree char *text = ck_file_read_text(path, 65536, NULL);
    return text && g_str_has_prefix(text, prefix) ? g_strchomp(g_strdup(text + strlen(prefix)))
                                                  : NULL;
}

static char *ask_git_for_branch(const char *top)
{
    g_autofree char *branch = ck_git_ask(top, "branch", "--show-current", NULL);
    return branch && *branch ? g_steal_pointer(&branch) : NULL;
}

static char *read_branch(const CkGit *git)
{
    g_autofree char *branch = read_after(git->git_dir, "HEAD", "ref: refs/heads/");
    /* A repository that keeps its references in reftables has this in HEAD. */
    if (g_strcmp0(branch, ".invalid") == 0) {
        g_free(branch);
        branch = ask_git_for_branch(git->top);
    }
    if (!branch)
        branch = read_after(git->git_dir, "rebase-merge/head-name", "refs/heads/");
    if (!branch)
        branch = read_after(git->git_dir, "rebase-apply/head-name", "refs/heads/");
    if (branch)
        return g_steal_pointer(&branch);
    branch = read_after(git->git_dir, "BISECT_START", "");
    const bool is_commit = branch && strspn(branch, "0123456789abcdef") >= 40;
    return is_commit ? NULL : g_steal_pointer(&branch);
}

CkGit *ck_git_open(const char *dir)
{
    CkGit *git = g_new0(CkGit, 1);
    git->top = ck_path_find_upward(dir, ".git");
    if (!git->top)
        return git;
    g_autofree char *linked = read_after(git->top, ".git", "gitdir: ");
    git->git_dir = ck_path_resolve(linked ? linked : ".git", git->top);
    g_autofree char *common = read_after(git->git_dir, "commondir", "");
    git->common_dir = common ? ck_path_resolve(common, git->git_dir) : g_strdup(git->git_dir);
    git->branch = read_branch(git);
    return git;
}

void ck_git_free(CkGit *git)
{
    g_free(git->top);
    g_free(git->git_dir);
    g_free(git->common_dir);
    g_free(git->branch);
    g_free(git);
}
