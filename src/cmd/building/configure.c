#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/json/building.h"
#include "cmd/building/options.h"
#include "tree/architectures.h"
#include "tree/presets.h"

#include <stdio.h>
#include <unistd.h>

static void print_presets(const GPtrArray *presets)
{
    puts("Configure presets:");
    int width = 0;
    for (guint i = 0; i < presets->len; i++)
        width = MAX(width, (int)strlen(((const CkPreset *)presets->pdata[i])->name));
    for (guint i = 0; i < presets->len; i++) {
        const CkPreset *preset = presets->pdata[i];
        /* Scripts read this list, and get the names alone. */
        g_autofree char *line =
            preset->description && ck_is_terminal(STDOUT_FILENO)
                ? g_strdup_printf("%-*s  %s", width, preset->name, preset->description)
                : g_strdup(preset->name);
        g_autofree char *printable = ck_printable(line);
        printf("  %s\n", printable);
    }
}

static bool list_presets(const CkContext *context, GError **error)
{
    g_autoptr(GPtrArray) presets = ck_presets_load(context->root, error);
    if (!presets)
        return false;
    for (guint i = presets->len; i-- > 0;)
        if (((const CkPreset *)presets->pdata[i])->kind != CK_PRESET_CONFIGURE)
            g_ptr_array_remove_index(presets, i);
    (ck_context_json(context) ? ck_json_print_presets : print_presets)(presets);
    return true;
}

static void print_result(const CkContext *context, const CkTree *tree)
{
    const char *gpu = ck_architectures_of_cache(tree->cache, CK_VENDOR_AMD);
    if (!gpu)
        gpu = ck_architectures_of_cache(tree->cache, CK_VENDOR_NVIDIA);
    if (ck_context_json(context)) {
        ck_json_print_configured(tree, gpu);
        return;
    }
    const char *type = ck_tree_build_type(tree);
    g_autofree char *shown = ck_path_display(tree->dir);
    ck_note("Configured %s: %s%s%s", shown, type && *type ? type : "no build type",
            gpu ? ", for " : "", gpu ? gpu : "");
}

static bool needs_tree(CkContext *context)
{
    return !ck_args_has(context->args, "list-presets");
}

static bool run(CkContext *context, GError **error)
{
    if (!ck_context_root(context, error))
        return false;
    if (!needs_tree(context))
        return list_presets(context, error);
    CkTree *tree = ck_context_tree(context, error);
    if (!tree)
        return false;
    g_autoptr(GPtrArray) defines = ck_args_values(context->args, "D");
    CkConfigureRequest request = ck_cmd_configure_request(context);
    request.defines = defines;
    request.cache = ck_args_has(context->args, "cache");
    request.mode = ck_args_has(context->args, "clean")         ? CK_CONFIGURE_CLEAN
                   : ck_args_has(context->args, "reconfigure") ? CK_CONFIGURE_REDO
                                                               : CK_CONFIGURE_UPDATE;
    const CkTreeOptions located_by = ck_context_tree_options(context);
    if (!ck_tree_configure(tree, &request, error) || !ck_tree_remember(tree, &located_by, error))
        return false;
    if (!ck_dry_run())
        print_result(context, tree);
    return true;
}

static const CkOption options[] = {
    {"gpu", "LIST", .help = "Architectures, as gfx90a,gfx942, sm_90 or native (this machine's)"},
    {"dtypes", "LIST", .help = "Data types to build, as fp16,fp32 (default: all)"},
    {"build-type", "TYPE", .help = "Release (the default), Debug, RelWithDebInfo or MinSizeRel"},
    {"D", "NAME=VALUE", .help = "Set a CMake variable; may be repeated"},
    CK_PRESET_OPTION,
    {"list-presets", .help = "List the presets, and do nothing else"},
    CK_BUILD_DIR_OPTION,
    {"cache", .help = "Compile through sccache or ccache"},
    {"clean", .help = "Remove the build tree first, and forget its options"},
    {"reconfigure", .help = "Remove the build tree first, but keep its options"},
    {0},
};

const CkCommand ck_cmd_configure = {
    .name = "configure",
    .summary = "Configure the build tree with CMake",
    .details = "What an earlier run set in a tree stays set. Options win over a preset;\n"
               "repeat --preset to configure its tree again.\n"
               "\n"
               "Examples:\n"
               "  ck configure\n"
               "  ck configure --gpu gfx90a,gfx942 --dtypes fp16,fp32\n"
               "  ck configure --preset dev --build-type Debug -DBUILD_DEV=OFF",
    .options = options,
    .flags = CK_RUNS_IN_TREE | CK_TAKES_JSON | CK_TAKES_DRY_RUN | CK_CHOOSES_TREE,
    .run = run,
    .needs_tree = needs_tree,
};
