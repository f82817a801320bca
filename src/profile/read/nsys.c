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
    NULL,
};

static bool take_launch(CkSqliteRow *row, void *trace, GError **error)
{
    CkLaunch launch = ck_launch_unknown();
    launch.name = ck_sqlite_text(row, NAME);
    launch.gpu = ck_sqlite_int(row, GPU, -1);
    launch.start = ck_sqlite_int(row, START, -1);
    launch.end = ck_sqlite_int(row, END, -1);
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
    return ck_gpu_trace_add(trace, &launch, error);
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
    if (count > 0)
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
    return ck_sqlite_each_row(database, query, take_launch, trace, error) &&
           ck_sqlite_each_selected(
               database, "TARGET_INFO_GPU",
               (const char *[]){"id", "name", "computeMajor", "computeMinor", NULL}, take_gpu,
               trace, error);
}
