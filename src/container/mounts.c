#include "container/mounts.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "container/bind.h"
#include "container/layout.h"

#include <unistd.h>

typedef struct {
    CkProc *run;
    GPtrArray *taken; /* the places mounted so far */
    guint users;      /* how many of them, at the start, the user asked for */
} Sharing;

/* Mounts `path` at its own place, unless the user took that, or ck shows it already. */
static void share(const Sharing *sharing, const char *path, bool read_only)
{
    for (guint i = 0; i < sharing->taken->len; i++) {
        const char *below = ck_path_below(path, sharing->taken->pdata[i]);
        if (below && (!*below || i >= sharing->users))
            return;
    }
    g_ptr_array_add(sharing->taken, g_strdup(path));
    ck_engine_add_bind(sharing->run, path, path, read_only);
}

/* A clone made with --reference or --shared borrows objects from another. */
static void share_borrowed_objects(const Sharing *sharing, const char *common_dir)
{
    g_autofree char *objects = g_build_filename(common_dir, "objects", NULL);
    g_autofree char *list = g_build_filename(objects, "info", "alternates", NULL);
    g_autofree char *text = ck_file_read_text(list, CK_MIB, NULL);
    g_auto(GStrv) lines = ck_split_list(text ? text : "", "\n");
    for (size_t i = 0; lines[i]; i++) {
        g_autofree char *lender = ck_path_resolve(lines[i], objects);
        if (ck_is_dir(lender))
            share(sharing, lender, true);
    }
}

static void share_git(const Sharing *sharing, const CkGit *git)
{
    /* A home under version control is no monorepo, and stays private. */
    g_autofree char *home = ck_path_resolve(g_get_home_dir(), NULL);
    if (!git->top || ck_path_below(home, git->top) || !ck_is_dir(git->git_dir))
        return;
    share(sharing, git->top, false);
    share(sharing, git->common_dir, false);
    share(sharing, git->git_dir, false);
    share_borrowed_objects(sharing, git->common_dir);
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

/* Left to the engine, a place to mount on in the checkout would be root's. */
static void make_mount_point(const char *root, bool at_workspace, const char *value)
{
    g_auto(CkBind) bind = {0};
    if (ck_bind_is_engine_form(value) || !ck_bind_parse(value, &bind, NULL))
        return;
    g_autofree char *target = ck_bind_target(value);
    const char *below = ck_path_below(target, root);
    if (!below && at_workspace)
        below = ck_path_below(target, CK_WORKSPACE);
    g_autofree char *point = below ? g_build_filename(root, below, NULL) : NULL;
    if (!point || access(point, F_OK) == 0)
        return;
    g_autofree char *parent = g_path_get_dirname(point);
    if (ck_is_dir(bind.source))
        ck_dir_make(point, NULL);
    else if (ck_dir_make(parent, NULL))
        ck_file_write(point, "", 0, NULL);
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
    if (spec->build_dir && !ck_path_below(spec->build_dir, spec->root)) {
        if (!ck_dir_make(spec->build_dir, error))
            return false;
        share(&sharing, spec->build_dir, false);
    }

    const bool at_workspace = is_workspace_free(taken);
    if (at_workspace)
        ck_engine_add_bind(run, spec->root, CK_WORKSPACE, false);
    for (guint i = own->len; i-- > 0;)
        make_mount_point(spec->root, at_workspace, own->pdata[i]);
    return true;
}
