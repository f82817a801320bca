#include "base/file.h"
#include "base/follow.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/json/container.h"
#include "cli/terminal.h"
#include "cmd/building/options.h"
#include "cmd/container/spec_options.h"
#include "cmd/table.h"
#include "container/inventory.h"
#include "tree/tree.h"

#include <errno.h>
#include <fcntl.h>

enum {
    DEFAULT_LINES = 100
};

static bool show_engine_log(CkContext *context, int64_t lines, GError **error)
{
    g_autoptr(CkSpec) spec =
        ck_cmd_container_spec(context, ck_args_operand(context->args, 0), false, error);
    g_autoptr(CkContainer) container = spec ? ck_inventory_require(spec, error) : NULL;
    if (!container)
        return false;
    return ck_engine_show_log(spec->engine, container->name, lines,
                              ck_args_has(context->args, "follow"), error);
}

/* A container that is named may serve another checkout. */
static char *find_build_dir(CkContext *context, GError **error)
{
    const char *name = ck_args_operand(context->args, 0);
    if (name || ck_args_has(context->args, "name")) {
        g_autoptr(CkSpec) spec = ck_cmd_container_spec(context, name, false, error);
        g_autoptr(CkContainer) container = spec ? ck_inventory_require(spec, error) : NULL;
        if (!container)
            return NULL;
        if (container->checkout && g_strcmp0(container->checkout, spec->root) != 0)
            return g_build_filename(container->checkout, "build", NULL);
    }
    const CkTree *tree = ck_context_tree(context, error);
    return tree ? g_strdup(tree->dir) : NULL;
}

static void show_cache(const CkContext *context, const char *build_dir)
{
    static const char *const names[] = {
        "GPU_TARGETS",   "CMAKE_HIP_ARCHITECTURES", "CMAKE_CUDA_ARCHITECTURES",
        "DTYPES",        "CMAKE_BUILD_TYPE",        "CMAKE_CXX_COMPILER",
        "BUILD_TESTING",
    };
    g_autoptr(CkTree) tree = ck_tree_new(NULL, build_dir);
    g_autoptr(CkReport) report = ck_report_new(NULL);
    g_autoptr(GPtrArray) entries = ck_strings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = g_str_equal(names[i], "CMAKE_BUILD_TYPE")
                                ? ck_tree_build_type(tree)
                                : ck_tree_value(tree, names[i]);
        if (value) {
            ck_report_text(report, CK_TONE_PLAIN, "%s=%s", names[i], value);
            g_ptr_array_add(entries, g_strconcat(names[i], "=", value, NULL));
        }
    }
    if (g_hash_table_size(tree->cache) == 0)
        ck_note("%s is not configured", build_dir);
    if (ck_context_json(context))
        ck_json_print_cache(entries);
    else
        ck_report_print(report, stdout);
}

static bool show_build_log(const CkContext *context, const char *build_dir, int64_t lines,
                           GError **error)
{
    g_autofree char *path = g_build_filename(build_dir, CK_TREE_BUILD_LOG, NULL);
    g_autofree char *text = NULL;
    g_auto(CkFd) log = open(path, O_RDONLY | O_CLOEXEC);
    if (log < 0 && errno != ENOENT)
        return ck_fail_errno(error, "cannot read %s", path);
    if (log < 0)
        ck_note("Nothing has been built in %s yet", build_dir);
    else if (!(text = ck_file_read_tail_from(log, path, (size_t)lines, error)))
        return false;
    if (ck_context_json(context))
        ck_json_print_log(path, text);
    else if (text)
        fputs(text, stdout);
    return !ck_args_has(context->args, "follow") || ck_follow_file(path, &log, error);
}

static bool run(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    int64_t lines = DEFAULT_LINES;
    if (g_strcmp0(ck_args_value(args, "tail"), "all") == 0)
        lines = G_MAXINT32;
    else if (!ck_args_int(args, "tail", 0, G_MAXINT32, &lines, error))
        return false;
    if (!ck_args_exclusive(args, error, "json", "follow", NULL) ||
        !ck_args_exclusive(args, error, "json", "container", NULL))
        return false;
    if (ck_args_has(args, "container"))
        return show_engine_log(context, lines, error);

    g_autofree char *build_dir = find_build_dir(context, error);
    if (!build_dir)
        return false;
    if (!ck_args_has(args, "cmake"))
        return show_build_log(context, build_dir, lines, error);
    show_cache(context, build_dir);
    return true;
}

static const CkOption options[] = {
    {"tail", "LINES", .help = "How many lines to show, or all (default: 100)", .letter = 'n'},
    {"follow", .help = "Keep showing what is added", .letter = 'f'},
    {"build", .help = "The output of the last build (the default)"},
    {"cmake", .help = "The main settings in CMake's cache instead"},
    {"container", .help = "The engine's log of the container instead"},
    CK_BUILD_DIR_OPTION,
    CK_PRESET_OPTION,
    {0},
};

const CkCommand ck_cmd_logs = {
    .name = "logs",
    .operands = "[CONTAINER]",
    .summary = "Show the output of the last build",
    .details = "Examples:\n"
               "  ck logs -n 200\n"
               "  ck logs --follow",
    .options = options,
    .flags = CK_ABOUT_CONTAINERS | CK_TAKES_NAME | CK_TAKES_JSON,
    .completes = CK_COMPLETE_CONTAINERS,
    .run = run,
};
