#include "container/mounts.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "container/bind.h"
#include "container/layout.h"

#include <unistd.h>

enum {
    GIT_MOST_LENDER_DEPTH = 5
};

typedef struct {
    CkProc *run;
    GPtrArray *taken; /* the places mounted so far */
    guint users;      /* how many of them, at the start, the user asked for */
} Sharing;

/* Whether the user took this very place, or ck shows it already. */
static bool is_shared(const Sharing *sharing, const char *path)
{
    for (guint i = 0; i < sharing->taken->len; i++) {
        const char *below = ck_path_below(path, sharing->taken->pdata[i]);
        if (below && (!*below || i >= sharing->users))
            return true;
    }
    return false;
}

static void share_at(const Sharing *sharing, const char *source, const char *path, bool read_only)
{
    if (is_shared(sharing, path))
        return;
    g_ptr_array_add(sharing->taken, g_strdup(path));
    ck_engine_add_bind(sharing->run, source, path, read_only);
}

static void share(const Sharing *sharing, const char *path, bool read_only)
{
    share_at(sharing, path, path, read_only);
}

/* A line of objects/info/alternates, which git quotes when it holds odd characters. */
static char *read_lender(const char *line)
{
    if (*line != '"' || !g_str_has_suffix(line + 1, "\""))
        return g_strdup(line);
    g_autofree char *quoted = g_strndup(line + 1, strlen(line) - 2);
    return g_strcompress(quoted);
}

/* A clone made with --reference or --shared borrows objects from another, which may borrow too. */
static void share_lenders(const Sharing *sharing, const CkGit *git, const char *objects, int depth)
{
    g_autofree char *list = g_build_filename(objects, "info", "alternates", NULL);
    g_autofree char *text = ck_file_read_text(list, CK_MIB, NULL);
    g_auto(GStrv) lines = ck_split_list(text ? text : "", "\n");
    for (size_t i = 0; lines[i] && depth <= GIT_MOST_LENDER_DEPTH; i++) {
        g_autofree char *written = read_lender(lines[i]);
        g_autofree char *lender = ck_path_resolve(written, objects);
        if (*lines[i] == '#' || !ck_is_dir(lender) || ck_strings_contain(sharing->taken, lender))
            continue;
        /* A list outside the checkout cannot have come with it. */
        if (ck_path_below(objects, git->top) && !ck_path_below(lender, git->top) &&
            !ck_trust_lender(git, lender))
            continue;
        share(sharing, lender, true);
        /* Git takes the path as written, through links that the container lacks. */
        g_autofree char *named = g_canonicalize_filename(written, objects);
        share_at(sharing, lender, named, true);
        if (!g_str_equal(lender, objects))
            share_lenders(sharing, git, lender, depth + 1);
    }
}

static void share_git(const Sharing *sharing, const CkGit *git)
{
    /* A home under version control is no monorepo, and stays private. */
    g_autofree char *home = ck_path_resolve(g_get_home_dir(), NULL);
    if (!git->top || ck_path_below(home, git->top) || !ck_is_dir(git->git_dir))
        return;
    share(sharing, git->top, false);
    if (!ck_trust_git_dirs(git)) {
        ck_warn("git will not work in the container: %s is not this checkout's own\n"
                "If the checkout was moved: git worktree repair && ck start --recreate",
                git->common_dir);
        return;
    }
    share(sharing, git->common_dir, false);
    g_autofree char *objects = g_build_filename(git->common_dir, "objects", NULL);
    share_lenders(sharing, git, objects, 0);
}

/* Even below another mount, since it may differ in being read-only. Adds its place to `taken`,
 * and passes over one that is there. */
static bool add_own_mount(CkProc *run, GPtrArray *taken, const char *value, GError **error)
{
    g_auto(CkBind) bind = {0};
    if (ck_bind_is_engine_form(value)) {
        ck_proc_add(run, "--mount", value, NULL);
        return true;
    }
    if (!ck_bind_parse(value, &bind, error))
        return false;
    g_autofree char *target = ck_bind_target(value);
    if (!ck_strings_contain(taken, target)) {
        ck_engine_add_bind(run, bind.source, target, bind.read_only);
        g_ptr_array_add(taken, g_steal_pointer(&target));
    }
    return true;
}

/* Where the host has a /workspace of its own, the engine would make folders in the checkout to
 * mount it on. */
static bool is_workspace_free(const GPtrArray *taken)
{
    for (guint i = 0; i < taken->len; i++) {
        const char *below = ck_path_below(taken->pdata[i], CK_WORKSPACE);
        if (below && (!*below || access(taken->pdata[i], F_OK) == 0))
            return false;
    }
    return true;
}

static void make_mount_point(const char *root, bool at_workspace, const char *value)
{
    g_auto(CkBind) bind = {0};
    if (ck_bind_is_engine_form(value) || !ck_bind_parse(value, &bind, NULL))
        return;
    g_autofree char *target = ck_bind_target(value);
    const char *below = ck_path_below(target, root);
    if (!below && at_workspace)
        below = ck_path_below(target, CK_WORKSPACE);
    g_autofree char *point = below ? ck_path_resolve(below, root) : NULL;
    if (!point || !ck_path_below(point, root) || access(point, F_OK) == 0)
        return;
    g_autofree char *parent = g_path_get_dirname(point);
    if (ck_is_dir(bind.source))
        ck_dir_make(point, NULL);
    else if (ck_dir_make(parent, NULL))
        ck_file_write(point, "", 0, NULL);
}

void ck_mounts_make_points(const GPtrArray *options, const char *root, bool at_workspace)
{
    g_autoptr(GPtrArray) own = ck_options_values(options, "mount");
    for (guint i = own->len; i-- > 0;)
        make_mount_point(root, at_workspace, own->pdata[i]);
}

bool ck_mounts_add(const CkSpec *spec, CkProc *run, GError **error)
{
    /* The last for a place wins: a flag over a setting, and either over ck's own. */
    g_autoptr(GPtrArray) taken = ck_strings_new();
    g_autoptr(GPtrArray) own = ck_options_values(spec->options, "mount");
    for (guint i = own->len; i-- > 0;)
        if (!add_own_mount(run, taken, own->pdata[i], error))
            return false;

    Sharing sharing = {run, taken, taken->len};
    share_git(&sharing, spec->git);
    share(&sharing, spec->root, false);
    if (spec->build_dir && !is_shared(&sharing, spec->build_dir) &&
        ck_trust_build_dir(spec->root, spec->build_dir, &spec->build_dir_choice)) {
        if (!ck_dir_make(spec->build_dir, error))
            return false;
        share(&sharing, spec->build_dir, false);
    }

    const bool at_workspace = is_workspace_free(taken);
    if (at_workspace)
        ck_engine_add_bind(run, spec->root, CK_WORKSPACE, false);
    ck_mounts_make_points(spec->options, spec->root, at_workspace);
    return true;
}
