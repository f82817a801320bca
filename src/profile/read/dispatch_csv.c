#include "base/text.h"
#include "profile/read/trace_readers.h"

#include <math.h>

enum {
    ID,
    GPU,
    START,
    END,
    GRID,
    WORKGROUP = GRID + 3,
    RESOURCES = WORKGROUP + 3,
    NUMBERS = RESOURCES + CK_TRACED_COUNT,
    MOST_DIGITS = 18,
};

/* As the versions of rocprofv3 and rocprof call each. */
static const char *const titles[NUMBERS][5] = {
    [ID] = {"Dispatch_Id", "Dispatch_ID", "Index"},
    [GPU] = {"Agent_Id", "GPU_ID", "gpu-id"},
    [START] = {"Start_Timestamp", "BeginNs"},
    [END] = {"End_Timestamp", "EndNs"},
    [GRID] = {"Grid_Size_X", "Grid_Size", "grd"},
    [GRID + 1] = {"Grid_Size_Y"},
    [GRID + 2] = {"Grid_Size_Z"},
    [WORKGROUP] = {"Workgroup_Size_X", "Workgroup_Size", "wgr"},
    [WORKGROUP + 1] = {"Workgroup_Size_Y"},
    [WORKGROUP + 2] = {"Workgroup_Size_Z"},
    [RESOURCES + CK_TRACED_VGPRS] = {"VGPR_Count", "Arch_VGPR", "arch_vgpr", "vgpr"},
    [RESOURCES + CK_TRACED_AGPRS] = {"Accum_VGPR_Count", "Accum_VGPR", "accum_vgpr"},
    [RESOURCES + CK_TRACED_SGPRS] = {"SGPR_Count", "SGPR", "sgpr"},
    [RESOURCES +
        CK_TRACED_LDS_BYTES] = {"LDS_Block_Size", "Group_Segment_Size", "LDS_Per_Workgroup", "lds"},
    [RESOURCES + CK_TRACED_SCRATCH_BYTES] = {"Scratch_Size", "Private_Segment_Size",
                                             "Scratch_Per_Workitem", "scr"},
};

typedef struct {
    CkGpuTrace *trace;
    guint lines;
    int name;
    int numbers[NUMBERS];
    int counter_name, counter_value; /* where each counter has a row */
    GArray *counter_columns;         /* of int, where each has a column */
    GHashTable *rows;                /* dispatch id -> its row + 1, where each counter has a row */
    GArray *starts;                  /* of int64_t, by row */
    GHashTable *earlier_counters;    /* those of the passes before */
} Reader;

static int keep_first(CkCsv *csv, const char *const *choices)
{
    int column = -1;
    for (; *choices && column < 0; choices++)
        column = ck_csv_keep_titled(csv, *choices);
    return column;
}

static bool is_read_otherwise(const Reader *reader, int column)
{
    for (int i = 0; i < NUMBERS; i++)
        if (reader->numbers[i] == column)
            return true;
    return column == reader->name;
}

/* rocprof has a column for each counter, beside its own. */
static void keep_counter_columns(Reader *reader, CkCsv *csv)
{
    static const char *const own[] = {
        "queue-id",       "queue-index", "pid",        "tid",
        "fbar",           "sig",         "obj",        "wave_size",
        "DispatchNs",     "CompleteNs",  "DurationNs", "Queue_ID",
        "Queue_Index",    "PID",         "TID",        "Wave_Size",
        "Correlation_ID", "Kernel_ID",   "",           NULL,
    };
    for (int i = 0; i < ck_csv_columns(csv); i++) {
        if (is_read_otherwise(reader, i) || g_strv_contains(own, ck_csv_title(csv, i)))
            continue;
        ck_csv_keep(csv, i);
        g_array_append_val(reader->counter_columns, i);
    }
}

/* The first row tells a column of remarks from a counter's. */
static void drop_text_columns(Reader *reader, const CkCsv *csv)
{
    for (guint i = reader->counter_columns->len; i-- > 0;)
        if (!ck_csv_number(csv, g_array_index(reader->counter_columns, int, i), &(double){0}, NULL))
            g_array_remove_index(reader->counter_columns, i);
}

static bool take_header(CkCsv *csv, void *data, GError **error)
{
    Reader *reader = data;
    reader->name = keep_first(csv, (const char *[]){"Kernel_Name", "KernelName", NULL});
    for (int i = 0; i < NUMBERS; i++)
        reader->numbers[i] = keep_first(csv, titles[i]);
    reader->counter_name = ck_csv_keep_titled(csv, "Counter_Name");
    reader->counter_value = ck_csv_keep_titled(csv, "Counter_Value");
    if (reader->counter_name >= 0 || reader->counter_value >= 0) {
        reader->trace->format = "rocprofv3 counters";
        return (reader->numbers[ID] >= 0 &&
                MIN(reader->counter_name, reader->counter_value) >= 0) ||
               ck_csv_fail(csv, error, CK_ERROR_FORMAT,
                           "counters need the columns Dispatch_Id, Counter_Name and Counter_Value");
    }
    const int gpu = reader->numbers[GPU];
    const bool is_v3 = gpu < 0 ? g_str_equal(ck_csv_title(csv, reader->name), "Kernel_Name")
                               : g_str_equal(ck_csv_title(csv, gpu), "Agent_Id");
    reader->trace->format = is_v3 ? "rocprofv3 kernel trace" : "rocprof CSV";
    if (!is_v3)
        keep_counter_columns(reader, csv);
    return true;
}

/* Timestamps pass 2^53, where a double would lose nanoseconds. -1 for an empty field. */
static bool read_whole(const CkCsv *csv, int column, int64_t *number, GError **error)
{
    const char *text = ck_csv_field(csv, column);
    const char *at = text;
    uint64_t value = 0;
    for (; g_ascii_isdigit(*at); at++)
        value = value * 10 + (uint64_t)(*at - '0');
    const bool fits = at - text <= MOST_DIGITS + 1 && value <= G_MAXINT64;
    *number = *text ? (int64_t)value : -1;
    if (fits && (!*at || (*at == '.' && !at[1 + strspn(at + 1, "0")])))
        return true;
    double real = 0;
    if (!ck_csv_number(csv, column, &real, error))
        return false;
    *number = real >= 0 && real < 0x1p53 ? (int64_t)real : -1;
    if (isnan(real) || (real == (double)*number && !strpbrk(text, "eE")))
        return true;
    return ck_csv_fail(csv, error, CK_ERROR_FORMAT,
                       "%s is '%.40s', where the profiler writes a whole number\n"
                       "A spreadsheet may have rounded it. Use the file as the profiler wrote it.",
                       ck_csv_title(csv, column), text);
}

/* "Agent 4" or "4" */
static int64_t read_gpu(const CkCsv *csv, int column)
{
    const char *text = ck_csv_field(csv, column);
    text += strcspn(text, G_CSET_DIGITS);
    return *text ? g_ascii_strtoll(text, NULL, 10) : -1;
}

static bool read_launch(const Reader *reader, const CkCsv *csv, CkLaunch *launch, GError **error)
{
    int64_t numbers[NUMBERS];
    for (int i = 0; i < NUMBERS; i++) {
        const int column = reader->numbers[i];
        numbers[i] = -1;
        if (i != GPU && column >= 0 && !read_whole(csv, column, &numbers[i], error))
            return false;
    }
    *launch = (CkLaunch){
        .name = ck_csv_field(csv, reader->name),
        .id = numbers[ID],
        .gpu = read_gpu(csv, reader->numbers[GPU]),
        .start = numbers[START],
        .end = numbers[END],
        .grid_counts_threads = true,
    };
    for (int i = 0; i < 3; i++) {
        launch->grid[i] = (double)MAX(numbers[GRID + i], i > 0);
        launch->workgroup[i] = (double)MAX(numbers[WORKGROUP + i], i > 0);
    }
    memcpy(launch->resources.amounts, numbers + RESOURCES, sizeof launch->resources.amounts);
    return *launch->name || ck_csv_fail(csv, error, CK_ERROR_FORMAT, "the row names no kernel");
}

static bool count(Reader *reader, const CkCsv *csv, guint row, const char *name, int column,
                  GError **error)
{
    double value = 0;
    if (g_hash_table_contains(reader->earlier_counters, name))
        return true;
    return ck_csv_number(csv, column, &value, error) &&
           ck_gpu_trace_count(reader->trace, row, name, value, error);
}

/* The row of a dispatch that an earlier line began, or -1. */
static int64_t find_row(const Reader *reader, const CkLaunch *launch)
{
    const CkDispatches *dispatches = reader->trace->dispatches;
    const guint found =
        GPOINTER_TO_UINT(g_hash_table_lookup(reader->rows, GSIZE_TO_POINTER(launch->id)));
    if (!found)
        return -1;
    const guint row = found - 1;
    g_autofree char *name = g_strstrip(g_strdup(launch->name));
    if (!g_str_equal(name, dispatches->kernels->pdata[ck_dispatch_at(dispatches, row)->kernel]))
        return -1;
    /* Each process counts its dispatches from 1. */
    const bool same_start = reader->trace->is_later_pass ||
                            g_array_index(reader->starts, int64_t, row) == launch->start;
    return same_start ? (int64_t)row : -1;
}

static void remember_row(Reader *reader, int64_t id, guint row)
{
    g_hash_table_insert(reader->rows, GSIZE_TO_POINTER(id), GUINT_TO_POINTER(row + 1));
}

static bool take_counter_row(Reader *reader, const CkCsv *csv, const CkLaunch *launch,
                             GError **error)
{
    int64_t row = find_row(reader, launch);
    if (launch->id < 0)
        return ck_csv_fail(csv, error, CK_ERROR_FORMAT, "the row has no Dispatch_Id");
    if (row < 0 && reader->trace->is_later_pass)
        return ck_csv_fail(csv, error, CK_ERROR_FORMAT,
                           "the first pass has no such dispatch, so the passes cannot be joined\n"
                           "Name one of the files.");
    if (row < 0) {
        row = reader->trace->dispatches->rows->len;
        if (!ck_gpu_trace_add(reader->trace, launch, error))
            return false;
        remember_row(reader, launch->id, (guint)row);
        g_array_set_size(reader->starts, (guint)row);
        g_array_append_val(reader->starts, launch->start);
    }
    return count(reader, csv, (guint)row, ck_csv_field(csv, reader->counter_name),
                 reader->counter_value, error);
}

static bool take_row(CkCsv *csv, void *data, GError **error)
{
    Reader *reader = data;
    CkLaunch launch;
    if (!read_launch(reader, csv, &launch, error))
        return false;
    if (reader->counter_name >= 0)
        return take_counter_row(reader, csv, &launch, error);
    const guint row = reader->trace->dispatches->rows->len;
    if (reader->lines++ == 0)
        drop_text_columns(reader, csv);
    if (!ck_gpu_trace_add(reader->trace, &launch, error))
        return false;
    for (guint i = 0; i < reader->counter_columns->len; i++) {
        const int column = g_array_index(reader->counter_columns, int, i);
        if (!count(reader, csv, row, ck_csv_title(csv, column), column, error))
            return false;
    }
    return true;
}

static void recall_earlier_passes(Reader *reader)
{
    const CkGpuTrace *trace = reader->trace;
    for (guint row = 0; row < trace->dispatches->rows->len; row++)
        remember_row(reader, ck_dispatch_at(trace->dispatches, row)->id, row);
    for (guint i = 0; i < trace->counters->len; i++)
        g_hash_table_add(reader->earlier_counters, trace->counters->pdata[i]);
}

bool ck_read_dispatch_csv(const char *path, const char *name_title, CkGpuTrace *trace,
                          GError **error)
{
    const char *const required[] = {name_title, NULL};
    const CkCsvFormat format = {required, take_header, .on_row = take_row};
    g_autoptr(GArray) counter_columns = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) starts = g_array_new(FALSE, TRUE, sizeof(int64_t));
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) earlier_counters = g_hash_table_new(g_str_hash, g_str_equal);
    Reader reader = {trace, .counter_columns = counter_columns, .rows = rows, .starts = starts,
                     .earlier_counters = earlier_counters};
    if (trace->is_later_pass)
        recall_earlier_passes(&reader);
    if (!ck_dispatches_read_csv(trace->dispatches, path, &format, &reader, trace->warnings, error))
        return false;
    ck_read_agent_csv(path, trace);
    return true;
}
