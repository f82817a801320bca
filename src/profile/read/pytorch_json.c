/* The Chrome trace of torch.profiler, whose times are in microseconds. */
#include "format/json_fields.h"
#include "profile/read/kind.h"
#include "profile/read/trace_readers.h"

enum {
    DOCUMENT,
    DEVICES,
    DEVICE,
    DEVICE_ID,
    DEVICE_NAME,
    DEVICE_MAJOR,
    DEVICE_MINOR,
    EVENTS,
    EVENT,
    PHASE,
    CATEGORY,
    NAME,
    PROCESS,
    START,
    DURATION,
    ARGUMENTS,
    GPU,
    CORRELATION,
    REGISTERS,
    SHARED_MEMORY,
    GRID,
    GRID_SIZE,
    BLOCK,
    BLOCK_SIZE,
    FIELDS,
    NS_DECIMALS = 3,
};

static const CkJsonField fields[FIELDS] = {
    [DEVICES] = {DOCUMENT, .key = "deviceProperties"},
    [DEVICE] = {DEVICES, .key = NULL},
    [DEVICE_ID] = {DEVICE, .key = "id"},
    [DEVICE_NAME] = {DEVICE, .key = "name"},
    [DEVICE_MAJOR] = {DEVICE, .key = "computeMajor"},
    [DEVICE_MINOR] = {DEVICE, .key = "computeMinor"},
    [EVENTS] = {DOCUMENT, .key = "traceEvents"},
    [EVENT] = {EVENTS, .key = NULL},
    [PHASE] = {EVENT, .key = "ph"},
    [CATEGORY] = {EVENT, .key = "cat"},
    [NAME] = {EVENT, .key = "name"},
    [PROCESS] = {EVENT, .key = "pid"},
    [START] = {EVENT, .key = "ts"},
    [DURATION] = {EVENT, .key = "dur"},
    [ARGUMENTS] = {EVENT, .key = "args"},
    [GPU] = {ARGUMENTS, .key = "device"},
    [CORRELATION] = {ARGUMENTS, .key = "correlation"},
    [REGISTERS] = {ARGUMENTS, .key = "registers per thread"},
    [SHARED_MEMORY] = {ARGUMENTS, .key = "shared memory"},
    [GRID] = {ARGUMENTS, .key = "grid"},
    [GRID_SIZE] = {GRID, .key = NULL},
    [BLOCK] = {ARGUMENTS, .key = "block"},
    [BLOCK_SIZE] = {BLOCK, .key = NULL},
};

typedef struct {
    int64_t id, major, minor;
    char name[128];
} Device;

typedef struct {
    CkGpuTrace *trace;
    GArray *correlations; /* of guint32, on AMD's: for each dispatch, the call that launched it */
    GHashTable *calls_in_threads; /* the correlations of those whose grid counts threads */
    GArray *devices;
    Device device;
    bool has_events;

    /* The event in hand. Its members come in any order. */
    CkLaunch launch;
    GString *name;
    int64_t duration, process, correlation;
    bool is_complete, is_kernel;
    int axis;
} Reader;

static bool take_device(Reader *reader, int field, const CkJsonEvent *event)
{
    Device *device = &reader->device;
    if (field == DEVICE && event->type != CK_JSON_END)
        *device = (Device){0};
    else if (field == DEVICE && reader->devices->len < CK_TRACE_MAX_GPUS)
        g_array_append_vals(reader->devices, device, 1);
    else if (field == DEVICE_NAME)
        memcpy(device->name, event->text, MIN(event->length, sizeof device->name - 1));
    else if (field == DEVICE_ID)
        device->id = ck_json_event_fixed(event, 0);
    else if (field == DEVICE_MAJOR)
        device->major = ck_json_event_fixed(event, 0);
    else if (field == DEVICE_MINOR)
        device->minor = ck_json_event_fixed(event, 0);
    return true;
}

static bool begin_event(Reader *reader)
{
    reader->launch = ck_launch_unknown();
    reader->duration = reader->process = reader->correlation = -1;
    reader->is_complete = reader->is_kernel = false;
    g_string_truncate(reader->name, 0);
    return true;
}

/* On ROCm, several versions of PyTorch give these the category of kernels. */
static bool is_copy_or_marker(const char *name)
{
    static const char *const names[] = {
        "CopyHostToDevice",   "CopyDeviceToHost",
        "CopyDeviceToDevice", "CopyHostToDevice2D",
        "CopyDeviceToHost2D", "CopyDeviceToDevice2D",
        "FillBuffer",         "Marker",
        "InternalMarker",     NULL,
    };
    return g_str_has_prefix(name, "MEMORY_COPY_") || g_strv_contains(names, name);
}

static void note_call(Reader *reader)
{
    const char *name = reader->name->str;
    if (reader->correlation >= 0 && (g_str_equal(name, "hipExtModuleLaunchKernel") ||
                                     g_str_equal(name, "hipHccModuleLaunchKernel")))
        g_hash_table_add(reader->calls_in_threads, GUINT_TO_POINTER((guint32)reader->correlation));
}

static bool end_event(Reader *reader, GError **error)
{
    CkLaunch *launch = &reader->launch;
    if (!reader->is_kernel)
        note_call(reader);
    if (!reader->is_complete || !reader->is_kernel || is_copy_or_marker(reader->name->str))
        return true;
    const guint32 correlation = (guint32)reader->correlation;
    if (reader->trace->vendor == CK_VENDOR_AMD)
        g_array_append_val(reader->correlations, correlation);
    launch->name = reader->name->str;
    launch->gpu = launch->gpu < 0 ? reader->process : launch->gpu;
    launch->end = reader->duration < 0 ? -1 : launch->start + reader->duration;
    return ck_gpu_trace_add(reader->trace, launch, error);
}

static bool is_word(const CkJsonEvent *event, const char *word)
{
    const char *start = event->text;
    const char *end = start + event->length;
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    return (size_t)(end - start) == strlen(word) && !g_ascii_strncasecmp(start, word, strlen(word));
}

static void take_member(Reader *reader, int field, const CkJsonEvent *event)
{
    CkLaunch *launch = &reader->launch;
    switch (field) {
    case PHASE:
        reader->is_complete = is_word(event, "X");
        break;
    case CATEGORY:
        reader->is_kernel = is_word(event, "kernel");
        break;
    case NAME:
        ck_json_event_copy(event, reader->name);
        break;
    case PROCESS:
        reader->process = ck_json_event_fixed(event, 0);
        break;
    case START:
        launch->start = ck_json_event_fixed(event, NS_DECIMALS);
        break;
    case DURATION:
        reader->duration = ck_json_event_fixed(event, NS_DECIMALS);
        break;
    case GPU:
        launch->gpu = ck_json_event_fixed(event, 0);
        break;
    case CORRELATION:
        reader->correlation = ck_json_event_fixed(event, 0);
        break;
    case REGISTERS:
        reader->trace->vendor = CK_VENDOR_NVIDIA; /* only its events have these */
        launch->resources.amounts[CK_TRACED_VGPRS] = ck_json_event_fixed(event, 0);
        break;
    case SHARED_MEMORY:
        launch->resources.amounts[CK_TRACED_LDS_BYTES] = ck_json_event_fixed(event, 0);
        break;
    case GRID_SIZE:
    case BLOCK_SIZE:
        if (reader->axis < 3)
            (field == GRID_SIZE ? launch->grid : launch->workgroup)[reader->axis++] =
                (double)ck_json_event_fixed(event, 0);
        break;
    default:
        reader->axis = 0;
    }
}

static bool take_field(int field, const CkJsonEvent *event, void *data, GError **error)
{
    Reader *reader = data;
    if (field < EVENTS)
        return take_device(reader, field, event);
    if (field == EVENT)
        return event->type == CK_JSON_END ? end_event(reader, error) : begin_event(reader);
    reader->has_events = true;
    take_member(reader, field, event);
    return true;
}

static void name_gpu(const Reader *reader)
{
    bool is_listed = false;
    for (guint i = 0; i < reader->devices->len; i++)
        is_listed |=
            ck_gpu_trace_uses_gpu(reader->trace, g_array_index(reader->devices, Device, i).id);
    for (guint i = 0; i < reader->devices->len; i++) {
        const Device *device = &g_array_index(reader->devices, Device, i);
        /* ROCm numbers a kernel's device after the CPUs, unlike this list. The first then serves.
         */
        if (is_listed && !ck_gpu_trace_uses_gpu(reader->trace, device->id))
            continue;
        /* On AMD's the version lacks the last digit, which tells gfx908 from gfx90a. */
        const bool is_nvidia = g_regex_match_simple("NVIDIA|Tesla|GeForce|Quadro|^[AH]\\d00",
                                                    device->name, G_REGEX_RAW, 0);
        g_autofree char *arch = g_strdup_printf("sm_%" G_GINT64_FORMAT "%" G_GINT64_FORMAT,
                                                device->major, device->minor);
        if (is_nvidia)
            reader->trace->vendor = CK_VENDOR_NVIDIA;
        ck_gpu_trace_name_gpu(reader->trace, device->name,
                              is_nvidia && device->major > 0 ? arch : NULL);
    }
}

/* A grid is recorded as its call took it, which for MIOpen's and Tensile's kernels is in threads.
 * This makes sizes and shapes match those from AMD's own profilers. */
static void unify_amd_grids(const Reader *reader, guint first)
{
    for (guint i = 0; i < reader->correlations->len; i++) {
        CkDispatch *dispatch = ck_dispatch_at(reader->trace->dispatches, first + i);
        const guint32 call = g_array_index(reader->correlations, guint32, i);
        const bool in_threads =
            g_hash_table_contains(reader->calls_in_threads, GUINT_TO_POINTER(call));
        for (int axis = 0; axis < 3; axis++) {
            const uint32_t threads = MAX(dispatch->shape.threads[axis], 1);
            uint32_t *count = &dispatch->shape.workgroups[axis];
            if (in_threads)
                *count = *count / threads + (*count % threads > 0);
            else
                dispatch->grid *= threads;
        }
    }
}

bool ck_read_pytorch_json(const char *path, CkGpuTrace *trace, GError **error)
{
    static const CkJsonFormat format = {fields, FIELDS, EVENTS, take_field};
    g_autoptr(GArray) devices = g_array_new(FALSE, FALSE, sizeof(Device));
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GArray) correlations = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GHashTable) calls_in_threads = g_hash_table_new(NULL, NULL);
    Reader reader = {trace, correlations, calls_in_threads, devices, .name = name};
    const guint first = trace->dispatches->rows->len;
    trace->format = "PyTorch trace";
    if (!ck_json_fields_read(path, &format, &reader, error))
        return false;
    name_gpu(&reader);
    if (trace->vendor == CK_VENDOR_AMD)
        unify_amd_grids(&reader, first);
    return reader.has_events || ck_profile_kind_refuse(path, "JSON, but no trace", error);
}
