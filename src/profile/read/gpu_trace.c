#include "profile/read/gpu_trace.h"

#include "base/text.h"

#include <math.h>

typedef struct {
    int64_t start, end;
} Interval;

CkLaunch ck_launch_unknown(void)
{
    return (CkLaunch){.id = -1,
                      .gpu = -1,
                      .start = -1,
                      .end = -1,
                      .grid = {0, 1, 1},
                      .workgroup = {0, 1, 1},
                      .resources = {{-1, -1, -1, -1, -1}}};
}

static void clear_gpu(void *gpu)
{
    g_clear_pointer(&((CkTracedGpu *)gpu)->intervals, g_array_unref);
}

CkGpuTrace *ck_gpu_trace_new(CkDispatches *dispatches, GHashTable *system, GPtrArray *warnings)
{
    CkGpuTrace *trace = g_new(CkGpuTrace, 1);
    *trace = (CkGpuTrace){
        .dispatches = dispatches,
        .system = system,
        .warnings = warnings,
        .vendor = CK_VENDOR_AMD,
        .files = ck_strings_new(),
        .gpus = g_array_new(FALSE, FALSE, sizeof(CkTracedGpu)),
        .resources = g_array_new(FALSE, FALSE, sizeof(CkTracedResources)),
        .counters = ck_strings_new(),
        .first = G_MAXINT64,
    };
    g_array_set_clear_func(trace->gpus, clear_gpu);
    return trace;
}

void ck_gpu_trace_free(CkGpuTrace *trace)
{
    if (!trace)
        return;
    g_ptr_array_unref(trace->files);
    g_array_unref(trace->gpus);
    g_array_unref(trace->resources);
    g_ptr_array_unref(trace->counters);
    g_free(trace);
}

int64_t ck_gpu_trace_span(const CkGpuTrace *trace)
{
    return MAX(trace->last - trace->first, 0);
}

const int64_t *ck_gpu_trace_resources(const CkGpuTrace *trace, const char *kernel)
{
    const guint index = ck_dispatches_kernel(trace->dispatches, kernel);
    return g_array_index(trace->resources, CkTracedResources, index).amounts;
}

const char *ck_gpu_trace_file(const CkGpuTrace *trace)
{
    return trace->files->pdata[trace->files->len - 1];
}

static bool fail_beyond(const CkGpuTrace *trace, uint64_t limit, const char *what, GError **error)
{
    g_autofree char *count = ck_format_count(limit);
    return ck_fail(error, CK_ERROR_LIMIT, "%s has more than %s %s", ck_gpu_trace_file(trace), count,
                   what);
}

static CkTracedGpu *find_gpu(const CkGpuTrace *trace, int64_t number)
{
    for (guint i = trace->gpus->len; i-- > 0;) {
        CkTracedGpu *gpu = &g_array_index(trace->gpus, CkTracedGpu, i);
        if (gpu->file + 1 < trace->files->len)
            break;
        if (gpu->number == number)
            return gpu;
    }
    return NULL;
}

bool ck_gpu_trace_uses_gpu(const CkGpuTrace *trace, int64_t number)
{
    return find_gpu(trace, number) != NULL;
}

static bool note_interval(CkGpuTrace *trace, const CkLaunch *launch, GError **error)
{
    CkTracedGpu *gpu = find_gpu(trace, launch->gpu);
    if (!gpu) {
        if (trace->gpus->len == CK_TRACE_MAX_GPUS)
            return fail_beyond(trace, CK_TRACE_MAX_GPUS, "GPUs", error);
        const CkTracedGpu added = {trace->files->len - 1, launch->gpu,
                                   .intervals = g_array_new(FALSE, FALSE, sizeof(Interval))};
        g_array_append_val(trace->gpus, added);
        gpu = &g_array_index(trace->gpus, CkTracedGpu, trace->gpus->len - 1);
    }
    const Interval interval = {launch->start, launch->end};
    g_array_append_val(gpu->intervals, interval);
    gpu->dispatches++;
    trace->first = MIN(trace->first, launch->start);
    trace->last = MAX(trace->last, launch->end);
    return true;
}

static void note_resources(CkGpuTrace *trace, guint kernel, const CkLaunch *launch)
{
    if (kernel == trace->resources->len) {
        g_array_append_val(trace->resources, launch->resources);
        trace->name_bytes += strlen(launch->name);
    }
    int64_t *most = g_array_index(trace->resources, CkTracedResources, kernel).amounts;
    for (int i = 0; i < CK_TRACED_COUNT; i++)
        most[i] = MAX(most[i], launch->resources.amounts[i]);
}

/* `name`, or if blanks surround it a copy without them, which `*copy` then owns. */
static const char *trimmed(const char *name, char **copy)
{
    if (!name || !*name || (name[0] != ' ' && name[strlen(name) - 1] != ' '))
        return name ? name : "";
    return *copy = g_strstrip(g_strdup(name));
}

bool ck_gpu_trace_add(CkGpuTrace *trace, const CkLaunch *launch, GError **error)
{
    GArray *rows = trace->dispatches->rows;
    if (rows->len == CK_MAX_DISPATCHES)
        return fail_beyond(trace, CK_MAX_DISPATCHES, "dispatches", error);
    if (trace->name_bytes > CK_TRACE_MAX_NAME_BYTES)
        return fail_beyond(trace, CK_TRACE_MAX_NAME_BYTES, "bytes of kernel names", error);
    g_autofree char *copy = NULL;
    const char *name = trimmed(launch->name, &copy);
    if (!*name)
        return ck_fail(error, CK_ERROR_FORMAT, "%s: dispatch %u names no kernel",
                       ck_gpu_trace_file(trace), rows->len);
    /* Profilers write 0 for both times when they have neither. */
    const bool timed = launch->start >= 0 && launch->end >= launch->start && launch->end > 0;
    const double grid = launch->grid[0] * launch->grid[1] * launch->grid[2];
    const CkDispatch dispatch = {
        .id = launch->id >= 0 ? launch->id : rows->len,
        .kernel = ck_dispatches_kernel(trace->dispatches, name),
        .grid = grid > 0 && isfinite(grid) ? grid : 0,
        .duration = timed ? (double)(launch->end - launch->start) : NAN,
        .shape = launch->grid_counts_threads
                     ? ck_shape_of_threads(launch->grid, launch->workgroup)
                     : ck_shape_of_workgroups(launch->grid, launch->workgroup),
    };
    g_array_append_val(rows, dispatch);
    note_resources(trace, dispatch.kernel, launch);
    trace->untimed += !timed;
    return !timed || note_interval(trace, launch, error);
}

bool ck_gpu_trace_count(CkGpuTrace *trace, guint row, const char *counter, double value,
                        GError **error)
{
    CkDispatches *dispatches = trace->dispatches;
    g_autofree char *copy = NULL;
    counter = trimmed(counter, &copy);
    if (!*counter)
        return ck_fail(error, CK_ERROR_FORMAT, "%s: a counter of dispatch %u has no name",
                       ck_gpu_trace_file(trace), row);
    if (isnan(value))
        return true;
    GArray *values = ck_dispatches_counter(dispatches, counter);
    if (values->len == 0)
        g_ptr_array_add(trace->counters, g_strdup(counter));
    if ((uint64_t)trace->counters->len * dispatches->rows->len > CK_TRACE_MAX_COUNTER_VALUES)
        return fail_beyond(trace, CK_TRACE_MAX_COUNTER_VALUES, "values of counters", error);
    const double before = row < values->len ? g_array_index(values, double, row) : NAN;
    ck_counter_set(values, row, isnan(before) ? value : before + value);
    return true;
}

void ck_gpu_trace_name_gpu(CkGpuTrace *trace, const char *model, const char *arch)
{
    if (g_hash_table_size(trace->system) > 0)
        return;
    if (model && *model && !g_str_equal(model, "unknown"))
        g_hash_table_insert(trace->system, g_strdup("gpu_model"), g_strdup(model));
    if (arch && *arch)
        g_hash_table_insert(trace->system, g_strdup("gpu_arch"), g_strdup(arch));
}

static int by_start(const void *left, const void *right)
{
    const Interval *a = left;
    const Interval *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static bool is_in_order(const GArray *intervals)
{
    for (guint i = 1; i < intervals->len; i++)
        if (g_array_index(intervals, Interval, i).start <
            g_array_index(intervals, Interval, i - 1).start)
            return false;
    return true;
}

/* Kernels of several streams overlap, and count once. */
static int64_t covered_time(GArray *intervals)
{
    if (!is_in_order(intervals))
        g_array_sort(intervals, by_start);
    int64_t covered = 0;
    int64_t reached = 0;
    for (guint i = 0; i < intervals->len; i++) {
        const Interval *interval = &g_array_index(intervals, Interval, i);
        covered += MAX(interval->end - MAX(interval->start, reached), 0);
        reached = MAX(reached, interval->end);
    }
    return covered;
}

static int by_file_and_number(const void *left, const void *right)
{
    const CkTracedGpu *a = left;
    const CkTracedGpu *b = right;
    if (a->file != b->file)
        return a->file > b->file ? 1 : -1;
    return (a->number > b->number) - (a->number < b->number);
}

void ck_gpu_trace_finish(CkGpuTrace *trace)
{
    for (guint i = 0; i < trace->gpus->len; i++) {
        CkTracedGpu *gpu = &g_array_index(trace->gpus, CkTracedGpu, i);
        gpu->busy = covered_time(gpu->intervals);
        clear_gpu(gpu);
    }
    g_array_sort(trace->gpus, by_file_and_number);
    if (trace->counters->len > 0)
        ck_dispatches_finish(trace->dispatches);
    if (trace->untimed > 0 && !trace->dispatches->totals)
        ck_strings_addf(trace->warnings,
                        "%s: %u of %u dispatches have no time, or end before they start, and add "
                        "nothing to the totals",
                        ck_gpu_trace_file(trace), trace->untimed, trace->dispatches->rows->len);
}
