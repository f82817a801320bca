#include "compile_time/traced_build.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "compile_time/files.h"
#include "compile_time/traced_compile.h"
#include "compile_time/traced_objects.h"
#include "graph/targets.h"

static GPtrArray *list_objects(const CkTree *tree, const char *target, GError **error)
{
    guint untraced = 0;
    g_autoptr(GPtrArray) objects = ck_traced_objects(tree, target, &untraced, error);
    if (g_error_matches(*error, CK_ERROR, CK_ERROR_NOT_FOUND))
        ck_graph_suggest_targets(tree, target, error);
    if (!objects)
        return NULL;
    if (objects->len == 0) {
        ck_error_set(error, CK_ERROR_FAILED, "'%s' compiles nothing%s", target,
                     untraced ? " with a compiler that traces its time\nThose are clang, for C++ "
                                "and HIP, and nvcc 12.8 or later, for CUDA."
                              : "");
        return NULL;
    }
    if (untraced)
        ck_warn("left out: %u object%s whose compiler cannot trace its time", untraced,
                ck_plural(untraced));
    return g_steal_pointer(&objects);
}

static GPtrArray *list_traces(const GPtrArray *objects)
{
    GPtrArray *files = ck_time_trace_files_new();
    for (guint i = 0; i < objects->len; i++) {
        const CkTracedObject *object = objects->pdata[i];
        g_autoptr(GPtrArray) folder = g_ptr_array_new();
        g_ptr_array_add(folder, object->traces);
        g_autoptr(GPtrArray) found = ck_time_trace_files_find(folder, NULL);
        for (guint j = 0; found && j < found->len; j++)
            ck_time_trace_files_add(files, ((const CkTimeTraceFile *)found->pdata[j])->path,
                                    object->name);
        /* Listed so that it is reported as missing. */
        g_autofree char *last = ck_traced_compile_last_trace(object->traces);
        if (!ck_is_file(last))
            ck_time_trace_files_add(files, last, object->name);
    }
    return files;
}

GPtrArray *ck_traced_build(CkTree *tree, const CkNinjaRequest *request, double *seconds,
                           GError **error)
{
    g_autoptr(GPtrArray) objects =
        ck_dry_run() ? g_ptr_array_new() : list_objects(tree, request->arguments->pdata[0], error);
    g_auto(CkNinjaResult) result = {0};
    if (!objects || !ck_ninja_build(tree, request, &result, error))
        return NULL;
    *seconds = result.seconds;
    return list_traces(objects);
}
