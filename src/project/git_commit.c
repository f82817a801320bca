#include "project/git_commit.h"

#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"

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

GPtrArray *ck_git_list_refs(const char *dir)
{
    GPtrArray *refs = ck_strings_new();
    g_autofree char *list = ck_git_ask(dir, "for-each-ref", "--format=%(refname:lstrip=2)",
                                       "refs/heads", "refs/tags", "refs/remotes", NULL);
    if (!list)
        return refs;
    g_ptr_array_add(refs, g_strdup("HEAD"));
    g_auto(GStrv) names = ck_split_list(list, "\n");
    for (size_t i = 0; names[i]; i++)
        g_ptr_array_add(refs, g_strdup(names[i]));
    return refs;
}

static void hint_at_cure(const CkGit *git, const char *name, GError **error)
{
    g_autofree char *remote = g_strconcat("origin/", name, NULL);
    g_autofree char *on_remote = parse_revision(git, remote, NULL);
    if (on_remote) {
        ck_error_hint(error, "Did you mean %s?", remote);
        return;
    }
    g_autoptr(GPtrArray) refs = ck_git_list_refs(git->top);
    ck_error_suggest(error, name, refs);
    if (ck_git_is_shallow(git))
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
    hint_at_cure(git, name, error);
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
    if (!g_str_has_suffix(ref, CK_GIT_FORK_SUFFIX))
        return find_revision(git, ref, error);
    g_autofree char *name = g_strndup(ref, strlen(ref) - strlen(CK_GIT_FORK_SUFFIX));
    return find_fork(git, name, error);
}

/* Those of the remote-tracking branches that match, as "origin/main". */
static GStrv list_remote_branches(const CkGit *git, const char *remote, const char *name)
{
    g_autofree char *pattern = g_build_filename("refs/remotes", remote, name, NULL);
    g_autofree char *list = ck_git_ask(
        git->top, "for-each-ref",
        "--format=%(if)%(symref)%(then)%(symref:lstrip=2)%(else)%(refname:lstrip=2)%(end)", pattern,
        NULL);
    return ck_split_list(list ? list : "", "\n");
}

/* Only `git clone` records it. Of several usual names, the one that HEAD left first is safe. */
static char *find_default_branch(const CkGit *git, const char *remote)
{
    static const char *const usual[] = {"develop", "main", "master"};
    g_auto(GStrv) recorded = list_remote_branches(git, remote, "HEAD");
    if (recorded[0])
        return g_strdup(recorded[0]);
    g_autofree char *earliest = NULL;
    guint64 most_commits = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        g_autofree char *range = g_strdup_printf("refs/remotes/%s/%s..HEAD", remote, usual[i]);
        g_autofree char *count = ck_git_ask(git->top, "rev-list", "--count", range, "--", NULL);
        if (!count || (earliest && g_ascii_strtoull(count, NULL, 10) <= most_commits))
            continue;
        most_commits = g_ascii_strtoull(count, NULL, 10);
        g_free(earliest);
        earliest = g_strconcat(remote, "/", usual[i], NULL);
    }
    return g_steal_pointer(&earliest);
}

static char *find_remote(const CkGit *git)
{
    g_autofree char *key = g_strdup_printf("branch.%s.remote", git->branch ? git->branch : "");
    g_autofree char *own = ck_git_ask(git->top, "config", key, NULL);
    g_autofree char *list = ck_git_ask(git->top, "remote", NULL);
    g_auto(GStrv) remotes = ck_split_list(list ? list : "", "\n");
    if (own && g_strv_contains((const char *const *)remotes, own))
        return g_steal_pointer(&own);
    return g_strdup(g_strv_contains((const char *const *)remotes, "origin") ? "origin"
                                                                            : remotes[0]);
}

/* Not the branch's own copy, which holds whatever was pushed. */
static char *find_other_upstream(const CkGit *git)
{
    g_autofree char *upstream =
        ck_git_ask(git->top, "rev-parse", "--abbrev-ref", "@{upstream}", NULL);
    g_autofree char *own_copy = g_strconcat("/", git->branch, NULL);
    return upstream && !g_str_has_suffix(upstream, own_copy) ? g_steal_pointer(&upstream) : NULL;
}

char *ck_git_default_base(const CkGit *git, GError **error)
{
    g_autofree char *remote = find_remote(git);
    g_autofree char *branch = remote ? find_default_branch(git, remote) : NULL;
    if (!branch && g_strcmp0(remote, "origin") != 0)
        branch = find_default_branch(git, "origin");
    if (!branch)
        branch = find_other_upstream(git);
    if (branch)
        return g_strconcat(branch, CK_GIT_FORK_SUFFIX, NULL);
    g_auto(GStrv) fetched = list_remote_branches(git, "", NULL);
    if (!fetched[0] && !ck_git_is_shallow(git))
        return g_strdup("HEAD");
    g_autofree char *quoted = ck_shell_quote(remote ? remote : "origin");
    ck_error_set(error, CK_ERROR_NOT_FOUND,
                 "this clone lacks the remote's default branch\nName a commit, or fetch it:\n"
                 "  git fetch %s%s '+refs/heads/*:refs/remotes/%s/*' && git remote set-head %s -a",
                 ck_git_is_shallow(git) ? "--unshallow " : "", quoted, quoted, quoted);
    return NULL;
}
