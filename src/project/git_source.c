#include "project/git_source.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "project/git.h"

#include <unistd.h>

enum {
    LS_REMOTE_FOUND_NOTHING = 2
};

/* Takes `git`. */
static bool run(CkProc *git, GError **error)
{
    g_autoptr(CkProc) owned = git;
    return ck_proc_run_quietly(git, error);
}

static bool fail_on_ref(const CkGitSource *source, GError **error)
{
    return ck_fail(error, CK_ERROR_NOT_FOUND, "%s has no branch, tag or commit '%s'",
                   source->origin, source->ref);
}

static bool resolve(CkGitSource *source, const char *dir, const char *revision, GError **error)
{
    g_autofree char *peeled = g_strconcat(revision, "^{commit}", NULL);
    g_free(source->commit);
    source->commit = ck_git_ask(dir, "rev-parse", "--verify", "--quiet", peeled, NULL);
    return source->commit || fail_on_ref(source, error);
}

bool ck_git_source_is_plain_folder(const char *location, const char *ref)
{
    return !ref && ck_is_dir(location) &&
           !(ck_dir_has(location, "HEAD") && ck_dir_has(location, "objects"));
}

static bool take_folder(CkGitSource *source, const char *dir, GError **error)
{
    source->origin = ck_path_resolve(dir, NULL);
    source->url = ck_git_ask(source->origin, "rev-parse", "--absolute-git-dir", NULL);
    if (!source->url)
        return ck_fail(error, CK_ERROR_USAGE, "--ref needs a git repository, and %s is in none",
                       source->origin);
    source->prefix = ck_git_ask(source->origin, "rev-parse", "--show-prefix", NULL);
    source->upstream = ck_git_ask(source->origin, "config", "remote.origin.url", NULL)
                           ?: ck_git_ask(source->origin, "rev-parse", "--show-toplevel", NULL);
    if (strpbrk(source->ref, "~^"))
        return resolve(source, source->origin, source->ref, error);
    /* A clone has most branches only as its origin's, where `git checkout` finds them too. */
    g_autofree char *remote = g_strconcat("refs/remotes/origin/", source->ref, NULL);
    return resolve(source, source->origin, source->ref, NULL) ||
           resolve(source, source->origin, remote, error);
}

static bool take_url(CkGitSource *source, const char *url, GError **error)
{
    if (!strchr(url, ':'))
        return ck_fail(error, CK_ERROR_NOT_FOUND, "the source %s is neither a folder nor a git URL",
                       url);
    g_autoptr(GRegex) credentials = g_regex_new("^(https?://)[^/]*@", G_REGEX_RAW, 0, NULL);
    source->origin = g_regex_replace(credentials, url, -1, 0, "\\1", 0, NULL);
    source->url = g_strdup(url);
    source->prefix = g_strdup("");
    return true;
}

CkGitSource *ck_git_source_new(const char *location, const char *ref, GError **error)
{
    if (*location == '-' || (ref && *ref == '-')) {
        ck_error_set(error, CK_ERROR_USAGE, "a source or ref cannot start with a dash");
        return NULL;
    }
    g_autoptr(CkGitSource) source = g_new0(CkGitSource, 1);
    const bool from_at = ref && (g_str_has_prefix(ref, "@~") || g_str_has_prefix(ref, "@^"));
    source->ref = from_at ? g_strconcat("HEAD", ref + 1, NULL) : g_strdup(ref ?: "HEAD");
    if (!(ck_is_dir(location) ? take_folder : take_url)(source, location, error))
        return NULL;
    return g_steal_pointer(&source);
}

void ck_git_source_free(CkGitSource *source)
{
    g_free(source->origin);
    g_free(source->commit);
    g_free(source->prefix);
    g_free(source->url);
    g_free(source->upstream);
    g_free(source->ref);
    g_free(source);
}

/* Takes `git`. A monorepo takes minutes, so a terminal shows git's progress. */
static bool download(const CkGitSource *source, CkProc *git, GError **error)
{
    g_autoptr(CkProc) owned = git;
    if ((ck_is_terminal(STDERR_FILENO) ? ck_proc_run : ck_proc_run_quietly)(git, error))
        return true;
    g_prefix_error(error, "cannot fetch %s: ", source->origin);
    return false;
}

static bool lacks_ref(const CkGitSource *source, const char *dir)
{
    g_autoptr(CkProc) list =
        ck_git_command(dir, "ls-remote", "--exit-code", "--", source->url, source->ref, NULL);
    return !ck_proc_run_quietly(list, NULL) && list->status == LS_REMOTE_FOUND_NOTHING;
}

/* Each of these returns the revision that names the commit in `dir`. */
static char *fetch_history(const CkGitSource *source, const char *ref, const char *dir,
                           GError **error)
{
    CkProc *git = ck_git_command(dir, "fetch", "--tags", "--update-head-ok", "--", source->url,
                                 "+refs/heads/*:refs/heads/*", NULL);
    /* The HEAD of `dir` is not the source's. */
    const bool from_head = ck_regex_matches("^HEAD[~^]", ref);
    if (from_head)
        ck_proc_add(git, "+HEAD:refs/source/HEAD", NULL);
    return download(source, git, error) ? g_strconcat(from_head ? "refs/source/" : "", ref, NULL)
                                        : NULL;
}

/* One commit is a small part of a monorepo, but a server gives it only for a name or, if it
 * chooses to, for a whole id. A mistyped name must not cost the whole history. */
static char *fetch(const CkGitSource *source, const char *dir, GError **error)
{
    const char *ref = source->commit ?: source->ref;
    if (ck_regex_matches("[~^]|^[[:xdigit:]]{4,39}$", ref))
        return fetch_history(source, ref, dir, error);
    g_autoptr(GError) failure = NULL;
    if (download(source, ck_git_command(dir, "fetch", "--depth=1", "--", source->url, ref, NULL),
                 &failure))
        return g_strdup("FETCH_HEAD");
    if (ck_regex_matches("(^|-g)[[:xdigit:]]{4,}$", ref))
        return fetch_history(source, ref, dir, error);
    if (lacks_ref(source, dir))
        fail_on_ref(source, error);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

bool ck_git_source_check_out(CkGitSource *source, const char *dir, GError **error)
{
    if (!ck_dry_run())
        ck_note("Fetching %s", source->origin);
    if (!run(ck_git_command(".", "init", "--quiet", dir, NULL), error))
        return false;
    g_autofree char *revision = fetch(source, dir, error);
    if (!revision || (!ck_dry_run() && !resolve(source, dir, revision, error)))
        return false;
    return run(ck_git_command(dir, "checkout", "--quiet", "--force", "--detach",
                              source->commit ?: revision, NULL),
               error);
}

/* A submodule's URL may be relative to the origin's. */
bool ck_git_source_add_submodules(const CkGitSource *source, const char *dir, GError **error)
{
    const char *url = source->upstream ?: source->url;
    return run(ck_git_command(dir, "remote", "add", "--", "origin", url, NULL), error) &&
           run(ck_git_command(dir, "submodule", "update", "--quiet", "--init", "--recursive", NULL),
               error);
}
