#include "cmd/compile_time/target.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "cmd/building/ninja_options.h"
#include "cmd/building/tree_options.h"
#include "compile_time/files.h"
#include "compile_time/traced_compile.h"
#include "compile_time/traced_objects.h"
#include "compile_time/traced_tree.h"

static bool read_granularity(const CkContext *context, CkTracedTree *tree, GError **error)
{
    const char *text = ck_context_value(context, "granularity", CK_SETTING_ANALYSIS_GRANULARITY);
    const char *origin =
        ck_args_has(context->args, "granularity")
            ? "--granularity"
            : ck_settings_origin(context->settings, CK_SETTING_ANALYSIS_GRANULARITY);
    tree->granularity_us = tree->keep_settings ? -1 : 1;
    return !text || ck_parse_int(text, origin, 0, G_MAXINT, &tree->granularity_us, error);
}

static GPtrArray *list_objects(const char *build_dir, const char *target, GError **error)
{
    guint untraced = 0;
    g_autoptr(GPtrArray) objects = ck_traced_objects(build_dir, target, &untraced, error);
    if (g_error_matches(*error, CK_ERROR, CK_ERROR_NOT_FOUND))
        ck_cmd_suggest_targets(build_dir, target, error);
    if (!objects)
        return NULL;
    if (objects->len == 0) {
        ck_error_set(error, CK_ERROR_FAILED, "'%s' compiles nothing%s", target,
                     untraced ? " with clang, and only clang has -ftime-trace\nChoose it first, as "
                                "in: ck configure -DCMAKE_CXX_COMPILER=clang++"
                              : "");
        return NULL;
    }
    if (untraced)
        ck_warn("left out: %u object%s that clang does not compile", untraced, ck_plural(untraced));
    return g_steal_pointer(&objects);
}

static GPtrArray *list_traces(const GPtrArray *objects)
{
    GPtrArray *files = ck_trace_files_new();
    for (guint i = 0; i < objects->len; i++) {
        const CkTracedObject *object = objects->pdata[i];
        g_autoptr(GPtrArray) folder = g_ptr_array_new();
        g_ptr_array_add(folder, object->traces);
        g_autoptr(GPtrArray) found = ck_trace_files_find(folder, NULL);
        for (guint j = 0; found && j < found->len; j++)
            ck_trace_files_add(files, ((const CkTraceFile *)found->pdata[j])->path, object->name);
        /* Listed so that it is reported as missing. */
        g_autofree char *host = g_build_filename(object->traces, CK_HOST_TRACE, NULL);
        if (!ck_is_file(host))
            ck_trace_files_add(files, host, object->name);
    }
    return files;
}

GPtrArray *ck_analysis_build(CkContext *context, CkAnalysisView *view, CkFd *lock, GError **error)
{
    g_autofree char *user_tree = ck_cmd_tree_dir(context, error);
    if (!user_tree || !ck_context_root(context, error))
        return NULL;
    g_autofree char *build_dir = g_strconcat(user_tree, CK_TRACED_TREE_SUFFIX, NULL);
    CkTracedTree tree = {.configure = ck_cmd_configure_request(context, build_dir),
                         .keep_settings = ck_args_has(context->args, "no-reconfigure")};
    tree.configure.like_tree = user_tree;
    tree.configure.to_stderr = true;
    CkNinjaRequest request = {.build_dir = build_dir, .words = context->args->operands};
    if (!read_granularity(context, &tree, error) ||
        !ck_ninja_read_options(context, &request, error) ||
        !ck_traced_tree_prepare(&tree, lock, error))
        return NULL;

    request.to_stderr = true;
    request.quiet_when_idle = true;
    view->target = ck_args_operand(context->args, 0);
    view->granularity_us = tree.granularity_us;
    if (ck_dry_run())
        return ck_ninja_run(&request, NULL, NULL, error) ? ck_trace_files_new() : NULL;

    g_autoptr(GPtrArray) objects = list_objects(build_dir, view->target, error);
    g_auto(CkNinjaResult) result = {0};
    if (!objects || !ck_ninja_run(&request, NULL, &result, error))
        return NULL;
    view->build_seconds = result.seconds;
    return list_traces(objects);
}
