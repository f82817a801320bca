#include "bench/shared_files.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "builder/built_files.h"
#include "graph/changes.h"
#include "host/file_watch.h"

#include <unistd.h>

/* In the ref's build folder: the whole file system once more, made of links. */
#define MIRROR_DIR CK_TREE_STATE_DIR "/mirror"

struct CkSharedFiles {
    const CkRefTree *ref;
    char *mirror;
    GPtrArray *candidates; /* the user's paths, as are the next three */
    GPtrArray *suspects;   /* NULL before the first run */
    GPtrArray *separated;
    GPtrArray *deleted; /* separated on trial, until a run shows which of them it opens */
    CkFileWatch *watch;
};

bool ck_files_differ(const char *first, const char *second)
{
    g_autoptr(GMappedFile) one = g_mapped_file_new(first, FALSE, NULL);
    g_autoptr(GMappedFile) other = g_mapped_file_new(second, FALSE, NULL);
    if (!one || !other)
        return false;
    g_autoptr(GBytes) ones = g_mapped_file_get_bytes(one);
    g_autoptr(GBytes) others = g_mapped_file_get_bytes(other);
    return g_bytes_get_size(ones) != g_bytes_get_size(others) ||
           (g_bytes_get_size(ones) > 0 && !g_bytes_equal(ones, others));
}

/* A file that the ref lacks is an input for both sides. A folder is a submodule. */
static void add_changed(CkSharedFiles *shared, const char *path)
{
    g_autofree char *theirs = ck_path_map_apply(shared->ref->from_user, path);
    if (ck_is_file(theirs))
        g_ptr_array_add(g_file_test(path, G_FILE_TEST_EXISTS) ? shared->candidates
                                                              : shared->deleted,
                        ck_path_resolve(path, NULL));
    if (!ck_is_dir(theirs) || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return;
    g_autoptr(GPtrArray) names = ck_dir_list(path, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL);
        add_changed(shared, inner);
    }
}

CkSharedFiles *ck_shared_files_new(const CkTree *tree, const CkRefTree *ref, GError **error)
{
    g_autoptr(CkChanges) changes = ck_changes_find(tree->root, tree->dir, ref->commit, error);
    if (!changes)
        return NULL;
    CkSharedFiles *shared = g_new(CkSharedFiles, 1);
    *shared =
        (CkSharedFiles){ref, g_build_filename(ref->tree->dir, MIRROR_DIR, NULL), ck_strings_new(),
                        .separated = ck_strings_new(), .deleted = ck_strings_new()};
    for (guint i = 0; i < changes->paths->len; i++)
        add_changed(shared, changes->paths->pdata[i]);
    for (guint i = 0; ref->generated && i < ref->generated->len; i++)
        g_ptr_array_add(shared->candidates,
                        g_build_filename(tree->dir, ref->generated->pdata[i], NULL));
    g_autoptr(GHashTable) built = ck_built_files_list(tree);
    g_ptr_array_extend_and_steal(shared->candidates, ck_strings_of_keys(built));
    return shared;
}

void ck_shared_files_free(CkSharedFiles *shared)
{
    ck_remove_temporary(shared->mirror);
    g_free(shared->mirror);
    g_ptr_array_unref(shared->candidates);
    g_clear_pointer(&shared->suspects, g_ptr_array_unref);
    g_ptr_array_unref(shared->separated);
    g_ptr_array_unref(shared->deleted);
    g_clear_pointer(&shared->watch, ck_file_watch_free);
    g_free(shared);
}

void ck_shared_files_forget(CkSharedFiles *shared)
{
    g_clear_pointer(&shared->suspects, g_ptr_array_unref);
}

void ck_shared_files_watch(CkSharedFiles *shared)
{
    g_autoptr(GPtrArray) paths = ck_strings_new();
    const GPtrArray *ours = shared->suspects ? shared->suspects : shared->candidates;
    for (guint i = 0; i < ours->len; i++)
        g_ptr_array_add(paths, g_strdup(ours->pdata[i]));
    for (guint i = 0; i < shared->deleted->len; i++)
        g_ptr_array_add(paths,
                        ck_path_map_apply(shared->ref->from_user, shared->deleted->pdata[i]));
    shared->watch = ck_file_watch_new(paths);
}

static bool differs_at_ref(const CkSharedFiles *shared, const char *path)
{
    g_autofree char *theirs = ck_path_map_apply(shared->ref->from_user, path);
    return !ck_is_file(theirs) || ck_files_differ(path, theirs);
}

/* Leaves separated only those deleted files that were opened. */
static void end_trial(CkSharedFiles *shared, GHashTable *opened)
{
    g_ptr_array_set_size(shared->separated, 0);
    for (guint i = 0; i < shared->deleted->len; i++) {
        g_autofree char *theirs =
            ck_path_map_apply(shared->ref->from_user, shared->deleted->pdata[i]);
        if (g_hash_table_remove(opened, theirs))
            g_ptr_array_add(shared->separated, g_strdup(shared->deleted->pdata[i]));
    }
    g_ptr_array_set_size(shared->deleted, 0);
}

void ck_shared_files_look(CkSharedFiles *shared)
{
    g_autoptr(CkFileWatch) watch = g_steal_pointer(&shared->watch);
    g_autoptr(GHashTable) opened = ck_file_watch_read(watch);
    if (shared->deleted->len > 0)
        end_trial(shared, opened);
    g_autoptr(GPtrArray) earlier = shared->suspects;
    shared->suspects = ck_strings_of_keys(opened);
    for (guint i = shared->suspects->len; !earlier && i-- > 0;)
        if (!differs_at_ref(shared, shared->suspects->pdata[i]))
            g_ptr_array_remove_index(shared->suspects, i);
}

static bool holds_separated(const CkSharedFiles *shared, const char *dir)
{
    for (guint i = 0; i < shared->separated->len; i++)
        if (ck_path_below(shared->separated->pdata[i], dir))
            return true;
    return false;
}

static void add_next_name(GPtrArray *names, const char *path, const char *dir)
{
    const char *below = ck_path_below(path, dir);
    g_autofree char *name = below ? g_strndup(below, strcspn(below, "/")) : NULL;
    if (name && *name)
        ck_strings_add_once(names, name);
}

/* With those that `dir` does not list: they were deleted, or it is closed, as /home often is. */
static GPtrArray *list_names(const CkSharedFiles *shared, const char *here, const char *dir)
{
    GPtrArray *names = ck_dir_list(dir, NULL);
    names = names ? names : ck_strings_new();
    add_next_name(names, here, dir);
    for (guint i = 0; i < shared->separated->len; i++)
        add_next_name(names, shared->separated->pdata[i], dir);
    return names;
}

/* The folders that lead to `here` are real ones, so that ".." stays in the mirror. */
static bool mirror(const CkSharedFiles *shared, const char *here, const char *path,
                   const char *copy, GError **error)
{
    const bool is_separated = ck_strings_contain(shared->separated, path);
    if (is_separated || !(ck_path_below(here, path) || holds_separated(shared, path))) {
        g_autofree char *target =
            is_separated ? ck_path_map_apply(shared->ref->from_user, path) : g_strdup(path);
        return symlink(target, copy) == 0 || ck_fail_errno(error, "cannot create %s", copy);
    }
    g_autoptr(GPtrArray) names = list_names(shared, here, path);
    if (!ck_dir_make(copy, error))
        return false;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL);
        g_autofree char *inner_copy = g_build_filename(copy, names->pdata[i], NULL);
        if (!mirror(shared, here, inner, inner_copy, error))
            return false;
    }
    return true;
}

static bool move_to_mirror(const CkSharedFiles *shared, CkProc *command, GError **error)
{
    g_autofree char *here = ck_path_resolve(".", NULL);
    if (!ck_remove_tree(shared->mirror, error) || !mirror(shared, here, "/", shared->mirror, error))
        return false;
    g_autofree char *dir = g_build_filename(shared->mirror, here, NULL);
    ck_proc_set_dir(command, dir);
    return true;
}

bool ck_shared_files_restore(CkSharedFiles *shared, CkProc *command, GError **error)
{
    /* In its own build folder, the ref has no relative path to the user's files. */
    if (command->dir)
        g_ptr_array_set_size(shared->deleted, 0);
    for (guint i = 0; i < shared->deleted->len; i++)
        g_ptr_array_add(shared->separated, g_strdup(shared->deleted->pdata[i]));
    return shared->deleted->len == 0 || move_to_mirror(shared, command, error);
}

bool ck_shared_files_separate(CkSharedFiles *shared, CkProc *command, bool *moved, GError **error)
{
    const guint before = shared->separated->len;
    for (guint i = 0; shared->suspects && i < shared->suspects->len; i++) {
        const char *path = shared->suspects->pdata[i];
        g_autofree char *theirs = ck_path_map_apply(shared->ref->from_user, path);
        if (ck_is_file(theirs))
            ck_strings_add_once(shared->separated, path);
    }
    const bool is_in_mirror = command->dir && ck_path_below(command->dir, shared->mirror);
    if (is_in_mirror && shared->separated->len == 0) {
        ck_proc_set_dir(command, NULL);
        *moved = true;
    }
    if (shared->separated->len == before)
        return true;
    *moved = true;
    return move_to_mirror(shared, command, error);
}

const char *ck_shared_files_first(const CkSharedFiles *shared)
{
    return shared->suspects && shared->suspects->len > 0 ? shared->suspects->pdata[0] : NULL;
}
