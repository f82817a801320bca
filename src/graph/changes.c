#include "graph/changes.h"

#include "base/path.h"
#include "base/proc.h"
#include "base/signals.h"
#include "base/text.h"
#include "graph/file_kinds.h"
#include "project/git_commit.h"

void ck_changes_free(CkChanges *changes)
{
    g_free(changes->top);
    g_free(changes->since);
    g_free(changes->ref);
    g_free(changes->commit);
    g_ptr_array_unref(changes->paths);
    g_ptr_array_unref(changes->ignored);
    g_free(changes->unknown);
    g_free(changes);
}

static char *find_base(CkChanges *changes, const CkGit *git, const char *ref, GError **error)
{
    char *base = ck_git_find_commit(git, ref, error);
    if (!base)
        return NULL;
    const int length = (int)(strlen(ref) - strlen(CK_GIT_FORK_SUFFIX));
    changes->ref = g_strdup(ref);
    changes->since = g_str_has_suffix(ref, CK_GIT_FORK_SUFFIX)
                         ? g_strdup_printf("the merge base with %.*s", length, ref)
                         : g_strdup(ref);
    return base;
}

static char *find_default_base(CkChanges *changes, const CkGit *git)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *ref = ck_git_default_base(git, &cause);
    char *base = ref ? find_base(changes, git, ref, &cause) : NULL;
    if (!base)
        changes->unknown =
            g_strconcat("there is no commit to compare with: ", cause->message, NULL);
    return base;
}

/* `verdicts` remembers folders: the empty string for yes, NULL for no. */
static bool is_in_build_tree(const char *path, const char *top, const char *root,
                             GHashTable *verdicts)
{
    g_autofree char *dir = g_path_get_dirname(path);
    gpointer verdict = NULL;
    if (g_hash_table_lookup_extended(verdicts, dir, NULL, &verdict))
        return verdict != NULL;
    if (strlen(dir) <= strlen(top) || ck_path_below(root, dir))
        return false;
    const bool inside = ck_dir_is_build_tree(dir) || is_in_build_tree(dir, top, root, verdicts);
    g_hash_table_insert(verdicts, g_steal_pointer(&dir), inside ? (gpointer) "" : NULL);
    return inside;
}

static bool add_paths(CkChanges *changes, CkProc *git, const char *root, bool untracked,
                      GError **error)
{
    g_autoptr(GPtrArray) names = ck_git_list(git, error);
    g_autoptr(GHashTable) verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_canonicalize_filename(name, changes->top);
        if (!untracked || !is_in_build_tree(path, changes->top, root, verdicts))
            g_ptr_array_add(changes->paths, g_steal_pointer(&path));
    }
    return names != NULL;
}

static bool compare(CkChanges *changes, const char *base, const char *root, const char *build_dir,
                    GError **error)
{
    g_autoptr(CkProc) diff =
        ck_git_command(changes->top, "diff", "--name-only", "-z", "--no-renames", "--no-ext-diff",
                       "--ignore-submodules=none", base, "--", NULL);
    g_autoptr(CkProc) others = ck_git_command(changes->top, "ls-files", "-z", "--others",
                                              "--exclude-standard", "--", ".", NULL);
    const char *tree = ck_path_below(build_dir, changes->top);
    if (tree && !ck_path_below(root, build_dir))
        ck_proc_addf(others, ":(exclude,literal)%s", tree);
    return add_paths(changes, diff, root, false, error) &&
           add_paths(changes, others, root, true, error);
}

CkChanges *ck_changes_find(const char *root, const char *build_dir, const char *ref, GError **error)
{
    g_autoptr(CkGit) git = ck_git_open(root);
    g_autoptr(CkChanges) changes = g_new0(CkChanges, 1);
    changes->top = g_strdup(git->top);
    changes->paths = ck_strings_new();
    changes->ignored = ck_strings_new();
    if (!git->top && ref) {
        ck_error_set(error, CK_ERROR_NOT_FOUND, "cannot find the commit '%s': %s is not in git",
                     ref, root);
        return NULL;
    }
    if (!git->top) {
        changes->unknown = g_strdup("the project is not in git");
        return g_steal_pointer(&changes);
    }
    const char *base = changes->commit =
        ref ? find_base(changes, git, ref, error) : find_default_base(changes, git);
    if (!base && ref && !ck_signals_caught())
        ck_error_hint(error, "If that names a test or a target, put it before --changed.");
    const bool found =
        base ? compare(changes, base, root, build_dir, error) : !ref && ck_signals_check(error);
    return found ? g_steal_pointer(&changes) : NULL;
}
