#include "container/stop.h"

#include "base/message.h"
#include "container/inventory.h"
#include "container/removal.h"

GPtrArray *ck_stop_choose_all(const CkEngine *engine, GError **error)
{
    GPtrArray *containers = ck_inventory_list(engine, NULL, error);
    if (containers && containers->len == 0)
        ck_note("You have no containers");
    return containers;
}

GPtrArray *ck_stop_choose_stale(const CkEngine *engine, bool even_busy, GError **error)
{
    g_autoptr(GPtrArray) containers = ck_inventory_list(engine, NULL, error);
    if (!containers)
        return NULL;
    for (guint i = containers->len; i-- > 0;)
        if (!ck_inventory_staleness(containers->pdata[i]))
            g_ptr_array_remove_index(containers, i);
    if (containers->len == 0)
        ck_note("You have no stale containers");
    /* A build goes on when its branch is deleted or its checkout moved. */
    for (guint i = containers->len; !even_busy && i-- > 0;) {
        const CkContainer *container = containers->pdata[i];
        g_autoptr(GError) busy = NULL;
        if (ck_removal_check_idle(engine, container, &busy))
            continue;
        ck_warn("%s stays, since %s\nTo remove it all the same: ck stop --force %s",
                container->name, busy->message, container->name);
        g_ptr_array_remove_index(containers, i);
    }
    return g_steal_pointer(&containers);
}

GPtrArray *ck_stop_choose_named(CkSpec *spec, CkFd *lock, const GPtrArray *names, GError **error)
{
    g_autoptr(GPtrArray) containers =
        g_ptr_array_new_with_free_func((GDestroyNotify)ck_container_free);
    for (guint i = 0; i < MAX(names->len, 1); i++) {
        if (i < names->len)
            spec->name = names->pdata[i];
        g_autoptr(CkContainer) container = NULL;
        g_autofree char *name = NULL;
        if (!ck_removal_lock_and_look_up(spec, lock, &container, &name, error))
            return NULL;
        if (container && !ck_removal_check_allowed(container, error))
            return NULL;
        /* A name that is left over from work in another checkout is not meant for this one. */
        if (container && spec->name_from_settings &&
            !ck_spec_check_checkout(spec, container, error))
            return NULL;
        if (container)
            g_ptr_array_add(containers, g_steal_pointer(&container));
        else
            ck_note("Container %s does not exist", name);
        if (!spec->name)
            ck_inventory_note_siblings(spec, name);
    }
    return g_steal_pointer(&containers);
}
