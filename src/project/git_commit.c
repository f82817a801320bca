#include "project/git_commit.h"

#include "base/path.h"
#include "base/signals.h"

#define FORK_SUFFIX "..."

bool ck_git_is_shallow(const CkGit *git)
{
    return ck_dir_has(git->common_dir, "shallow");
}

static char *parse_revision(const CkGit *git, const char *name, GError **error)
{
    g_autofree char *peeled = g_strconcat(name, "^{commit}", NULL);
    g_autoptr(CkProc) parse = ck_git_command(git->top, "rev-parse", "--verify", peeled, NULL);
    char *commit = ck_proc_capture(parse, error);
    return commit ? g_strchomp(commit) : NULL;
}

static void hint_at_fetch(const CkGit *git, const char *name, GError **error)
{
    g_autofree char *remote = g_strconcat("origin/", name, NULL);
    g_autofree char *on_remote = parse_revision(git, remote, NULL);
    if (on_remote)
        ck_error_hint(error, "Did you mean %s?", remote);
    else if (ck_git_is_shallow(git))
        ck_error_hint(error,
                      "This clone is shallow. To fetch every branch and its history:\n"
                      "  git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'");
}

static char *find_revision(const CkGit *git, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    char *commit = parse_revision(git, name, &cause);
    if (commit || !ck_signals_check(error))
        return commit;
    ck_error_set(error, CK_ERROR_NOT_FOUND, "cannot find the commit '%s': %s", name,
                 cause->message);
    hint_at_fetch(git, name, error);
    return NULL;
}

static char *find_fork(const CkGit *git, const char *name, GError **error)
{
    g_autofree char *other = find_revision(git, name, error);
    char *base = other ? ck_git_ask(git->top, "merge-base", "HEAD", other, NULL) : NULL;
    if (base || !other || !ck_signals_check(error))
        return base;
    ck_error_set(error, CK_ERROR_NOT_FOUND, "HEAD has no commit in common with %s", name);
    if (ck_git_is_shallow(git))
        ck_error_hint(error, "This clone is shallow. To fetch the rest: git fetch --unshallow");
    return NULL;
}

char *ck_git_find_commit(const CkGit *git, const char *ref, GError **error)
{
    if (*ref == '-') {
        ck_error_set(error, CK_ERROR_USAGE, "'%s' is not a commit", ref);
        return NULL;
    }
    if (!g_str_has_suffix(ref, FORK_SUFFIX))
        return find_revision(git, ref, error);
    g_autofree char *name = g_strndup(ref, strlen(ref) - strlen(FORK_SUFFIX));
    return find_fork(git, name, error);
}
