#include "reftree/ref_tree.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "graph/reach.h"
#include "project/git_commit.h"
#include "reftree/checkout.h"
#include "reftree/configure.h"
#include "reftree/defaults.h"
#include "tree/check.h"
#include "tree/origin.h"

bool ck_ref_is_commit(const CkTree *user_tree, const char *ref)
{
    g_autoptr(CkGit) git = user_tree->root ? ck_git_open(user_tree->root) : NULL;
    g_autofree char *commit = git && git->top ? ck_git_find_commit(git, ref, NULL) : NULL;
    return commit != NULL;
}

static char *label_of(const char *ref, const char *commit)
{
    return g_str_has_prefix(commit, ref) ? g_strdup_printf("%.8s", commit)
                                         : g_strdup_printf("%s (%.8s)", ref, commit);
}

static void map_paths(CkRefTree *ref, const CkTree *user_tree, const char *top, const char *source)
{
    const char *home = ck_tree_value(user_tree, "CMAKE_HOME_DIRECTORY");
    ref->from_user = ck_path_map_new();
    ck_path_map_add(ref->from_user, home, ref->tree->root);
    ck_path_map_add(ref->from_user, top, source);
    ck_path_map_add(ref->from_user, ck_tree_cmake_dir(user_tree), ref->tree->dir);
    ck_path_map_add(ref->from_user, user_tree->dir, ref->tree->dir);
    ref->to_user = ck_path_map_new();
    ck_path_map_add(ref->to_user, ref->tree->root, home ? home : user_tree->root);
    ck_path_map_add(ref->to_user, source, top);
    ck_path_map_add(ref->to_user, ref->tree->dir, ck_tree_cmake_dir(user_tree));
}

static bool check_out(const CkRefTree *ref, const CkGit *git, const char *source, CkRefSlot *slot,
                      GError **error)
{
    g_clear_pointer(&slot->commit, g_free);
    g_clear_pointer(&slot->options, g_free);
    if (!ck_ref_slot_save(slot, error) || !ck_ref_checkout(git, ref->commit, source, error))
        return false;
    slot->commit = g_strdup(ref->commit);
    return true;
}

static bool configure(CkRefTree *ref, const CkTree *user_tree, CkRefSlot *slot, GError **error)
{
    if (!ck_dir_has(ref->tree->root, "CMakeLists.txt"))
        return ck_fail(error, CK_ERROR_NOT_FOUND, "it has no CMakeLists.txt for %s",
                       user_tree->root);
    g_auto(CkRefOptions) options = {0};
    if (!ck_ref_options_read(user_tree, ref->from_user, &options, error))
        return false;
    g_autoptr(GPtrArray) withheld = ck_strings_new();
    if (ref->changes && !ck_defaults_withhold(ref, user_tree, &options, withheld, error))
        return false;
    g_autofree char *hash = ck_ref_options_hash(user_tree, &options);
    if (g_strcmp0(hash, slot->options) != 0 || !ck_tree_is_configured(ref->tree) ||
        ck_tree_is_from_other_image(ref->tree)) {
        ck_note("%s %s in %s", ck_dry_run() ? "Would configure" : "Configuring", ref->label,
                slot->dir);
        if (ck_dry_run())
            return true;
        if (!ck_ref_configure(ref->tree, user_tree, &options, slot, error)) {
            if (!ck_signals_caught())
                ck_defaults_hint(user_tree, withheld, error);
            return false;
        }
    }
    ref->tree->preset = g_steal_pointer(&options.preset);
    ref->assumed = g_steal_pointer(&options.assumed);
    ref->generated = slot->generated ? g_ptr_array_ref(slot->generated) : ck_strings_new();
    return ck_ref_slot_save(slot, error) &&
           ck_defaults_check(ref, user_tree, &options, withheld, error) &&
           ck_tree_lock(ref->tree, error);
}

static bool make(CkRefTree *ref, const CkTree *user_tree, const CkGit *git, const char *name,
                 GError **error)
{
    if (!ck_ref_store_lock(user_tree, &ref->lock, error))
        return false;
    g_autoptr(CkRefSlot) slot = ck_ref_store_choose(user_tree, name, ref->commit);
    g_autofree char *source = g_build_filename(slot->dir, "source", NULL);
    g_autofree char *root =
        g_build_filename(source, ck_path_below(user_tree->root, git->top), NULL);
    g_autofree char *dir = g_build_filename(slot->dir, "build", NULL);
    ref->tree = ck_tree_new(root, dir);
    ref->tree->is_at_ref = true;
    map_paths(ref, user_tree, git->top, source);
    if (g_strcmp0(slot->commit, ref->commit) == 0 && ck_ref_checkout_is_whole(git->top, source))
        return configure(ref, user_tree, slot, error);
    if (!ck_dry_run())
        return check_out(ref, git, source, slot, error) && configure(ref, user_tree, slot, error);
    ck_note("Would check out and configure %s in %s", ref->label, slot->dir);
    return true;
}

static CkRefTree *open_tree(const CkTree *user_tree, const char *name, bool builds, GError **error)
{
    g_autoptr(CkGit) git = user_tree->root ? ck_git_open(user_tree->root) : NULL;
    if (!git || !git->top) {
        ck_error_set(error, CK_ERROR_NOT_FOUND, "cannot find the commit '%s': %s is not in git",
                     name, user_tree->root ? user_tree->root : user_tree->dir);
        return NULL;
    }
    g_autoptr(CkRefTree) ref = g_new(CkRefTree, 1);
    *ref = (CkRefTree){.commit = ck_git_find_commit(git, name, error), .lock = -1};
    if (!ref->commit || (!ck_dry_run() && !ck_tree_check_configured(user_tree, error)))
        return NULL;
    const char *home = ck_tree_value(user_tree, "CMAKE_HOME_DIRECTORY");
    if (home && !ck_same_file(home, user_tree->root)) {
        ck_error_set(error, CK_ERROR_FAILED, "%s was configured for the source in %s, not %s",
                     user_tree->dir, home, user_tree->root);
        return NULL;
    }
    ref->label = label_of(name, ref->commit);
    if (builds &&
        !(ref->changes = ck_changes_find(user_tree->root, user_tree->dir, ref->commit, error)))
        return NULL;
    if (make(ref, user_tree, git, name, error))
        return g_steal_pointer(&ref);
    g_prefix_error(error, "cannot set up %s: ", ref->label);
    return NULL;
}

CkRefTree *ck_ref_tree_open(const CkTree *user_tree, const char *name, GError **error)
{
    return open_tree(user_tree, name, true, error);
}

CkRefTree *ck_ref_tree_open_to_read(const CkTree *user_tree, const char *name, GError **error)
{
    return open_tree(user_tree, name, false, error);
}

void ck_ref_tree_free(CkRefTree *ref)
{
    g_clear_pointer(&ref->changes, ck_changes_free);
    g_clear_pointer(&ref->tree, ck_tree_free);
    g_clear_pointer(&ref->from_user, ck_path_map_free);
    g_clear_pointer(&ref->to_user, ck_path_map_free);
    g_clear_pointer(&ref->generated, g_ptr_array_unref);
    g_clear_pointer(&ref->assumed, g_ptr_array_unref);
    ck_fd_close(&ref->lock);
    g_free(ref->commit);
    g_free(ref->label);
    g_free(ref);
}

/* A shared toolchain file, a link or a variable such as CPATH can lead back to the user's files. */
static bool check_keeps_to_itself(const CkRefTree *ref, const GPtrArray *arguments, GError **error)
{
    g_autoptr(GPtrArray) edited = g_ptr_array_new();
    for (guint i = 0; i < ref->changes->paths->len; i++) {
        char *path = ref->changes->paths->pdata[i];
        g_autofree char *own = ck_path_map_apply(ref->from_user, path);
        if (ck_is_file(path) && ck_is_file(own))
            g_ptr_array_add(edited, path);
    }
    if (edited->len == 0 || ck_dry_run())
        return true;
    const CkChanges changes = {.top = ref->changes->top, .paths = edited};
    g_autoptr(CkReach) reach = ck_reach_new(ref->tree, &changes, false, error);
    if (!reach)
        return false;
    g_autoptr(GPtrArray) targets = ck_ninja_targets_among(arguments);
    const char *reason = ck_reach_reason(reach, "build.ninja");
    for (guint i = 0; !reason && i < targets->len; i++)
        reason = ck_reach_reason(reach, targets->pdata[i]);
    return !reason || ck_fail(error, CK_ERROR_FAILED,
                              "%s, and this build uses it in place of the commit's own\n"
                              "Look for a path into your checkout, in a toolchain file that is in "
                              "no commit, a link or the environment.",
                              reason);
}

bool ck_ref_tree_build(CkRefTree *ref, const CkNinjaRequest *request, CkNinjaResult *result,
                       GError **error)
{
    if (ck_ninja_build(ref->tree, request, result, error) &&
        check_keeps_to_itself(ref, request->arguments, error))
        return true;
    if (error && *error && *(*error)->message)
        g_prefix_error(error, "at %s: ", ref->label);
    return false;
}
