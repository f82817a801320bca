#include "cli/json/gpu_trace.h"

static void add_if_known(CkJson *object, const char *key, int64_t value)
{
    if (value < 0)
        ck_json_add_string(object, key, NULL);
    else
        ck_json_add_int(object, key, value);
}

void ck_json_add_trace(CkJson *profile, const CkWorkload *workload)
{
    const CkGpuTrace *trace = workload->trace;
    if (!trace)
        return;
    const int64_t span = ck_gpu_trace_span(trace);
    ck_json_add_string(profile, "format", trace->format);
    ck_json_add_strings(profile, "files", trace->files);
    add_if_known(profile, "span_ns", trace->gpus->len ? span : -1);
    CkJson *gpus = ck_json_add_array(profile, "gpus");
    for (guint i = 0; i < trace->gpus->len; i++) {
        const CkTracedGpu *gpu = &g_array_index(trace->gpus, CkTracedGpu, i);
        CkJson *object = ck_json_add_object(gpus, NULL);
        ck_json_add_string(object, "file", trace->files->pdata[gpu->file]);
        add_if_known(object, "id", gpu->number);
        ck_json_add_int(object, "dispatches", gpu->dispatches);
        ck_json_add_int(object, "busy_ns", gpu->busy);
        ck_json_add_double(object, "busy_percent", 100 * (double)gpu->busy / (double)span);
    }
}

void ck_json_add_traced_resources(CkJson *object, const CkHotKernel *kernel,
                                  const CkWorkload *workload)
{
    static const char *const keys[CK_TRACED_COUNT] = {"vgprs", "agprs", "sgprs", "lds_bytes",
                                                      "scratch_bytes"};
    for (int i = 0; workload->trace && i < CK_TRACED_COUNT; i++)
        add_if_known(object, keys[i], ck_gpu_trace_resources(workload->trace, kernel->name)[i]);
}

void ck_json_add_difference(CkJson *json, const CkComparison *comparison)
{
    if (ck_comparison_has_trace(comparison))
        ck_json_add_double(json, "difference_ns",
                           ck_comparison_total(comparison, 1, 0) -
                               ck_comparison_total(comparison, 0, 0));
}
