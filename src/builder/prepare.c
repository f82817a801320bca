#include "builder/prepare.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "project/settings.h"
#include "tree/architectures.h"
#include "tree/check.h"
#include "tree/choices.h"
#include "tree/commands.h"
#include "tree/origin.h"
#include "tree/tools.h"
#include "tree/verify.h"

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

/* Nobody chose a guess, so nothing may be built or run for it beside a real GPU. */
static bool check_gpu(const CkTree *tree, const CkChoices *choices, GError **error)
{
    g_autofree char *built_for = NULL;
    g_autofree char *names = ck_architectures_find_mismatch(tree, &built_for);
    if (!names)
        return true;
    g_autofree char *fix = ck_tree_configure_command(tree);
    g_autofree char *message =
        g_strdup_printf("this tree is configured for %s, but this machine has %s: its kernels will "
                        "not run here\nTo build for this machine: %s --gpu %s",
                        built_for, names, fix, names);
    if (choices->gpu_guessed)
        return ck_fail(error, CK_ERROR_FAILED, "%s", message);
    ck_warn("%s", message);
    return true;
}

/* A variable that an option overrode when the tree was configured stays overridden. */
static bool check_gpu_variable(const CkTree *tree, const CkConfigureRequest *request,
                               const CkChoices *choices, GError **error)
{
    const char *asked = request->asked.gpu;
    CkVendor vendor = CK_VENDOR_AMD;
    g_autofree char *list = asked ? ck_architectures_parse(asked, &vendor, NULL) : NULL;
    const char *cached = ck_architectures_of_cache(tree->cache, vendor);
    if (!list || !cached || g_strcmp0(asked, choices->gpu_variable) == 0)
        return true;
    g_auto(GStrv) names = ck_split_list(list, ";");
    g_auto(GStrv) present = ck_split_list(cached, ";");
    size_t found = 0;
    while (names[found] && g_strv_contains((const char *const *)present, names[found]))
        found++;
    if (!names[found])
        return true;
    g_autofree char *fix = ck_tree_configure_command(tree);
    g_autofree char *typed = ck_architectures_as_typed(cached);
    return ck_fail(error, CK_ERROR_FAILED,
                   "%s is %s, but this tree stays configured for %s\n"
                   "To change it: %s\nTo keep it: %s --gpu %s",
                   request->gpu_origin, asked, cached, fix, fix, typed);
}

static bool asks_for_other_build_type(const CkTree *tree, const CkConfigureRequest *request)
{
    const char *asked = request->asked.build_type;
    const char *type = ck_tree_build_type(tree);
    return asked && g_hash_table_size(tree->cache) > 0 &&
           g_ascii_strcasecmp(asked, type ? type : "") != 0;
}

static bool check_build_type(const CkTree *tree, const CkConfigureRequest *request, GError **error)
{
    if (!asks_for_other_build_type(tree, request))
        return true;
    const char *type = ck_tree_build_type(tree);
    g_autofree char *fix = ck_tree_configure_command(tree);
    return ck_fail(error, CK_ERROR_FAILED,
                   "the build type %s was asked for, but this tree has %s\n"
                   "To change it: %s --build-type %s",
                   request->asked.build_type, type && *type ? type : "none", fix,
                   request->asked.build_type);
}

/* Ninja does not notice another compiler at the same path, and would keep the old one's objects. */
static bool check_image(const CkTree *tree, GError **error)
{
    if (!ck_tree_is_configured(tree) || !ck_tree_is_from_other_image(tree))
        return true;
    g_autofree char *image = ck_tree_origin_image(tree);
    g_autofree char *dir = ck_path_display(tree->dir);
    g_autofree char *fix = ck_tree_configure_command(tree);
    return ck_fail(error, CK_ERROR_FAILED,
                   "%s was configured in another image than this container's, then called %s\n"
                   "To compile everything again here: %s --reconfigure\n"
                   "If both have the same compilers and libraries: %s",
                   dir, image ?: "?", fix, fix);
}

bool ck_builder_check(const CkTree *tree, const CkConfigureRequest *request, GError **error)
{
    warn_of_other_preset(tree, request);
    if (!check_image(tree, error) || !ck_tree_check_usable(tree, error))
        return false;
    if (ck_tree_is_from_other_side(tree))
        ck_warn("%s was configured %s, where the compilers and libraries may differ\n"
                "To configure it again here: ck build --reconfigure",
                tree->dir, ck_getenv(CK_INSIDE_VARIABLE) ? "on the host" : "in a container");
    /* A damaged record stops the next configure, but need not stop a build. */
    g_autoptr(CkChoices) choices = ck_choices_load(tree->dir, NULL);
    if (!choices)
        choices = ck_choices_new();
    if (!ck_tree_verify(tree, choices, error) || !check_build_type(tree, request, error))
        return false;
    return check_gpu_variable(tree, request, choices, error) && check_gpu(tree, choices, error);
}

static bool has_better_than_guess(const CkTree *tree, const CkConfigureRequest *request)
{
    g_autoptr(CkChoices) choices = ck_choices_load(tree->dir, NULL);
    if (!choices || !choices->gpu_guessed)
        return false;
    return request->asked.gpu || request->defaults.gpu || ck_architectures_machine_has_gpu(tree);
}

static bool needs_configuring(const CkTree *tree, const CkConfigureRequest *request)
{
    return request->mode != CK_CONFIGURE_UPDATE || !ck_tree_is_configured(tree) ||
           ck_builder_switches_preset(tree, request) || asks_for_other_build_type(tree, request) ||
           has_better_than_guess(tree, request);
}

/* The project may have been put right since it failed to heed --gpu or --build-type. */
static bool regenerate_if_unverified(CkTree *tree, GError **error)
{
    if (!ck_tree_is_unverified(tree))
        return true;
    g_autoptr(CkProc) ninja = ck_tree_ninja(tree);
    ck_proc_add(ninja, "build.ninja", NULL);
    const bool regenerated = ck_proc_run_quietly(ninja, error);
    ck_tree_reload(tree);
    return regenerated;
}

void ck_builder_report(const CkTree *tree)
{
    g_autoptr(CkCommands) commands = ck_commands_read(tree);
    const char *type = ck_tree_build_type(tree);
    g_autofree char *shown = ck_path_display(tree->dir);
    g_autofree char *gpus = ck_commands_describe_gpus(commands);
    g_autoptr(GPtrArray) languages = ck_strings_of_keys(commands->compilers);
    for (guint i = 0; i < languages->len; i++)
        ck_note("%s compiler: %s", (const char *)languages->pdata[i],
                (const char *)g_hash_table_lookup(commands->compilers, languages->pdata[i]));
    ck_note("Configured %s: %s, %s%s", shown, type && *type ? type : "no build type",
            *gpus ? "for " : "and no command compiles for a GPU", gpus);
}

bool ck_builder_prepare(CkTree *tree, const CkConfigureRequest *request, GError **error)
{
    /* Another ck may be configuring the tree just now. */
    const bool updates = request->mode == CK_CONFIGURE_UPDATE;
    const bool exists = ck_tree_is_configured(tree) || ck_dir_has(tree->dir, CK_TREE_LOCK);
    if (updates && exists && !ck_tree_lock(tree, error))
        return false;
    if (!needs_configuring(tree, request))
        return regenerate_if_unverified(tree, error) && ck_builder_check(tree, request, error);

    if (updates && !check_image(tree, error))
        return false;
    CkConfigureRequest on_demand = *request;
    on_demand.to_stderr = true;
    if (!ck_tree_configure(tree, &on_demand, error))
        return false;
    if (!ck_dry_run())
        ck_builder_report(tree);
    return ck_dry_run() || ck_builder_check(tree, request, error);
}
