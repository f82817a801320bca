#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "cli/prompt.h"
#include "cmd/building/tree_options.h"
#include "tree/check.h"
#include "tree/remove.h"

static bool remove_tree(CkContext *context, const char *build_dir, GError **error)
{
    const CkTreeRemoval removal = {ck_context_root(context, error), build_dir,
                                   ck_settings_get(context->settings, CK_SETTING_WORKLOAD_DIR)};
    g_autofree char *question = g_strdup_printf("Remove the build tree %s?", build_dir);
    bool yes = ck_args_has(context->args, "force");
    if (!removal.root || !ck_tree_check_removal(&removal, error) ||
        (!yes && !ck_confirm(question, &yes, error)))
        return false;
    if (!yes) {
        ck_note("Nothing was removed");
        return true;
    }
    g_auto(CkFd) lock = -1;
    if (!ck_tree_lock(build_dir, &lock, error) || !ck_tree_remove(&removal, error))
        return false;
    ck_tree_remove_if_empty(build_dir);
    if (!ck_dry_run())
        ck_note("Removed the build in %s", build_dir);
    return true;
}

static bool remove_outputs(const CkContext *context, const char *build_dir, GError **error)
{
    g_auto(CkFd) lock = -1;
    return ck_cmd_tree_is_usable(context, build_dir, error) &&
           ck_tree_lock(build_dir, &lock, error) && ck_tree_clean(build_dir, false, error);
}

static bool run(CkContext *context, GError **error)
{
    g_autofree char *build_dir = ck_cmd_tree_dir(context, error);
    if (!build_dir)
        return false;
    if (!g_file_test(build_dir, G_FILE_TEST_EXISTS)) {
        ck_note("Nothing to clean: there is no %s", build_dir);
        return true;
    }
    return ck_args_has(context->args, "all") ? remove_tree(context, build_dir, error)
                                             : remove_outputs(context, build_dir, error);
}

/* Removing files needs no toolchain, so no container is started for it. */
static char *find_build_dir(CkContext *context, GError **error)
{
    g_autofree char *build_dir = ck_cmd_tree_dir(context, error);
    const bool needs_ninja =
        build_dir && !ck_args_has(context->args, "all") && ck_tree_is_configured(build_dir);
    return needs_ninja ? g_steal_pointer(&build_dir) : NULL;
}

static const CkOption options[] = {
    {"all", .help = "Remove the whole build tree, its configuration too"},
    {"force", .help = "Do not ask", .letter = 'f'},
    CK_BUILD_DIR_OPTION,
    CK_PRESET_OPTION,
    {0},
};

const CkCommand ck_cmd_clean = {
    .name = "clean",
    .summary = "Remove what was built",
    .details = "Saved profiles, the trees of other presets and the history of compile jobs stay.",
    .options = options,
    .flags = CK_RUNS_IN_TREE | CK_TAKES_DRY_RUN,
    .run = run,
    .build_dir = find_build_dir,
};
