#include "profile/collect/tracer.h"

#include "base/text.h"

const char *const ck_tracer_names[] = {"rocprofv3", "nsys", NULL};

/* Shell patterns, the most likely first. */
static GPtrArray *usual_places(CkVendor vendor)
{
    GPtrArray *patterns = ck_strings_new();
    if (vendor == CK_VENDOR_NVIDIA) {
        ck_strings_add_once(patterns, "/usr/local/cuda/bin/nsys");
        ck_strings_add_once(patterns, "/opt/nvidia/nsight-systems*/*/bin/nsys");
        return patterns;
    }
    if (ck_getenv("ROCM_PATH"))
        ck_strings_addf(patterns, "%s/bin/rocprofv3", ck_getenv("ROCM_PATH"));
    ck_strings_add_once(patterns, "/opt/rocm/bin/rocprofv3");
    ck_strings_add_once(patterns, "/opt/rocm-*/bin/rocprofv3");
    return patterns;
}

CkProfiler *ck_tracer_find(CkVendor vendor, GError **error)
{
    g_autoptr(GPtrArray) patterns = usual_places(vendor);
    g_autofree char *path = ck_profiler_search(ck_tracer_names[vendor], patterns);
    if (path) {
        CkProfiler *tracer = ck_profiler_new(vendor, path);
        tracer->traces = true;
        return tracer;
    }
    g_autofree char *looked = ck_strings_join(patterns, "\n  ");
    ck_error_set(error, CK_ERROR_NOT_FOUND, "%s was not found. ck looked at\n  PATH\n  %s\n%s",
                 ck_tracer_names[vendor], looked,
                 vendor == CK_VENDOR_AMD ? "It is in ROCm's package rocprofiler-sdk."
                                         : "It is part of NVIDIA's Nsight Systems.");
    return NULL;
}

CkProfiler *ck_tracer_choose(const CkSettings *settings, GError **error)
{
    const CkVendor likely = ck_profiler_likely_vendor(settings);
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    g_autoptr(GPtrArray) own = ck_gpus_for_work(gpus, likely);
    CkProfiler *tracer = ck_tracer_find(likely, NULL);
    /* A login node has no GPU to go by. */
    if (!tracer && own->len == 0)
        tracer = ck_tracer_find(likely == CK_VENDOR_AMD ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD, NULL);
    return tracer ? tracer : ck_tracer_find(likely, error);
}
