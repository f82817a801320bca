#include "testing/wrapper_files.h"

#include "base/file.h"
#include "base/text.h"

/* GVariant keeps arguments that are not UTF-8, which JSON would not. */
#define REQUEST_TYPE "(ayayaayaayaayaayaayaayayayiib)"
#define REQUEST_FORMAT "(^ay^ay@aay@aay@aay@aay@aay@aay^ay^ayiib)"
#define REPORT_TYPE "(bidiay)"
#define REPORT_FORMAT "(bidi^ay)"
#define MOST_BYTES (64 * CK_MIB)

CkWrapperRequest *ck_wrapper_request_new(void)
{
    CkWrapperRequest *request = g_new(CkWrapperRequest, 1);
    *request = (CkWrapperRequest){
        .arguments = ck_strings_new(),
        .fixtures = ck_strings_new(),
        .launcher = ck_strings_new(),
        .debugger = ck_strings_new(),
        .gpu_masks = ck_strings_new(),
        .unpinned = ck_strings_new(),
    };
    return request;
}

void ck_wrapper_request_free(CkWrapperRequest *request)
{
    g_free(request->build_dir);
    g_free(request->configuration);
    g_ptr_array_unref(request->arguments);
    g_ptr_array_unref(request->fixtures);
    g_ptr_array_unref(request->launcher);
    g_ptr_array_unref(request->debugger);
    g_ptr_array_unref(request->gpu_masks);
    g_ptr_array_unref(request->unpinned);
    g_free(request->own_masks);
    g_free(request->shown);
    g_free(request);
}

static bool save(GVariant *floating, const char *scratch, const char *name, GError **error)
{
    g_autoptr(GVariant) value = g_variant_ref_sink(floating);
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    return ck_file_write(path, g_variant_get_data(value), (gssize)g_variant_get_size(value), error);
}

static GVariant *load(const char *type, const char *scratch, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    size_t length = 0;
    char *data = ck_file_read(path, MOST_BYTES, &length, error);
    if (!data)
        return NULL;
    return g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE(type), data, length, FALSE, g_free, data));
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void clear_if_empty(char **text)
{
    if (!**text)
        g_clear_pointer(text, g_free);
}

static GVariant *pack(const GPtrArray *strings)
{
    return g_variant_new_bytestring_array((const char *const *)strings->pdata, strings->len);
}

/* Takes `packed`. */
static void unpack(GVariant *packed, GPtrArray *strings)
{
    g_autofree char **items = g_variant_dup_bytestring_array(packed, NULL);
    for (size_t i = 0; items[i]; i++)
        g_ptr_array_add(strings, items[i]);
    g_variant_unref(packed);
}

bool ck_wrapper_request_save(const CkWrapperRequest *request, const char *scratch, GError **error)
{
    return save(g_variant_new(REQUEST_FORMAT, request->build_dir, or_empty(request->configuration),
                              pack(request->arguments), pack(request->fixtures),
                              pack(request->gpu_masks), pack(request->unpinned),
                              pack(request->launcher), pack(request->debugger), request->own_masks,
                              or_empty(request->shown), request->shown_fds[0],
                              request->shown_fds[1], (gboolean)request->judged_by_status),
                scratch, "request", error);
}

CkWrapperRequest *ck_wrapper_request_load(const char *scratch, GError **error)
{
    g_autoptr(GVariant) value = load(REQUEST_TYPE, scratch, "request", error);
    if (!value)
        return NULL;
    CkWrapperRequest *request = ck_wrapper_request_new();
    GVariant *lists[6];
    gboolean judged_by_status = FALSE;
    g_variant_get(value, REQUEST_FORMAT, &request->build_dir, &request->configuration, &lists[0],
                  &lists[1], &lists[2], &lists[3], &lists[4], &lists[5], &request->own_masks,
                  &request->shown, &request->shown_fds[0], &request->shown_fds[1],
                  &judged_by_status);
    unpack(lists[0], request->arguments);
    unpack(lists[1], request->fixtures);
    unpack(lists[2], request->gpu_masks);
    unpack(lists[3], request->unpinned);
    unpack(lists[4], request->launcher);
    unpack(lists[5], request->debugger);
    clear_if_empty(&request->configuration);
    clear_if_empty(&request->shown);
    request->judged_by_status = judged_by_status;
    return request;
}

void ck_wrapper_report_clear(CkWrapperReport *report)
{
    g_clear_pointer(&report->filter, g_free);
}

bool ck_wrapper_report_save(const CkWrapperReport *report, const char *scratch, const char *key,
                            GError **error)
{
    return save(g_variant_new(REPORT_FORMAT, (gboolean)report->not_started, report->status,
                              report->seconds, (int)report->effect, or_empty(report->filter)),
                scratch, key, error);
}

CkWrapperReport ck_wrapper_report_load(const char *scratch, const char *key)
{
    CkWrapperReport report = {0};
    g_autoptr(GVariant) value = load(REPORT_TYPE, scratch, key, NULL);
    gboolean not_started = FALSE;
    int effect = CK_FILTER_UNKNOWN;
    if (value)
        g_variant_get(value, REPORT_FORMAT, &not_started, &report.status, &report.seconds, &effect,
                      &report.filter);
    report.not_started = not_started;
    report.effect = (CkFilterEffect)effect;
    return report;
}

char *ck_gpu_masks_text(void)
{
    static const char *const names[] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                        "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_getenv(names[i]))
            g_string_append_printf(text, "%s=%s\n", names[i], g_getenv(names[i]));
    return g_string_free(text, FALSE);
}
