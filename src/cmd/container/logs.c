#include "base/fd.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "cli/terminal.h"
#include "cmd/building/options.h"
#include "cmd/container/spec_options.h"
#include "cmd/table.h"
#include "container/inventory.h"
#include "tree/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_LINES = 100,
    FOLLOW_PAUSE_US = 100000,
};

static CkContainer *find_container(CkSpec *spec, GError **error)
{
    CkContainer *container = NULL;
    g_autofree char *name = NULL;
    if (ck_inventory_look_up(spec, &container, &name, error) && !container)
        ck_error_set(error, CK_ERROR_NOT_FOUND, "container %s does not exist", name);
    return container;
}

static bool show_engine_log(CkContext *context, int64_t lines, GError **error)
{
    g_autoptr(CkSpec) spec =
        ck_cmd_container_spec(context, ck_args_operand(context->args, 0), false, error);
    g_autoptr(CkContainer) container = spec ? find_container(spec, error) : NULL;
    if (!container)
        return false;
    g_autoptr(CkProc) logs = ck_proc_new(spec->engine->program, "logs", NULL);
    ck_proc_addf(logs, "--tail=%" G_GINT64_FORMAT, lines);
    if (ck_args_has(context->args, "follow"))
        ck_proc_add(logs, "--follow", NULL);
    ck_proc_add(logs, container->name, NULL);
    return ck_proc_run(logs, error);
}

/* A container that is named may serve another checkout. */
static char *find_build_dir(CkContext *context, GError **error)
{
    const char *name = ck_args_operand(context->args, 0);
    if (name || ck_args_has(context->args, "name")) {
        g_autoptr(CkSpec) spec = ck_cmd_container_spec(context, name, false, error);
        g_autoptr(CkContainer) container = spec ? find_container(spec, error) : NULL;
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
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *values = ck_json_add_object(json, "cache");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = g_str_equal(names[i], "CMAKE_BUILD_TYPE")
                                ? ck_tree_build_type(tree)
                                : ck_tree_value(tree, names[i]);
        if (value) {
            ck_report_text(report, CK_TONE_PLAIN, "%s=%s", names[i], value);
            ck_json_add_string(values, names[i], value);
        }
    }
    if (g_hash_table_size(tree->cache) == 0)
        ck_note("%s is not configured", build_dir);
    if (ck_context_json(context))
        ck_json_print(json);
    else
        ck_report_print(report, stdout);
}

/* Until interrupted. Each build replaces the log, and is then followed from its start. */
static bool follow(const char *path, CkFd *log, GError **error)
{
    g_auto(CkFd) fd = ck_fd_steal(log);
    g_autoptr(GString) text = g_string_new(NULL);
    for (fflush(stdout);; g_usleep(FOLLOW_PAUSE_US)) {
        for (; fd >= 0 && ck_fd_read_some(fd, text) > 0; g_string_truncate(text, 0))
            if (!ck_fd_write(STDOUT_FILENO, text->str, text->len))
                return ck_fail_errno(error, "cannot write to standard output");
        struct stat named;
        struct stat opened;
        if (stat(path, &named) == 0 && (fstat(fd, &opened) != 0 || named.st_ino != opened.st_ino ||
                                        named.st_size < lseek(fd, 0, SEEK_CUR))) {
            ck_fd_close(&fd);
            fd = open(path, O_RDONLY | O_CLOEXEC);
        }
    }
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
    if (ck_context_json(context)) {
        g_autoptr(CkJson) json = ck_json_new_object();
        ck_json_add_string(json, "path", path);
        ck_json_add_string(json, "text", text);
        ck_json_print(json);
    } else if (text) {
        fputs(text, stdout);
    }
    return !ck_args_has(context->args, "follow") || follow(path, &log, error);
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
    .options = options,
    .flags = CK_ABOUT_CONTAINERS | CK_TAKES_NAME | CK_TAKES_JSON,
    .completes = CK_COMPLETE_CONTAINERS,
    .run = run,
};
