#include "container/trust.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"

enum {
    LINK_SEARCH_DEPTH = 4,
    MOST_ROOT_COMMITS = 32,
};

typedef enum {
    TRACKED,
    UNTRACKED,
    NO_GIT, /* an unpacked archive, or a repository that git refuses to read */
} Tracking;

static Tracking tracking_of(const char *path)
{
    g_autofree char *dir = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *listed = ck_git_ask(dir, "-c", "core.fsmonitor=false", "--literal-pathspecs",
                                         "ls-files", "--", name, NULL);
    if (!listed)
        return NO_GIT;
    return *listed ? TRACKED : UNTRACKED;
}

/* Adds the links below `folder` that lead out of `root`, to `dir` or a folder above it. */
static void find_links(const char *root, const char *folder, const char *dir, int depth,
                       GPtrArray *links)
{
    g_autoptr(GPtrArray) names = ck_dir_list(folder, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            g_autofree char *target = ck_path_resolve(path, NULL);
            if (ck_path_below(dir, target) && !ck_path_below(target, root))
                g_ptr_array_add(links, g_steal_pointer(&path));
        } else if (depth > 1 && !g_str_equal(names->pdata[i], ".git") && ck_is_dir(path)) {
            find_links(root, path, dir, depth - 1, links);
        }
    }
}

static bool holds_only_a_build(const char *dir)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    return names && (names->len == 0 || ck_strings_contain(names, "CMakeCache.txt"));
}

/* Without git nothing tells the user's files from an archive's, so those get what can do no harm.
 */
static bool is_users(const char *path, const char *leads_to)
{
    const Tracking tracking = tracking_of(path);
    return tracking == UNTRACKED || (tracking == NO_GIT && holds_only_a_build(leads_to));
}

static bool refuse_build_dir(const char *dir, const char *culprit)
{
    ck_warn("the build directory %s is not mounted: %s, not you, put it outside the checkout\n"
            "To use it all the same, name it in CK_BUILD_DIR.",
            dir, culprit);
    return false;
}

bool ck_trust_build_dir(const char *root, const char *dir, const CkDirChoice *choice)
{
    g_autofree char *typed = choice->typed ? g_canonicalize_filename(choice->typed, NULL) : NULL;
    if (g_strcmp0(typed, dir) == 0)
        return true;

    g_autoptr(GPtrArray) links = ck_strings_new();
    find_links(root, root, dir, LINK_SEARCH_DEPTH, links);
    for (guint i = 0; i < links->len; i++) {
        g_autofree char *target = ck_path_resolve(links->pdata[i], NULL);
        if (!is_users(links->pdata[i], holds_only_a_build(dir) ? dir : target))
            return refuse_build_dir(dir, links->pdata[i]);
    }
    if (choice->by_user)
        return true;
    /* The project's own code can make untracked files, once it has run. */
    g_autofree char *home = ck_path_resolve(g_get_home_dir(), NULL);
    const bool too_wide = ck_path_below(home, dir) || ck_path_below(root, dir);
    g_autofree char *file = choice->file ? g_build_filename(root, choice->file, NULL) : NULL;
    if (!too_wide && (links->len > 0 || (file && is_users(file, dir))))
        return true;
    return refuse_build_dir(dir, file ? file : "the project");
}

bool ck_trust_mount(const char *root, const char *value)
{
    /* Only the source counts, but what follows it is no link. */
    g_autofree char *source = g_strndup(value, strcspn(value, ":"));
    g_autofree char *path = g_canonicalize_filename(source, NULL);
    for (char *slash; root && (slash = strrchr(path, '/')); *slash = '\0') {
        if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        g_autofree char *parent = g_path_get_dirname(path);
        g_autofree char *real_parent = ck_path_resolve(parent, NULL);
        if (ck_path_below(real_parent, root) && tracking_of(path) != UNTRACKED) {
            ck_warn("%s is not mounted: the link %s came with the checkout", value, path);
            return false;
        }
    }
    return true;
}

static char *git_setting(const char *git_dir, const char *key)
{
    g_autofree char *own = g_build_filename(git_dir, "config.worktree", NULL);
    g_autofree char *common = g_build_filename(git_dir, "config", NULL);
    char *value = ck_is_file(own) ? ck_git_ask("/", "config", "--file", own, key, NULL) : NULL;
    return value ? value : ck_git_ask("/", "config", "--file", common, key, NULL);
}

static bool leads_to(const char *path, const char *base, const char *wanted)
{
    g_autofree char *real = ck_path_resolve(path, base);
    return g_str_equal(real, wanted);
}

/* Git records the way back to a linked work tree and to a submodule. */
static bool points_back(const CkGit *git)
{
    g_autofree char *file = g_build_filename(git->git_dir, "gitdir", NULL);
    g_autofree char *link = ck_file_read_text(file, CK_MIB, NULL);
    if (link) {
        g_autofree char *tree = g_path_get_dirname(g_strchomp(link));
        return leads_to(tree, git->git_dir, git->top);
    }
    g_autofree char *tree = git_setting(git->git_dir, "core.worktree");
    if (tree)
        return leads_to(tree, git->git_dir, git->top);
    /* It does not for --separate-git-dir, whose folder is neither bare nor a work tree's .git. */
    g_autofree char *bare = git_setting(git->git_dir, "core.bare");
    return ck_dir_has(git->git_dir, "objects") && !g_str_has_suffix(git->git_dir, "/.git") &&
           g_strcmp0(bare, "true") != 0;
}

bool ck_trust_git_dirs(const CkGit *git)
{
    if (ck_path_below(git->git_dir, git->top))
        return ck_path_below(git->common_dir, git->top) != NULL;
    return ck_dir_has(git->git_dir, "HEAD") && ck_path_below(git->git_dir, git->common_dir) &&
           points_back(git);
}

bool ck_trust_lender(const CkGit *git, const char *lender)
{
    g_autofree char *listing = ck_git_ask(git->top, "rev-list", "--max-parents=0", "--all", NULL);
    g_auto(GStrv) roots = ck_split_list(listing ? listing : "", "\n");
    for (size_t i = 0; roots[i] && i < MOST_ROOT_COMMITS; i++) {
        g_autoptr(CkProc) has = ck_git_command(git->top, "cat-file", "-e", roots[i], NULL);
        ck_proc_setenv(has, "GIT_OBJECT_DIRECTORY", lender);
        g_autofree char *answer = ck_proc_capture(has, NULL);
        if (answer)
            return true;
    }
    g_autofree char *quoted = ck_shell_quote(lender);
    ck_warn("%s is not mounted: the checkout borrows objects from it, but shares no history\n"
            "If git needs it in the container: ck start --recreate --mount %s:ro",
            lender, quoted);
    return false;
}
