#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "builder/prepare.h"
#include "cli/json/building.h"
#include "cmd/building/options.h"
#include "tree/presets.h"
#include "tree/verify.h"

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

static bool needs_tree(CkContext *context)
{
    return !ck_args_has(context->args, "list-presets");
}

/* As for CMake, a toolchain file that is not at the working directory may be at the root. */
static GPtrArray *gather_defines(const CkArgs *args)
{
    g_autoptr(GPtrArray) given = ck_args_values(args, "D");
    GPtrArray *defines = ck_strings_new();
    for (guint i = 0; i < given->len; i++)
        g_ptr_array_add(defines, g_strdup(given->pdata[i]));
    const char *toolchain = ck_args_value(args, "toolchain");
    g_autofree char *path = toolchain ? g_canonicalize_filename(toolchain, NULL) : NULL;
    if (toolchain)
        g_ptr_array_add(defines, g_strconcat("CMAKE_TOOLCHAIN_FILE:FILEPATH=",
                                             ck_is_file(path) ? path : toolchain, NULL));
    return defines;
}

static GPtrArray *gather_initial_caches(const CkArgs *args)
{
    g_autoptr(GPtrArray) given = ck_args_values(args, "C");
    GPtrArray *paths = ck_strings_new();
    for (guint i = 0; i < given->len; i++)
        g_ptr_array_add(paths, g_canonicalize_filename(given->pdata[i], NULL));
    return paths;
}

static CkConfigureMode choose_mode(const CkArgs *args)
{
    if (ck_args_has(args, "clean"))
        return CK_CONFIGURE_CLEAN;
    if (ck_args_has(args, "fresh"))
        return CK_CONFIGURE_FRESH;
    return ck_args_has(args, "reconfigure") ? CK_CONFIGURE_REDO : CK_CONFIGURE_UPDATE;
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
    if (!ck_args_exclusive(context->args, error, "reconfigure", "fresh", NULL))
        return false;
    ck_cmd_note_outer_root(context);
    g_autoptr(GPtrArray) defines = gather_defines(context->args);
    g_autoptr(GPtrArray) initial_caches = gather_initial_caches(context->args);
    CkConfigureRequest request = ck_cmd_configure_request(context);
    request.defines = defines;
    request.initial_caches = initial_caches;
    request.generator = ck_args_value(context->args, "G");
    request.cache = ck_args_has(context->args, "cache");
    request.mode = choose_mode(context->args);
    const CkTreeOptions located_by = ck_context_tree_options(context);
    if (!ck_tree_configure(tree, &request, error)) {
        /* Else a bare `ck build` would go on in another tree, also once this one is cured. */
        if (ck_tree_is_configured(tree) && ck_tree_is_unverified(tree))
            ck_tree_remember(tree, &located_by, NULL);
        return false;
    }
    if (!ck_tree_remember(tree, &located_by, error))
        return false;
    if (!ck_dry_run())
        (ck_context_json(context) ? ck_json_print_configured : ck_builder_report)(tree);
    return true;
}

static const CkOption options[] = {
    {"gpu", "LIST", .help = "Architectures, as gfx90a,gfx942, sm_90 or native (this machine's)"},
    {"dtypes", "LIST", .help = "Data types to build, as fp16,fp32 (default: all)"},
    {"build-type", "TYPE", .help = "Release (the default), Debug, RelWithDebInfo or MinSizeRel",
     .choices = ck_build_types},
    {"D", "NAME=VALUE", .help = "Set a CMake variable; may be repeated"},
    {"C", "FILE", .help = "Load an initial cache; may be repeated", .completes = CK_COMPLETE_FILES},
    {"toolchain", "FILE", .help = "Use this toolchain file", .completes = CK_COMPLETE_FILES},
    {"G", "GENERATOR", .help = "Ninja (the default), or 'Ninja Multi-Config'",
     .choices = (const char *const[]){"Ninja", "Ninja Multi-Config", NULL}},
    CK_PRESET_OPTION,
    {"list-presets", .help = "List the presets, and do nothing else"},
    CK_BUILD_DIR_OPTION,
    {"cache", .help = "Compile through ccache, else sccache"},
    {"verbose", .letter = 'v', .help = "Show all that CMake prints, on a terminal too"},
    {"reconfigure", .help = "Remove what CMake and ninja made first, but keep your options"},
    {"fresh", .help = "Start with a new cache, and forget your options"},
    {"clean", .help = "Remove the whole build tree first, and forget your options"},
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
