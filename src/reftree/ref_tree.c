#include "reftree/ref_tree.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "project/git_commit.h"
#include "reftree/checkout.h"
#include "reftree/configure.h"
#include "tree/check.h"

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
    g_autofree char *hash = ck_ref_options_hash(user_tree, &options);
    if (g_strcmp0(hash, slot->options) != 0 || !ck_tree_is_configured(ref->tree)) {
        ck_note("%s %s in %s", ck_dry_run() ? "Would configure" : "Configuring", ref->label,
                slot->dir);
        if (ck_dry_run())
            return true;
        if (!ck_ref_configure(ref->tree, user_tree, &options, slot, error))
            return false;
    }
    ref->tree->preset = g_steal_pointer(&options.preset);
    ref->assumed = g_steal_pointer(&options.assumed);
    ref->generated = slot->generated ? g_ptr_array_ref(slot->generated) : ck_strings_new();
    return ck_ref_slot_save(slot, error) && ck_tree_lock(ref->tree, error);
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

CkRefTree *ck_ref_tree_open(const CkTree *user_tree, const char *name, GError **error)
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
    if (make(ref, user_tree, git, name, error))
        return g_steal_pointer(&ref);
    g_prefix_error(error, "cannot set up %s: ", ref->label);
    return NULL;
}

void ck_ref_tree_free(CkRefTree *ref)
{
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

bool ck_ref_tree_build(CkRefTree *ref, const CkNinjaRequest *request, CkNinjaResult *result,
                       GError **error)
{
    if (ck_ninja_build(ref->tree, request, result, error))
        return true;
    if (error && *error && *(*error)->message)
        g_prefix_error(error, "at %s: ", ref->label);
    return false;
}
