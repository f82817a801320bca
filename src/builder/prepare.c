#include "builder/prepare.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "project/settings.h"
#include "tree/architectures.h"
#include "tree/check.h"
#include "tree/choices.h"
#include "tree/origin.h"

bool ck_builder_switches_preset(const CkTree *tree, const CkConfigureRequest *request)
{
    if (!request->preset || !ck_dir_has(tree->dir, CK_TREE_CHOICES))
        return false;
    g_autoptr(CkChoices) choices = ck_choices_load(tree->dir, NULL);
    return choices &&
           ck_choices_switch_preset(choices, request->preset, request->preset_is_default);
}

static void warn_of_other_preset(const CkTree *tree, const CkConfigureRequest *request)
{
    g_autoptr(CkChoices) choices =
        ck_builder_switches_preset(tree, request) ? ck_choices_load(tree->dir, NULL) : NULL;
    if (choices)
        ck_warn("this tree is configured with %s%s, not %s\nThe next build switches it.",
                choices->preset ? "the preset " : "no preset",
                choices->preset ? choices->preset : "", request->preset);
}

/* The command line that configures this tree. */
static char *configure_command(const CkTree *tree)
{
    g_autofree char *usual = tree->root ? ck_path_resolve("build", tree->root) : NULL;
    g_autofree char *shown = ck_path_display(tree->dir);
    g_autofree char *word = ck_shell_quote(shown);
    return g_strcmp0(usual, tree->dir) == 0 ? g_strdup("ck configure")
                                            : g_strconcat("ck configure --build-dir ", word, NULL);
}

static void warn_of_other_gpu(const CkTree *tree)
{
    const char *built_for = NULL;
    g_autofree char *names = ck_architectures_find_mismatch(tree, &built_for);
    if (!names)
        return;
    g_autofree char *fix = configure_command(tree);
    ck_warn("this tree is configured for %s, but this machine has %s: its kernels will not run "
            "here\nTo build for this machine: %s --gpu %s",
            built_for, names, fix, names);
}

static void warn_of_unused_gpu_variable(const CkTree *tree, const CkConfigureRequest *request)
{
    const char *asked = request->asked.gpu;
    CkVendor vendor = CK_VENDOR_AMD;
    g_autofree char *list = asked ? ck_architectures_parse(asked, &vendor, NULL) : NULL;
    const char *cached = ck_architectures_of_cache(tree->cache, vendor);
    if (!list || !cached || g_str_equal(list, cached))
        return;
    g_autofree char *fix = configure_command(tree);
    ck_warn("%s is %s, but this tree stays configured for %s\nTo change it: %s",
            request->gpu_origin, asked, cached, fix);
}

bool ck_builder_check(const CkTree *tree, const CkConfigureRequest *request, GError **error)
{
    warn_of_other_preset(tree, request);
    if (!ck_tree_check_usable(tree, error))
        return false;
    if (ck_tree_is_from_other_side(tree))
        ck_warn("%s was configured %s, where the compilers and libraries may differ\n"
                "To start it afresh here: ck build --reconfigure",
                tree->dir, ck_getenv(CK_INSIDE_VARIABLE) ? "on the host" : "in a container");
    warn_of_other_gpu(tree);
    warn_of_unused_gpu_variable(tree, request);
    return true;
}

bool ck_builder_prepare(CkTree *tree, const CkConfigureRequest *request, GError **error)
{
    /* Another ck may be configuring the tree just now. */
    const bool updates = request->mode == CK_CONFIGURE_UPDATE;
    const bool exists = ck_tree_is_configured(tree) || ck_dir_has(tree->dir, CK_TREE_LOCK);
    if (updates && exists && !ck_tree_lock(tree, error))
        return false;
    if (updates && ck_tree_is_configured(tree) && !ck_builder_switches_preset(tree, request))
        return ck_builder_check(tree, request, error);

    CkConfigureRequest on_demand = *request;
    on_demand.to_stderr = true;
    if (!ck_tree_configure(tree, &on_demand, error))
        return false;
    return ck_dry_run() || ck_builder_check(tree, request, error);
}
