/* The SQLite export of Nsight Systems. It leaves out the tables that would be empty. */
#include "base/text.h"
#include "profile/read/trace_readers.h"

#define KERNELS "CUPTI_ACTIVITY_KIND_KERNEL"
#define GRAPHS "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"

enum {
    NAME,
    START,
    END,
    GPU,
    GRID,
    BLOCK = GRID + 3,
    REGISTERS = BLOCK + 3,
    STATIC_SHARED,
    DYNAMIC_SHARED,
    LOCAL,
    PROCESS,
    PID_SHIFT = 24, /* where a globalPid holds the pid */
    PID_MASK = 0xffffff,
};

/* Those after END. */
static const char *const optional_columns[] = {
    "deviceId",
    "gridX",
    "gridY",
    "gridZ",
    "blockX",
    "blockY",
    "blockZ",
    "registersPerThread",
    "staticSharedMemory",
    "dynamicSharedMemory",
    "localMemoryPerThread",
    "globalPid",
    NULL,
};

typedef struct {
    CkGpuTrace *trace;
    int64_t session_start; /* from which the file's times count, in ns since 1970 */
    GHashTable *gpus;      /* device_key -> the GPU's id + 1 */
} Reader;

static bool take_session_start(CkSqliteRow *row, void *data, G_GNUC_UNUSED GError **error)
{
    ((Reader *)data)->session_start = ck_sqlite_int(row, 0, 0);
    return true;
}

/* Each process numbers the GPUs that CUDA_VISIBLE_DEVICES leaves it from 0. */
static void *device_key(int64_t pid, int64_t device)
{
    return GSIZE_TO_POINTER((pid & PID_MASK) << PID_SHIFT | (device & PID_MASK));
}

static bool take_device(CkSqliteRow *row, void *data, G_GNUC_UNUSED GError **error)
{
    const Reader *reader = data;
    const int64_t gpu = ck_sqlite_int(row, 2, -1);
    if (gpu >= 0)
        g_hash_table_insert(reader->gpus,
                            device_key(ck_sqlite_int(row, 0, -1), ck_sqlite_int(row, 1, -1)),
                            GSIZE_TO_POINTER((gsize)gpu + 1));
    return true;
}

static int64_t read_gpu(const Reader *reader, CkSqliteRow *row)
{
    const int64_t device = ck_sqlite_int(row, GPU, -1);
    const int64_t pid = ck_sqlite_int(row, PROCESS, 0) >> PID_SHIFT;
    const gsize found =
        GPOINTER_TO_SIZE(g_hash_table_lookup(reader->gpus, device_key(pid, device)));
    return found ? (int64_t)(found - 1) : device;
}

/* On one clock for all files, which tells the ranks of a run from runs that followed each other. */
static int64_t read_time(const Reader *reader, CkSqliteRow *row, int column)
{
    int64_t time = ck_sqlite_int(row, column, G_MININT64);
    return __builtin_add_overflow(time, reader->session_start, &time) ? -1 : MAX(time, -1);
}

static bool take_launch(CkSqliteRow *row, void *data, GError **error)
{
    const Reader *reader = data;
    CkLaunch launch = ck_launch_unknown();
    launch.name = ck_sqlite_text(row, NAME);
    launch.gpu = read_gpu(reader, row);
    launch.start = read_time(reader, row, START);
    launch.end = read_time(reader, row, END);
    for (int i = 0; i < 3; i++) {
        launch.grid[i] = (double)ck_sqlite_int(row, GRID + i, i > 0);
        launch.workgroup[i] = (double)ck_sqlite_int(row, BLOCK + i, i > 0);
    }
    int64_t *amounts = launch.resources.amounts;
    amounts[CK_TRACED_VGPRS] = ck_sqlite_int(row, REGISTERS, -1);
    amounts[CK_TRACED_SCRATCH_BYTES] = ck_sqlite_int(row, LOCAL, -1);
    if (__builtin_add_overflow(ck_sqlite_int(row, STATIC_SHARED, -1),
                               ck_sqlite_int(row, DYNAMIC_SHARED, 0),
                               &amounts[CK_TRACED_LDS_BYTES]))
        amounts[CK_TRACED_LDS_BYTES] = -1;
    return ck_gpu_trace_add(reader->trace, &launch, error);
}

static bool take_gpu(CkSqliteRow *row, void *trace, G_GNUC_UNUSED GError **error)
{
    const char *major = ck_sqlite_text(row, 2);
    g_autofree char *arch = major ? g_strconcat("sm_", major, ck_sqlite_text(row, 3), NULL) : NULL;
    if (ck_gpu_trace_uses_gpu(trace, ck_sqlite_int(row, 0, -1)))
        ck_gpu_trace_name_gpu(trace, ck_sqlite_text(row, 1), arch);
    return true;
}

static bool warn_of_graphs(CkSqliteRow *row, void *data, G_GNUC_UNUSED GError **error)
{
    CkGpuTrace *trace = data;
    const int64_t count = ck_sqlite_int(row, 0, 0);
    g_autofree char *time = ck_format_seconds(ck_sqlite_double(row, 1) / 1e9);
    if (count == 0)
        return true;
    trace->dispatches->lacks = "the kernels of its CUDA graphs";
    ck_strings_addf(trace->warnings,
                    "%s lacks the kernels of %" G_GINT64_FORMAT " CUDA graph launch%s, which "
                    "took %s; nsys records them with --cuda-graph-trace=node",
                    ck_gpu_trace_file(trace), count, count == 1 ? "" : "es", time);
    return true;
}

bool ck_read_nsys(CkSqlite *database, CkGpuTrace *trace, GError **error)
{
    trace->format = "nsys database";
    trace->vendor = CK_VENDOR_NVIDIA;
    if (ck_sqlite_has_table(database, GRAPHS) &&
        !ck_sqlite_each_row(database, "SELECT count(*), total(`end` - start) FROM " GRAPHS,
                            warn_of_graphs, trace, error))
        return false;
    if (!ck_sqlite_has_table(database, KERNELS))
        return true;
    g_autofree char *columns = ck_sqlite_column_list(database, KERNELS, optional_columns);
    g_autofree char *query =
        g_strdup_printf("SELECT StringIds.value, start, `end`, %s FROM " KERNELS
                        " LEFT JOIN StringIds ON StringIds.id = demangledName",
                        columns);
    g_autoptr(GHashTable) gpus = g_hash_table_new(NULL, NULL);
    Reader reader = {trace, .gpus = gpus};
    return ck_sqlite_each_selected(database, "TARGET_INFO_SESSION_START_TIME",
                                   (const char *[]){"utcEpochNs", NULL}, take_session_start,
                                   &reader, error) &&
           ck_sqlite_each_selected(database, "TARGET_INFO_CUDA_DEVICE",
                                   (const char *[]){"pid", "cudaId", "gpuId", NULL}, take_device,
                                   &reader, error) &&
           ck_sqlite_each_row(database, query, take_launch, &reader, error) &&
           ck_sqlite_each_selected(
               database, "TARGET_INFO_GPU",
               (const char *[]){"id", "name", "computeMajor", "computeMinor", NULL}, take_gpu,
               trace, error);
}
