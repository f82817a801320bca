#include "container/inventory.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "container/branches.h"
#include "container/naming.h"
#include "host/mount_points.h"

#include <errno.h>
#include <unistd.h>

static bool may_be_ours(const char *command)
{
    return command && (strstr(command, "supervise") || strstr(command, "-f /dev/null"));
}

/* Of the containers with these `names` or ids; for NULL, of all that may be ours. */
static GPtrArray *list_ids(const CkEngine *engine, const GPtrArray *names, GError **error)
{
    g_autoptr(CkProc) ps = ck_engine_command(engine, CK_ENGINE_QUERY, "ps", "--all", "--no-trunc",
                                             "--format", "{{.ID}} {{.Names}} {{.Command}}", NULL);
    g_autofree char *listing = ck_engine_ask(engine, ps, error);
    if (!listing)
        return NULL;
    g_auto(GStrv) lines = ck_split_list(listing, "\n");
    GPtrArray *ids = ck_strings_new();
    for (size_t i = 0; lines[i]; i++) {
        g_auto(GStrv) fields = g_strsplit(lines[i], " ", 3);
        if (!fields[1])
            continue;
        if (names ? ck_strings_contain(names, fields[1]) || ck_strings_contain(names, fields[0])
                  : may_be_ours(fields[2]))
            g_ptr_array_add(ids, g_strdup(fields[0]));
    }
    return ids;
}

static bool have_same_ids(const GPtrArray *a, const GPtrArray *b)
{
    for (guint i = 0; i < a->len; i++)
        if (!ck_strings_contain(b, a->pdata[i]))
            return false;
    return a->len == b->len;
}

static GPtrArray *read_containers(const char *answer, GError **error)
{
    g_autoptr(CkJson) items = ck_json_parse(answer, "the engine's answer", error);
    if (!items)
        return NULL;
    GPtrArray *containers = g_ptr_array_new_with_free_func((GDestroyNotify)ck_container_free);
    for (size_t i = 0; i < ck_json_length(items); i++)
        g_ptr_array_add(containers, ck_container_from_json(ck_json_at(items, i)));
    return containers;
}

/* A container can vanish between the listing and the inspection; then both are done again. */
static GPtrArray *gather(const CkEngine *engine, const GPtrArray *names, GError **error)
{
    g_autoptr(GPtrArray) ids = list_ids(engine, names, error);
    for (int repeats = 0; ids;) {
        if (ids->len == 0)
            return read_containers("[]", error);
        g_autoptr(CkProc) inspect =
            ck_engine_command(engine, CK_ENGINE_QUERY, "container", "inspect", NULL);
        ck_proc_add_all(inspect, ids);
        g_autoptr(GError) failure = NULL;
        g_autofree char *answer = ck_engine_ask(engine, inspect, &failure);
        if (answer)
            return read_containers(answer, error);
        if (inspect->timed_out || repeats == 3) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        g_autoptr(GPtrArray) before = g_steal_pointer(&ids);
        ids = list_ids(engine, names, error);
        repeats += ids && have_same_ids(before, ids);
    }
    return NULL;
}

/* Removes it from `containers`. */
static CkContainer *take(GPtrArray *containers, const char *name)
{
    for (guint i = 0; name && i < containers->len; i++)
        if (g_str_equal(((const CkContainer *)containers->pdata[i])->name, name))
            return g_ptr_array_steal_index(containers, i);
    return NULL;
}

bool ck_inventory_find(const CkEngine *engine, const char *name, CkContainer **found,
                       GError **error)
{
    g_autoptr(GPtrArray) names = ck_strings_new();
    g_ptr_array_add(names, g_strdup(name));
    g_autoptr(GPtrArray) containers = gather(engine, names, error);
    *found = containers ? take(containers, name) : NULL;
    return containers != NULL;
}

bool ck_inventory_find_id(const CkEngine *engine, const char *id, CkContainer **found,
                          GError **error)
{
    g_autoptr(GPtrArray) ids = ck_strings_new();
    g_ptr_array_add(ids, g_strdup(id));
    g_autoptr(GPtrArray) containers = gather(engine, ids, error);
    *found = containers && containers->len ? g_ptr_array_steal_index(containers, 0) : NULL;
    return containers != NULL;
}

static bool serves_checkout(const CkContainer *container, const char *root)
{
    return container && g_strcmp0(container->checkout, root) == 0 &&
           (container->maker == CK_MADE_BY_SCRIPTS || ck_container_is_mine(container));
}

static bool serves_branch(const CkContainer *container, const CkSpec *spec)
{
    return serves_checkout(container, spec->root) &&
           (container->maker == CK_MADE_BY_SCRIPTS ||
            g_strcmp0(container->branch, spec->git->branch) == 0);
}

/* A branch keeps its container when it is renamed, unless a new branch takes the old name. */
static bool look_up_renamed(const CkSpec *spec, CkContainer **found, GError **error)
{
    const char *branch = spec->git->branch;
    g_autoptr(GPtrArray) former = branch ? ck_branches_former_names(spec->root, branch) : NULL;
    if (!former || former->len == 0)
        return true;
    g_autoptr(GPtrArray) branches = ck_branches_list(spec->root);
    g_autoptr(GPtrArray) all = gather(spec->engine, NULL, error);
    for (guint i = 0; all && branches && i < all->len && !*found; i++) {
        const CkContainer *other = all->pdata[i];
        if (!serves_checkout(other, spec->root) || other->named || !other->branch ||
            g_str_has_prefix(other->name, CK_ASIDE_PREFIX))
            continue;
        if (g_str_equal(other->branch, branch) || (ck_strings_contain(former, other->branch) &&
                                                   !ck_strings_contain(branches, other->branch)))
            *found = g_ptr_array_steal_index(all, i);
    }
    return all != NULL;
}

static char *look_up_default(const CkSpec *spec, CkContainer **found, GError **error)
{
    g_autofree char *plain_name = ck_naming_plain(ck_user_name(), spec->git);
    g_autofree char *hashed_name = ck_naming_hashed(ck_user_name(), spec->root, spec->git);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, plain_name);
    g_ptr_array_add(names, hashed_name);
    if (spec->preferred)
        g_ptr_array_add(names, (gpointer)spec->preferred);
    g_autoptr(GPtrArray) containers = gather(spec->engine, names, error);
    if (!containers)
        return NULL;

    g_autoptr(CkContainer) preferred = take(containers, spec->preferred);
    g_autoptr(CkContainer) hashed = take(containers, hashed_name);
    g_autoptr(CkContainer) plain = take(containers, plain_name);
    const bool plain_taken = plain || (preferred && g_str_equal(preferred->name, plain_name));
    if (serves_checkout(preferred, spec->root))
        *found = g_steal_pointer(&preferred);
    else if (hashed)
        *found = g_steal_pointer(&hashed);
    else if (serves_branch(plain, spec))
        *found = g_steal_pointer(&plain);
    else if (!look_up_renamed(spec, found, error))
        return NULL;
    return g_strdup(*found                                           ? (*found)->name
                    : plain_taken || !ck_naming_is_valid(plain_name) ? hashed_name
                                                                     : plain_name);
}

bool ck_inventory_look_up(CkSpec *spec, CkContainer **found, char **name, GError **error)
{
    *found = NULL;
    if (!ck_spec_engine(spec, error))
        return false;
    g_autofree char *result = NULL;
    if (!spec->name)
        result = look_up_default(spec, found, error);
    else if (ck_inventory_find(spec->engine, spec->name, found, error))
        result = g_strdup(spec->name);
    if (name)
        *name = g_strdup(result);
    return result != NULL;
}

CkContainer *ck_inventory_require(CkSpec *spec, GError **error)
{
    CkContainer *container = NULL;
    g_autofree char *name = NULL;
    if (ck_inventory_look_up(spec, &container, &name, error) && !container)
        ck_error_set(error, CK_ERROR_NOT_FOUND, "container %s does not exist", name);
    return container;
}

/* What follows "ck_USER_" in the name, or NULL. */
static const char *branch_part(const CkContainer *container)
{
    g_autofree char *prefix = g_strconcat("ck_", ck_user_name(), "_", NULL);
    return g_str_has_prefix(container->name, prefix) ? container->name + strlen(prefix) : NULL;
}

static bool names_a_branch(const GPtrArray *branches, const char *part)
{
    for (guint i = 0; i < branches->len; i++) {
        g_autofree char *in_name = ck_naming_branch_part(branches->pdata[i]);
        if (g_str_equal(in_name, part))
            return true;
    }
    return false;
}

/* The scripts leave no label, and ck_al_smith_main may be al's or al_smith's. It is al's only if
 * its checkout has a branch that reads smith_main. */
static bool is_my_script_container(const CkContainer *container)
{
    const char *part = branch_part(container);
    if (!part || !strchr(part, '_'))
        return part != NULL;
    g_autoptr(GPtrArray) branches = ck_branches_list(container->checkout);
    return branches && names_a_branch(branches, part);
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp((*(const CkContainer *const *)a)->name, (*(const CkContainer *const *)b)->name);
}

GPtrArray *ck_inventory_list(const CkEngine *engine, const char *root, GError **error)
{
    GPtrArray *containers = gather(engine, NULL, error);
    for (guint i = containers ? containers->len : 0; i-- > 0;) {
        const CkContainer *container = containers->pdata[i];
        const bool mine =
            container->maker == CK_MADE_BY_SCRIPTS
                ? serves_checkout(container, root) || is_my_script_container(container)
                : ck_container_is_mine(container);
        if (!mine)
            g_ptr_array_remove_index(containers, i);
    }
    if (containers)
        g_ptr_array_sort(containers, compare_names);
    return containers;
}

/* For a checkout that is missing. Without the label, an empty folder above it may be the place
 * where its disk belongs. */
static bool has_its_disk(const CkContainer *container)
{
    if (container->mount_point) {
        g_autofree char *now = ck_mount_point_of(container->checkout);
        return g_str_equal(now, container->mount_point);
    }
    g_autofree char *dir = g_strdup(container->checkout);
    for (char *slash; !ck_is_dir(dir) && (slash = strrchr(dir, '/'));)
        *slash = '\0';
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    return names && names->len > 0;
}

const char *ck_inventory_staleness(const CkContainer *container)
{
    if (!container->checkout)
        return NULL;
    if (access(container->checkout, F_OK) != 0 && errno == ENOENT)
        return has_its_disk(container) ? "checkout gone" : NULL;

    const char *part = container->maker == CK_MADE_BY_SCRIPTS ? branch_part(container) : NULL;
    /* If no branch reads like this, it may be another user's, and is never removed unasked. */
    if (part && strchr(part, '_'))
        return NULL;
    const bool follows_branch =
        part ? !g_str_equal(part, "detached") && !g_str_equal(part, "unknown")
             : container->branch && !container->named;
    if (!follows_branch)
        return NULL;
    g_autoptr(GPtrArray) branches = ck_branches_list(container->checkout);
    g_autoptr(GPtrArray) former = ck_branches_former_names(container->checkout, NULL);
    if (!branches || !former)
        return NULL;
    g_ptr_array_extend_and_steal(branches, g_steal_pointer(&former));
    const bool exists =
        part ? names_a_branch(branches, part) : ck_strings_contain(branches, container->branch);
    return exists ? NULL : "branch gone";
}

void ck_inventory_note_siblings(const CkSpec *spec, const char *name)
{
    g_autoptr(GPtrArray) containers =
        spec->root ? ck_inventory_list(spec->engine, spec->root, NULL) : NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; containers && i < containers->len; i++) {
        const CkContainer *container = containers->pdata[i];
        if (g_str_equal(container->checkout, spec->root) && !g_str_equal(container->name, name))
            g_ptr_array_add(names, container->name);
    }
    g_autofree char *list = ck_shell_join(names);
    if (names->len > 0)
        ck_note("This checkout has other containers; to remove them: ck stop %s", list);
}
