#include "base/file.h"
#include "base/text.h"
#include "cli/json/container.h"
#include "cli/terminal.h"
#include "cmd/container/spec_options.h"
#include "cmd/table.h"
#include "container/inside.h"
#include "container/inventory.h"
#include "container/lifecycle.h"
#include "tree/tree.h"

static void add_gpus(CkSpec *spec, const CkContainer *container, CkTable *facts)
{
    g_autoptr(GPtrArray) gpus = ck_inside_gpus(spec, container->name);
    if (!gpus || gpus->len == 0)
        ck_table_fact(facts, "GPUs", "%s", gpus ? "none" : "unknown: the container did not answer");
    for (guint i = 0; gpus && i < gpus->len; i++)
        ck_table_fact(facts, i ? "" : "GPUs", "%u: %s", i, (const char *)gpus->pdata[i]);
}

static void add_build(CkContext *context, const CkContainer *container, CkTable *facts)
{
    g_autofree char *usual_dir = g_build_filename(container->checkout, "build", NULL);
    const bool is_ours = g_strcmp0(container->checkout, context->root) == 0;
    g_autoptr(CkTree) other = is_ours ? NULL : ck_tree_new(container->checkout, usual_dir);
    const CkTree *tree = is_ours ? ck_context_tree(context, NULL) : other;
    if (!tree)
        return;
    g_autofree char *bin = g_build_filename(tree->dir, "bin", tree->configuration, NULL);
    g_autoptr(GPtrArray) programs = ck_dir_list(bin, NULL);
    const guint count = programs ? programs->len : 0;
    const char *targets = ck_tree_value(tree, "GPU_TARGETS");
    ck_table_fact(facts, "Build", "%s: %s, %u program%s", tree->dir,
                  ck_tree_is_configured(tree) ? "configured" : "not configured", count,
                  ck_plural(count));
    if (!targets)
        targets = ck_settings_get(context->settings, CK_SETTING_GPU_TARGET);
    if (targets)
        ck_table_fact(facts, "GPU target", "%s", targets);
}

static void add_details(CkContext *context, const CkContainer *container, CkTable *facts)
{
    g_autoptr(GPtrArray) shown = ck_options_for_display(container->options);
    g_autofree char *options = ck_shell_join(shown);
    ck_table_fact(facts, "Created", "%s", container->created);
    if (container->platform)
        ck_table_fact(facts, "Platform", "%s", container->platform);
    if (*options)
        ck_table_fact(facts, "Options", "%s", options);
    for (guint i = 0; i < container->mounts->len; i++) {
        const CkMount *mount = &g_array_index(container->mounts, CkMount, i);
        ck_table_fact(facts, i ? "" : "Mounts", "%s -> %s", mount->host, mount->inside);
    }
    if (container->checkout)
        add_build(context, container, facts);
}

static void report_one(CkContext *context, CkSpec *spec, const CkContainer *container,
                       const char *name, CkReport *report)
{
    g_autofree char *state = container ? g_ascii_strup(ck_container_state_name(container), -1)
                                       : g_strdup("DOES NOT EXIST");
    const bool running = container && container->running;
    ck_report_text(report, running ? CK_TONE_GOOD : CK_TONE_WARN, "%s: %s", name, state);
    if (!running)
        ck_report_text(report, CK_TONE_FAINT, "To start it: ck start%s%s", spec->name ? " " : "",
                       spec->name ? name : "");
    if (!container)
        return;
    g_autofree char *difference = ck_spec_difference(spec, container);
    g_auto(GStrv) lines = ck_split_list(difference ? difference : "", "\n");
    for (size_t i = 0; lines[i]; i++)
        ck_report_text(report, CK_TONE_WARN, "%s", lines[i]);
    CkTable *facts = ck_report_facts(report);
    ck_table_fact(facts, "Image", "%s", container->image);
    if (container->checkout)
        ck_table_fact(facts, "Checkout", "%s", container->checkout);
    if (running && container->maker != CK_MADE_BY_OTHERS &&
        ck_lifecycle_check_usable(spec, container, NULL))
        add_gpus(spec, container, facts);
    if (ck_args_has(context->args, "verbose"))
        add_details(context, container, facts);
}

static void report_all(const GPtrArray *containers, CkReport *report)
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
        const char *stale = ck_inventory_staleness(container);
        ck_table_text(table, container->name);
        ck_table_text(table, ck_container_state_name(container))->tone =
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

static bool run(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    g_autoptr(CkSpec) spec = ck_cmd_container_spec(context, ck_args_operand(args, 0), true, error);
    if (!spec || !ck_spec_engine(spec, error))
        return false;
    const bool named = args->operands->len > 0 || ck_args_has(args, "name");
    const bool shows_one = named || (!ck_args_has(args, "all") && (spec->name || spec->root));
    const bool shows_all = !named || ck_args_has(args, "all");

    g_autoptr(CkContainer) container = NULL;
    g_autofree char *name = NULL;
    if (shows_one && !ck_inventory_look_up(spec, &container, &name, error))
        return false;
    g_autoptr(GPtrArray) all =
        shows_all ? ck_inventory_list(spec->engine, spec->root, error) : NULL;
    if (shows_all && !all)
        return false;
    if (ck_context_json(context)) {
        ck_json_print_status(container, name, all);
        return true;
    }
    g_autoptr(CkReport) report = ck_report_new(NULL);
    if (shows_one)
        report_one(context, spec, container, name, report);
    if (all && all->len > 0)
        report_all(all, report);
    else if (!shows_one)
        ck_report_text(report, CK_TONE_PLAIN, "You have no containers.");
    ck_report_print(report, stdout);
    return true;
}

static const CkOption options[] = {
    {"all", .help = "Only the table of all your containers"},
    {"verbose", .help = "Add its options, mounts and build tree", .letter = 'v'},
    {0},
};

const CkCommand ck_cmd_status = {
    .name = "status",
    .operands = "[CONTAINER]",
    .summary = "Show this checkout's container, and all of yours",
    .details = "Examples:\n"
               "  ck status -v\n"
               "  ck status --all",
    .options = options,
    .flags = CK_ABOUT_CONTAINERS | CK_TAKES_NAME | CK_TAKES_JSON,
    .completes = CK_COMPLETE_CONTAINERS,
    .run = run,
};
