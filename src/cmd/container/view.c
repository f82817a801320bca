#include "cmd/container/view.h"

#include "base/message.h"
#include "base/text.h"

static const char *const staleness_words[] = {
    [CK_STALE_NO] = NULL,
    [CK_STALE_BRANCH_GONE] = "branch gone",
    [CK_STALE_CHECKOUT_GONE] = "checkout gone",
};

const char *ck_view_container_state(const CkContainer *container)
{
    if (!container)
        return "absent";
    return container->running                        ? "running"
           : g_str_equal(container->state, "paused") ? "paused"
                                                     : "stopped";
}

void ck_view_container_json(const CkContainer *container, const char *name, CkJson *object)
{
    static const char *const makers[] = {
        [CK_MADE_BY_CK] = "ck", [CK_MADE_BY_SCRIPTS] = "scripts", [CK_MADE_BY_OTHERS] = "others"};
    ck_json_add_string(object, "name", name);
    ck_json_add_string(object, "state", ck_view_container_state(container));
    if (!container)
        return;
    ck_json_add_string(object, "image", container->image);
    ck_json_add_string(object, "checkout", container->checkout);
    ck_json_add_string(object, "branch", container->branch);
    ck_json_add_string(object, "made_by", makers[container->maker]);
    ck_json_add_string(object, "created", container->created);
    ck_json_add_string(object, "stale", staleness_words[ck_inventory_staleness(container)]);
}

void ck_view_container_table(const GPtrArray *containers, CkReport *report)
{
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Name", CK_COLUMN_TEXT);
    ck_table_column(table, "State", CK_COLUMN_TEXT);
    ck_table_column(table, "Checkout", CK_COLUMN_NAME);
    ck_table_column(table, "Branch", CK_COLUMN_NAME);
    ck_table_column(table, "Image", CK_COLUMN_NAME);
    ck_table_column(table, "", CK_COLUMN_TEXT);
    bool any_stale = false;
    for (guint i = 0; i < containers->len; i++) {
        const CkContainer *container = containers->pdata[i];
        const char *stale = staleness_words[ck_inventory_staleness(container)];
        ck_table_text(table, container->name);
        ck_table_text(table, ck_view_container_state(container))->tone =
            container->running ? CK_TONE_GOOD : CK_TONE_FAINT;
        ck_table_text(table, container->checkout);
        ck_table_text(table, container->branch ? container->branch : "-");
        ck_table_text(table, container->image);
        ck_table_text(table, stale)->tone = CK_TONE_WARN;
        any_stale = any_stale || stale;
    }
    if (any_stale)
        ck_report_text(report, CK_TONE_FAINT,
                       "'ck stop --stale' removes those whose branch or checkout is gone.");
}

void ck_view_note_siblings(const CkSpec *spec, const char *name)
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
