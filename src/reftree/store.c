#include "reftree/store.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "container/home.h"
#include "format/json.h"

#define STORE "ck/refs"
#define OWNER_FILE "tree.json"
#define SLOT_FILE "slot.json"
#define LOCK_FILE "lock"
#define WAITING_NOTE "Waiting for another ck to finish with this project's trees at other commits."
enum {
    FORMAT = 1,
    NAME_DIGITS = 12,
};

static char *group_in(const char *cache, const CkTree *tree)
{
    g_autofree char *name = ck_text_hash((const char *[]){tree->root, tree->dir}, 2, NAME_DIGITS);
    g_autofree char *dir = g_build_filename(cache, STORE, name, NULL);
    return ck_path_resolve(dir, NULL);
}

static char *group_of(const CkTree *tree)
{
    return group_in(g_get_user_cache_dir(), tree);
}

static CkJson *load_in(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return ck_json_load_stored(path, FORMAT, NULL);
}

static bool save_in(const CkJson *json, const char *dir, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return ck_dir_make(dir, error) && ck_json_save(json, path, error);
}

static char *slot_dir(const char *group, int number)
{
    return g_strdup_printf("%s/%d", group, number);
}

static bool remove_in(const char *dir, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return ck_remove_tree(path, error);
}

/* Records go first and the lock last, so that what a kill leaves is never taken for whole. */
static bool remove_group(const char *group, GError **error)
{
    for (int i = 1; !ck_dry_run() && i <= CK_REF_TREES_PER_TREE; i++) {
        g_autofree char *slot = slot_dir(group, i);
        if (!remove_in(slot, SLOT_FILE, error) || !ck_remove_tree(slot, error))
            return false;
    }
    return ck_remove_tree(group, error);
}

static void remove_if_idle(const char *group)
{
    g_autofree char *path = g_build_filename(group, LOCK_FILE, NULL);
    g_auto(CkFd) lock = -1;
    if (ck_lock_try(path, "in use", &lock, NULL))
        remove_group(group, NULL);
}

static int by_latest_use(gconstpointer a, gconstpointer b)
{
    const int64_t first = ck_json_int(*(CkJson *const *)a, "used", 0);
    const int64_t second = ck_json_int(*(CkJson *const *)b, "used", 0);
    return (first < second) - (first > second);
}

static void drop_old_groups(const char *store)
{
    g_autoptr(GPtrArray) names = ck_dir_list(store, NULL);
    g_autoptr(GPtrArray) owners = g_ptr_array_new_with_free_func((GDestroyNotify)ck_json_free);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *group = g_build_filename(store, names->pdata[i], NULL);
        g_autoptr(CkJson) owner = load_in(group, OWNER_FILE);
        const char *build_dir = ck_json_string(owner, "build_dir");
        if (!build_dir)
            continue;
        /* A container sees no other work tree's folders, though they share its home. */
        if (!ck_getenv(CK_INSIDE_VARIABLE) && !ck_is_dir(build_dir)) {
            remove_if_idle(group);
            continue;
        }
        ck_json_add_string(owner, "group", group);
        g_ptr_array_add(owners, g_steal_pointer(&owner));
    }
    g_ptr_array_sort(owners, by_latest_use);
    for (guint i = CK_REF_MOST_TREES; i < owners->len; i++)
        remove_if_idle(ck_json_string(owners->pdata[i], "group"));
}

/* The one we waited for may have removed the folder. */
static bool lock_group(const char *group, CkFd *lock, GError **error)
{
    g_autofree char *path = g_build_filename(group, LOCK_FILE, NULL);
    while (ck_dir_make(group, error)) {
        g_autoptr(GError) cause = NULL;
        if (ck_lock_take(path, WAITING_NOTE, lock, &cause))
            return true;
        if (ck_is_dir(group) || !g_error_matches(cause, CK_ERROR, CK_ERROR_NOT_FOUND)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            break;
        }
    }
    return false;
}

bool ck_ref_store_lock(const CkTree *tree, CkFd *lock, GError **error)
{
    if (ck_dry_run())
        return true;
    g_autofree char *group = group_of(tree);
    g_autofree char *store = g_path_get_dirname(group);
    g_autofree char *ignore = g_build_filename(store, ".gitignore", NULL);
    g_autoptr(CkJson) owner = ck_json_new_stored(FORMAT);
    ck_json_add_string(owner, "build_dir", tree->dir);
    ck_json_add_int(owner, "used", g_get_real_time());
    if (!lock_group(group, lock, error) || !save_in(owner, group, OWNER_FILE, error)) {
        ck_error_hint(error, "XDG_CACHE_HOME names another place for trees at other commits.");
        return false;
    }
    drop_old_groups(store);
    return ck_is_file(ignore) || ck_file_write(ignore, "*\n", -1, error);
}

static CkRefSlot *load_slot(const char *group, int number)
{
    CkRefSlot *slot = g_new0(CkRefSlot, 1);
    slot->dir = slot_dir(group, number);
    g_autoptr(CkJson) json = load_in(slot->dir, SLOT_FILE);
    slot->ref = g_strdup(ck_json_string(json, "ref"));
    slot->commit = g_strdup(ck_json_string(json, "commit"));
    slot->options = g_strdup(ck_json_string(json, "options"));
    slot->generated = ck_json_get(json, "generated") ? ck_json_strings(json, "generated") : NULL;
    slot->used = ck_json_int(json, "used", 0);
    return slot;
}

static int64_t fitness(const CkRefSlot *slot, const char *ref, const char *commit)
{
    if (g_strcmp0(slot->commit, commit) == 0)
        return 2;
    return g_strcmp0(slot->ref, ref) == 0 ? 1 : -slot->used;
}

CkRefSlot *ck_ref_store_choose(const CkTree *tree, const char *ref, const char *commit)
{
    g_autofree char *group = group_of(tree);
    CkRefSlot *best = load_slot(group, 1);
    for (int i = 2; i <= CK_REF_TREES_PER_TREE; i++) {
        CkRefSlot *slot = load_slot(group, i);
        const bool is_better = fitness(slot, ref, commit) > fitness(best, ref, commit);
        ck_ref_slot_free(is_better ? best : slot);
        best = is_better ? slot : best;
    }
    g_free(best->ref);
    best->ref = g_strdup(ref);
    return best;
}

bool ck_ref_slot_save(CkRefSlot *slot, GError **error)
{
    slot->used = g_get_real_time();
    g_autoptr(CkJson) json = ck_json_new_stored(FORMAT);
    ck_json_add_string(json, "ref", slot->ref);
    ck_json_add_string(json, "commit", slot->commit);
    ck_json_add_string(json, "options", slot->options);
    ck_json_add_int(json, "used", slot->used);
    if (slot->generated)
        ck_json_add_strings(json, "generated", slot->generated);
    return save_in(json, slot->dir, SLOT_FILE, error);
}

void ck_ref_slot_free(CkRefSlot *slot)
{
    g_free(slot->dir);
    g_free(slot->ref);
    g_free(slot->commit);
    g_free(slot->options);
    g_clear_pointer(&slot->generated, g_ptr_array_unref);
    g_free(slot);
}

static bool remove_from(const char *cache, const CkTree *tree, GError **error)
{
    g_autofree char *group = group_in(cache, tree);
    if (!ck_is_dir(group))
        return true;
    g_auto(CkFd) lock = -1;
    if (!lock_group(group, &lock, error) || !remove_group(group, error))
        return false;
    if (!ck_dry_run())
        ck_note("Removed the trees at other commits in %s", group);
    return true;
}

bool ck_ref_store_remove(const CkTree *tree, GError **error)
{
    if (!remove_from(g_get_user_cache_dir(), tree, error))
        return false;
    if (!tree->root || ck_getenv(CK_INSIDE_VARIABLE))
        return true;
    g_autofree char *home = ck_home_dir(tree->root);
    g_autofree char *cache = g_build_filename(home, ".cache", NULL);
    return remove_from(cache, tree, error);
}
