#include "cli/json/container.h"

#include "container/inventory.h"

static void add_container(CkJson *object, const CkContainer *container, const char *name)
{
    static const char *const makers[] = {
        [CK_MADE_BY_CK] = "ck", [CK_MADE_BY_SCRIPTS] = "scripts", [CK_MADE_BY_OTHERS] = "others"};
    ck_json_add_string(object, "name", name);
    ck_json_add_string(object, "state", ck_container_state_name(container));
    if (!container)
        return;
    ck_json_add_string(object, "image", container->image);
    ck_json_add_string(object, "checkout", container->checkout);
    ck_json_add_string(object, "branch", container->branch);
    ck_json_add_string(object, "made_by", makers[container->maker]);
    ck_json_add_string(object, "created", container->created);
    ck_json_add_string(object, "stale", ck_inventory_staleness(container));
}

void ck_json_print_container(const CkContainer *container)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    add_container(json, container, container->name);
    ck_json_print(json);
}

void ck_json_print_status(const CkContainer *container, const char *name, const GPtrArray *all)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    if (name)
        add_container(ck_json_add_object(json, "container"), container, name);
    CkJson *list = all ? ck_json_add_array(json, "containers") : NULL;
    for (guint i = 0; all && i < all->len; i++) {
        const CkContainer *listed = all->pdata[i];
        add_container(ck_json_add_object(list, NULL), listed, listed->name);
    }
    ck_json_print(json);
}

void ck_json_print_removed(const GPtrArray *names)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_strings(json, "removed", names);
    ck_json_print(json);
}

void ck_json_print_log(const char *path, const char *text)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_string(json, "path", path);
    ck_json_add_string(json, "text", text);
    ck_json_print(json);
}

void ck_json_print_cache(const GPtrArray *entries)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *cache = ck_json_add_object(json, "cache");
    for (guint i = 0; i < entries->len; i++) {
        g_auto(GStrv) pair = g_strsplit(entries->pdata[i], "=", 2);
        ck_json_add_string(cache, pair[0], pair[1]);
    }
    ck_json_print(json);
}
