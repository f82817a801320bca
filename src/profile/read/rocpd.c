/* rocprofv3's database. Its tables are named after the run and change between versions, so only its
 * views are read. */
#include "profile/read/trace_readers.h"

enum {
    NAME,
    START,
    END,
    PROCESS,
    ID,
    GPU,
    GRID,
    WORKGROUP = GRID + 3,
    RESOURCES = WORKGROUP + 3,
};

/* Those after END, which a version may lack. */
static const char *const optional_columns[] = {
    "guid",        "dispatch_id",      "agent_abs_index",
    "grid_x",      "grid_y",           "grid_z",
    "workgroup_x", "workgroup_y",      "workgroup_z",
    "vgpr_count",  "accum_vgpr_count", "sgpr_count",
    "lds_size",    "scratch_size",     NULL,
};

typedef struct {
    CkGpuTrace *trace;
    GHashTable *rows; /* "PROCESS ID" -> row + 1; NULL when there are no counters */
} Reader;

static char *dispatch_key(CkSqliteRow *row, int process, int id)
{
    const char *guid = ck_sqlite_text(row, process);
    return g_strdup_printf("%.64s %" G_GINT64_FORMAT, guid ? guid : "", ck_sqlite_int(row, id, -1));
}

static bool take_launch(CkSqliteRow *row, void *data, GError **error)
{
    const Reader *reader = data;
    CkLaunch launch = {
        .name = ck_sqlite_text(row, NAME),
        .id = ck_sqlite_int(row, ID, -1),
        .gpu = ck_sqlite_int(row, GPU, -1),
        .start = ck_sqlite_int(row, START, -1),
        .end = ck_sqlite_int(row, END, -1),
        .grid_counts_threads = true,
    };
    for (int i = 0; i < 3; i++) {
        launch.grid[i] = (double)ck_sqlite_int(row, GRID + i, i > 0);
        launch.workgroup[i] = (double)ck_sqlite_int(row, WORKGROUP + i, i > 0);
    }
    for (int i = 0; i < CK_TRACED_COUNT; i++)
        launch.resources.amounts[i] = ck_sqlite_int(row, RESOURCES + i, -1);
    if (reader->rows)
        g_hash_table_insert(reader->rows, dispatch_key(row, PROCESS, ID),
                            GUINT_TO_POINTER(reader->trace->dispatches->rows->len + 1));
    return ck_gpu_trace_add(reader->trace, &launch, error);
}

static bool expect_counters(G_GNUC_UNUSED CkSqliteRow *row, void *data,
                            G_GNUC_UNUSED GError **error)
{
    ((Reader *)data)->rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return true;
}

static bool take_counter(CkSqliteRow *row, void *data, GError **error)
{
    const Reader *reader = data;
    g_autofree char *key = dispatch_key(row, 0, 1);
    const guint found = GPOINTER_TO_UINT(g_hash_table_lookup(reader->rows, key));
    const char *name = ck_sqlite_text(row, 2);
    return !found || !name ||
           ck_gpu_trace_count(reader->trace, found - 1, name, ck_sqlite_double(row, 3), error);
}

static bool take_agent(CkSqliteRow *row, void *trace, G_GNUC_UNUSED GError **error)
{
    if (ck_gpu_trace_uses_gpu(trace, ck_sqlite_int(row, 0, -1)))
        ck_gpu_trace_name_gpu(trace, ck_sqlite_text(row, 1), ck_sqlite_text(row, 2));
    return true;
}

static bool read_launches(CkSqlite *database, Reader *reader, GError **error)
{
    g_autofree char *columns = ck_sqlite_column_list(database, "kernels", optional_columns);
    g_autofree char *query = g_strdup_printf("SELECT name, start, `end`, %s FROM kernels", columns);
    if (!ck_sqlite_each_row(database, query, take_launch, reader, error))
        return false;
    if (!reader->rows)
        return true;
    return ck_sqlite_each_selected(
        database, "counters_collection",
        (const char *[]){"guid", "dispatch_id", "counter_name", "value", NULL}, take_counter,
        reader, error);
}

bool ck_read_rocpd(CkSqlite *database, CkGpuTrace *trace, GError **error)
{
    Reader reader = {.trace = trace};
    trace->format = "rocpd database";
    if (ck_sqlite_has_table(database, "counters_collection") &&
        !ck_sqlite_each_row(database, "SELECT 1 FROM counters_collection LIMIT 1", expect_counters,
                            &reader, error))
        return false;
    const bool read = read_launches(database, &reader, error);
    g_clear_pointer(&reader.rows, g_hash_table_unref);
    return read &&
           ck_sqlite_each_selected(database, "rocpd_info_agent",
                                   (const char *[]){"absolute_index", "product_name", "name", NULL},
                                   take_agent, trace, error);
}
