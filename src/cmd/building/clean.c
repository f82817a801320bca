#include "base/dry_run.h"
#include "base/message.h"
#include "builder/builder.h"
#include "cli/prompt.h"
#include "cmd/building/options.h"
#include "reftree/store.h"
#include "tree/check.h"
#include "tree/remove.h"

static bool remove_tree(CkContext *context, CkTree *tree, GError **error)
{
    const char *profiles = ck_settings_get(context->settings, CK_SETTING_WORKLOAD_DIR);
    if (!ck_context_root(context, error) || !ck_tree_check_removal(tree, profiles, error))
        return false;
    if (!ck_tree_holds_build(tree)) {
        ck_note("Nothing to clean: %s holds no build", tree->dir);
        return true;
    }
    g_autofree char *question = g_strdup_printf("Remove the build tree %s?", tree->dir);
    bool yes = ck_args_has(context->args, "force");
    if (!yes && !ck_confirm(question, &yes, error))
        return false;
    if (!yes) {
        ck_note("Nothing was removed");
        return true;
    }
    if (!ck_tree_remove(tree, profiles, error) || !ck_ref_store_remove(tree, error))
        return false;
    ck_tree_remove_if_empty(tree);
    if (!ck_dry_run())
        ck_note("Removed the build in %s", tree->dir);
    return true;
}

static bool run(CkContext *context, GError **error)
{
    CkTree *tree = ck_context_tree(context, error);
    if (!tree)
        return false;
    if (!g_file_test(tree->dir, G_FILE_TEST_EXISTS)) {
        ck_note("Nothing to clean: there is no %s", tree->dir);
        return ck_ref_store_remove(tree, error);
    }
    if (ck_args_has(context->args, "refs") && !ck_args_has(context->args, "all"))
        return ck_ref_store_remove(tree, error);
    if (ck_args_has(context->args, "all"))
        return remove_tree(context, tree, error);
    return ck_tree_check_usable(tree, error) && ck_builder_clean(tree, false, error) &&
           ck_ref_store_remove(tree, error);
}

/* Removing whole trees needs no ninja, so it happens here. */
static bool needs_tree(CkContext *context)
{
    const CkTree *tree = ck_context_tree(context, NULL);
    const bool only_removes =
        ck_args_has(context->args, "all") || ck_args_has(context->args, "refs");
    return tree && !only_removes && ck_tree_is_configured(tree);
}

static const CkOption options[] = {
    {"all", .help = "Remove the whole build tree, its configuration too"},
    {"refs", .help = "Remove only the trees at other commits, of --baseline and --changed"},
    {"force", .help = "Do not ask", .letter = 'f'},
    CK_BUILD_DIR_OPTION,
    CK_PRESET_OPTION,
    {0},
};

const CkCommand ck_cmd_clean = {
    .name = "clean",
    .summary = "Remove what was built",
    .details = "Saved profiles, the trees of other presets and the history of compile jobs stay.\n"
               "\n"
               "Examples:\n"
               "  ck clean\n"
               "  ck clean --refs",
    .options = options,
    .flags = CK_CLEANS_TREE | CK_RUNS_IN_TREE | CK_TAKES_DRY_RUN | CK_STARTS_NO_CONTAINER,
    .run = run,
    .needs_tree = needs_tree,
};
