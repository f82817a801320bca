#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "cmd/building/tree_options.h"
#include "tree/architectures.h"
#include "tree/choices.h"
#include "tree/multi_config.h"
#include "tree/presets.h"

#include <unistd.h>

static void print_presets_as_json(const GPtrArray *presets)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *list = ck_json_add_array(json, "presets");
    for (guint i = 0; i < presets->len; i++) {
        const CkPreset *preset = presets->pdata[i];
        CkJson *item = ck_json_add_object(list, NULL);
        ck_json_add_string(item, "name", preset->name);
        ck_json_add_string(item, "description", preset->description);
        ck_json_add_string(item, "build_dir", preset->binary_dir);
    }
    ck_json_print(json);
}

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
    if (presets)
        (ck_context_json(context) ? print_presets_as_json : print_presets)(presets);
    return presets != NULL;
}

static void print_result(const CkContext *context, const char *build_dir)
{
    g_autoptr(GHashTable) cache = ck_tree_read_cache(build_dir);
    const char *gpu = ck_architectures_of_cache(cache, CK_VENDOR_AMD);
    if (!gpu)
        gpu = ck_architectures_of_cache(cache, CK_VENDOR_NVIDIA);
    g_autofree char *configuration = ck_tree_configuration(build_dir);
    const char *type =
        configuration ? configuration : g_hash_table_lookup(cache, "CMAKE_BUILD_TYPE");
    if (!ck_context_json(context)) {
        g_autofree char *shown = ck_path_display(build_dir);
        ck_note("Configured %s: %s%s%s", shown, type && *type ? type : "no build type",
                gpu ? ", for " : "", gpu ? gpu : "");
        return;
    }
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_string(json, "build_dir", build_dir);
    ck_json_add_string(json, "gpu", gpu);
    ck_json_add_string(json, "build_type", type);
    ck_json_add_string(json, "dtypes", g_hash_table_lookup(cache, "DTYPES"));
    ck_json_add_string(json, "compiler", g_hash_table_lookup(cache, "CMAKE_CXX_COMPILER"));
    ck_json_print(json);
}

/* A preset from a settings file finds its own folder, also after that setting has changed. */
static bool remember_tree(CkContext *context, const CkConfigureRequest *request, GError **error)
{
    if (ck_context_value(context, "build-dir", CK_SETTING_BUILD_DIR))
        return true;
    g_autofree char *usual = ck_context_build_dir(context, error);
    const bool asked = request->preset && !request->preset_is_default;
    return usual && ck_current_tree_set(usual, asked ? request->build_dir : NULL, error);
}

static char *find_build_dir(CkContext *context, GError **error)
{
    return ck_args_has(context->args, "list-presets") ? NULL
                                                      : ck_cmd_tree_dir_named(context, error);
}

static bool run(CkContext *context, GError **error)
{
    if (!ck_context_root(context, error))
        return false;
    if (ck_args_has(context->args, "list-presets"))
        return list_presets(context, error);
    g_autofree char *build_dir = find_build_dir(context, error);
    if (!build_dir)
        return false;
    g_autoptr(GPtrArray) defines = ck_args_values(context->args, "D");
    CkConfigureRequest request = ck_cmd_configure_request(context, build_dir);
    request.defines = defines;
    request.cache = ck_args_has(context->args, "cache");
    request.mode = ck_args_has(context->args, "clean")         ? CK_CONFIGURE_CLEAN
                   : ck_args_has(context->args, "reconfigure") ? CK_CONFIGURE_REDO
                                                               : CK_CONFIGURE_UPDATE;
    g_auto(CkFd) lock = -1;
    if (!ck_configure(&request, &lock, error) || !remember_tree(context, &request, error))
        return false;
    if (!ck_dry_run())
        print_result(context, build_dir);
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
    .flags = CK_RUNS_IN_TREE | CK_TAKES_JSON | CK_TAKES_DRY_RUN,
    .run = run,
    .build_dir = find_build_dir,
};
