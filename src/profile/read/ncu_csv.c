#include "profile/read/ncu_csv.h"

#include "base/path.h"
#include "base/text.h"
#include "format/number.h"

#include <math.h>

#define DEVICE_NAME "device__attribute_display_name"

static const char *const required[] = {"Process ID", "ID", "Kernel Name", NULL};

/* The details page shows a section's labels in place of the metrics' names. */
static const struct {
    const char *label;
    const char *metric;
} aliases[] = {
    {"Duration", CK_NCU_DURATION},
    {"Compute (SM) Throughput", "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"DRAM Throughput", "dram__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
     "dram__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"Achieved Occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"},
    {"Theoretical Occupancy", "sm__maximum_warps_per_active_cycle_pct"},
    {"Registers Per Thread", "launch__registers_per_thread"},
    {"Static Shared Memory Per Block", "launch__shared_mem_per_block_static"},
    {"Dynamic Shared Memory Per Block", "launch__shared_mem_per_block_dynamic"},
    {"L1/TEX Hit Rate", "l1tex__t_sector_hit_rate.pct"},
    {"L1/TEX Cache Throughput", "l1tex__throughput.avg.pct_of_peak_sustained_active"},
    {"L2 Cache Throughput", CK_NCU_PEAK("lts__throughput")},
    {"SM Active Cycles", "sm__cycles_active.avg"},
    {"Elapsed Cycles", "gpc__cycles_elapsed.max"},
    {"Waves Per SM", "launch__waves_per_multiprocessor"},
    {"Block Limit Registers", "launch__occupancy_limit_registers"},
    {"Block Limit Shared Mem", "launch__occupancy_limit_shared_mem"},
    {"Block Limit Warps", "launch__occupancy_limit_warps"},
    {"Block Limit SM", "launch__occupancy_limit_blocks"},
    {"L2 Hit Rate", "lts__t_sector_hit_rate.pct"},
};

static const struct {
    const char *unit;
    double scale;
} scales[] = {
    {"us", 1e3},     {"usecond", 1e3}, {"ms", 1e6},    {"msecond", 1e6}, {"s", 1e9},
    {"second", 1e9}, {"Kbyte", 1e3},   {"Mbyte", 1e6}, {"Gbyte", 1e9},   {"Tbyte", 1e12},
    {"Khz", 1e3},    {"Mhz", 1e6},     {"Ghz", 1e9},
};

typedef struct {
    CkDispatches *dispatches;
    GHashTable *wanted;
    GHashTable *system;
    char decimal_mark;
    int id, name, grid, block, capability, device;
    int metric_name, metric_unit, metric_value; /* -1 on the raw page */
    GArray *bindings;                           /* of the current row */
    guint last_metrics;   /* rows of the details page for the latest dispatch */
    guint fewest_metrics; /* and for any before it */
} Reader;

/* "Kbyte/block" scales as "Kbyte" does. */
static double unit_scale(const char *unit)
{
    const size_t length = strcspn(unit, "/");
    for (size_t i = 0; i < G_N_ELEMENTS(scales); i++)
        if (strlen(scales[i].unit) == length && strncmp(unit, scales[i].unit, length) == 0)
            return scales[i].scale;
    return 1;
}

/* Adds a binding under each of the metric's names that is asked for. */
static void bind(Reader *reader, const char *name, int column, double scale)
{
    const char *names[] = {name, NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_str_equal(name, aliases[i].label))
            names[1] = aliases[i].metric;
    for (size_t i = 0; i < G_N_ELEMENTS(names) && names[i]; i++) {
        if (!g_hash_table_contains(reader->wanted, names[i]) &&
            !g_str_equal(names[i], CK_NCU_DURATION))
            continue;
        const CkCounterColumn binding = {
            column, ck_dispatches_counter(reader->dispatches, names[i]), scale};
        g_array_append_val(reader->bindings, binding);
    }
}

static bool take_header(CkCsv *csv, void *data, GError **error)
{
    Reader *reader = data;
    ck_csv_set_decimal_mark(csv, reader->decimal_mark);
    reader->id = ck_csv_keep_titled(csv, "ID");
    reader->name = ck_csv_keep_titled(csv, "Kernel Name");
    reader->grid = ck_csv_keep_titled(csv, "Grid Size");
    reader->block = ck_csv_keep_titled(csv, "Block Size");
    reader->capability = ck_csv_keep_titled(csv, "CC");
    reader->device = ck_csv_keep_titled(csv, DEVICE_NAME);
    reader->metric_name = ck_csv_keep_titled(csv, "Metric Name");
    reader->metric_unit = ck_csv_keep_titled(csv, "Metric Unit");
    reader->metric_value = ck_csv_keep_titled(csv, "Metric Value");
    if (reader->metric_name >= 0)
        return reader->metric_value >= 0 ||
               ck_csv_fail(csv, error, CK_ERROR_FORMAT, "no column is called Metric Value");
    for (int i = 0; i < ck_csv_columns(csv); i++)
        bind(reader, ck_csv_title(csv, i), i, 1);
    for (guint i = 0; i < reader->bindings->len; i++)
        ck_csv_keep(csv, g_array_index(reader->bindings, CkCounterColumn, i).column);
    /* Every row of the raw page is whole. */
    ck_csv_keep(csv, ck_csv_columns(csv) - 1);
    return true;
}

/* "(128, 128, 1)" */
static void parse_sizes(const char *text, double sizes[3])
{
    sizes[0] = 0;
    sizes[1] = sizes[2] = 1;
    char *end = NULL;
    for (int i = 0; i < 3 && *(text += strcspn(text, G_CSET_DIGITS)); i++, text = end)
        sizes[i] = (double)g_ascii_strtoull(text, &end, 10);
}

static void note_system(const Reader *reader, const char *key, const char *value)
{
    if (*value && !g_hash_table_contains(reader->system, key))
        g_hash_table_insert(reader->system, g_strdup(key), g_strdup(value));
}

static void note_capability(const Reader *reader, const char *capability)
{
    const char *point = strchr(capability, '.');
    if (!point)
        return;
    g_autofree char *target =
        g_strdup_printf("sm_%.*s%s", (int)(point - capability), capability, point + 1);
    note_system(reader, "gpu_arch", target);
}

/* Makes the last dispatch the one that this row is about. */
static bool find_dispatch(Reader *reader, const CkCsv *csv, GError **error)
{
    double id = 0;
    if (!ck_csv_number(csv, reader->id, &id, error))
        return false;
    if (!(fabs(id) < 1e18))
        return ck_csv_fail(csv, error, CK_ERROR_FORMAT, "the row has no ID");
    const guint count = reader->dispatches->rows->len;
    if (count && reader->metric_name >= 0 &&
        ck_dispatch_at(reader->dispatches, count - 1)->id == (int64_t)id)
        return true;
    double grid[3];
    double block[3];
    parse_sizes(ck_csv_field(csv, reader->grid), grid);
    parse_sizes(ck_csv_field(csv, reader->block), block);
    const CkDispatch dispatch = {
        .id = (int64_t)id,
        .kernel = ck_dispatches_kernel(reader->dispatches, ck_csv_field(csv, reader->name)),
        .grid = grid[0] * grid[1] * grid[2],
        .shape = ck_shape_of_workgroups(grid, block),
    };
    reader->fewest_metrics =
        count > 1 ? MIN(reader->fewest_metrics, reader->last_metrics) : reader->last_metrics;
    reader->last_metrics = 0;
    note_system(reader, "gpu_model", ck_csv_field(csv, reader->device));
    note_capability(reader, ck_csv_field(csv, reader->capability));
    return ck_dispatches_add(reader->dispatches, &dispatch, csv, error);
}

static bool take_metric(Reader *reader, const CkCsv *csv, GError **error)
{
    const char *name = ck_csv_field(csv, reader->metric_name);
    reader->last_metrics += *name != '\0';
    if (g_str_equal(name, DEVICE_NAME))
        note_system(reader, "gpu_model", ck_csv_field(csv, reader->metric_value));
    g_array_set_size(reader->bindings, 0);
    bind(reader, name, reader->metric_value, unit_scale(ck_csv_field(csv, reader->metric_unit)));
    return ck_counters_read(reader->bindings, csv, reader->dispatches->rows->len - 1, error);
}

static bool take_row(CkCsv *csv, void *data, GError **error)
{
    Reader *reader = data;
    const bool holds_units = reader->metric_name < 0 && !*ck_csv_field(csv, reader->id);
    if (!holds_units && !find_dispatch(reader, csv, error))
        return false;
    if (reader->metric_name >= 0)
        return take_metric(reader, csv, error);
    if (!holds_units)
        return ck_counters_read(reader->bindings, csv, reader->dispatches->rows->len - 1, error);
    for (guint i = 0; i < reader->bindings->len; i++) {
        CkCounterColumn *binding = &g_array_index(reader->bindings, CkCounterColumn, i);
        binding->scale = unit_scale(ck_csv_field(csv, binding->column));
    }
    return true;
}

/* A look at the first values, to learn how the locale that ncu ran in spells numbers. */
typedef struct {
    GArray *columns; /* of int */
    char mark;
    char *doubtful; /* a value such as 41.632 */
} Spelling;

static bool keep_values(CkCsv *csv, void *data, G_GNUC_UNUSED GError **error)
{
    Spelling *spelling = data;
    for (int i = 0; i < ck_csv_columns(csv); i++) {
        const char *title = ck_csv_title(csv, i);
        if (strchr(title, '.') || g_str_equal(title, "Metric Value")) {
            ck_csv_keep(csv, i);
            g_array_append_val(spelling->columns, i);
        }
    }
    return true;
}

static bool look_at_values(CkCsv *csv, void *data, GError **error)
{
    Spelling *spelling = data;
    for (guint i = 0; i < spelling->columns->len; i++) {
        const char *text = ck_csv_field(csv, g_array_index(spelling->columns, int, i));
        if ((spelling->mark = ck_number_decimal_mark(text)))
            return ck_fail(error, CK_ERROR_FAILED, "that is enough");
        if (!spelling->doubtful && strchr(text, '.') && ck_number_parse(text, ',', &(double){0}))
            spelling->doubtful = g_strdup(text);
    }
    return true;
}

static bool fail_as_ambiguous(const char *path, const char *value, GError **error)
{
    return ck_fail(error, CK_ERROR_FORMAT,
                   "%s: the point in %s may mark decimals or thousands, by the locale\n"
                   "Export it again: LC_ALL=C ncu --import REPORT --csv --page raw",
                   path, value);
}

/* A pipe's spelling is not looked at beforehand, but ncu counts whole nanoseconds. */
static bool check_piped_times(const char *path, const GArray *durations, GError **error)
{
    for (guint row = 0; row < durations->len; row++) {
        const double duration = g_array_index(durations, double, row);
        if (duration < 1000 && fabs(duration - round(duration)) > 1e-4) {
            g_autofree char *value = g_strdup_printf("%.3f", duration);
            return fail_as_ambiguous(path, value, error);
        }
    }
    return true;
}

/* 0 when it cannot be told. Whatever else is wrong with the file, the real reading reports. */
static char find_decimal_mark(const char *path, GError **error)
{
    static const CkCsvFormat format = {required, keep_values, look_at_values, .amid_text = true,
                                       .ragged = true};
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GPtrArray) warnings = ck_strings_new();
    Spelling spelling = {.columns = columns};
    if (ck_is_file(path)) /* a pipe can be read only once */
        ck_csv_read(path, &format, &spelling, warnings, NULL);
    g_autofree char *doubtful = spelling.doubtful;
    if (spelling.mark || !doubtful)
        return spelling.mark ? spelling.mark : '.';
    fail_as_ambiguous(path, doubtful, error);
    return 0;
}

CkDispatches *ck_ncu_read(const char *path, GHashTable *wanted, GHashTable *system,
                          GPtrArray *warnings, GError **error)
{
    static const CkCsvFormat format = {required, take_header, take_row, .amid_text = true,
                                       .ragged = true};
    g_autoptr(CkDispatches) dispatches = ck_dispatches_new();
    g_autoptr(GArray) bindings = g_array_new(FALSE, FALSE, sizeof(CkCounterColumn));
    Reader reader = {dispatches, wanted, system, find_decimal_mark(path, error),
                     .bindings = bindings};
    if (!reader.decimal_mark ||
        !ck_dispatches_read_csv(dispatches, path, &format, &reader, warnings, error))
        return NULL;
    if (reader.last_metrics < reader.fewest_metrics) {
        dispatches->lacks = "metrics for its last dispatch, so its file may be truncated";
        ck_strings_addf(
            warnings, "%s: the last dispatch lacks some metrics; the file may be truncated", path);
    }
    const GArray *durations = ck_dispatches_counter(dispatches, CK_NCU_DURATION);
    if (!ck_is_file(path) && !check_piped_times(path, durations, error))
        return NULL;
    for (guint row = 0; row < dispatches->rows->len; row++) {
        const double duration = row < durations->len ? g_array_index(durations, double, row) : NAN;
        ck_dispatch_at(dispatches, row)->duration = isfinite(duration) ? duration : NAN;
    }
    ck_dispatches_finish(dispatches);
    return g_steal_pointer(&dispatches);
}

/* `rows` and `timed_rows` are the launches of one kernel and shape. Returns how many have no time.
 */
static guint copy_times(CkDispatches *dispatches, const GArray *rows, const CkDispatches *timed,
                        const GArray *timed_rows)
{
    const guint known = timed_rows ? MIN(timed_rows->len, rows->len) : 0;
    for (guint i = 0; i < rows->len; i++) {
        const guint row = g_array_index(rows, guint, i);
        CkDispatch *dispatch = ck_dispatch_at(dispatches, row);
        ck_counter_set(ck_dispatches_counter(dispatches, CK_NCU_REPLAY_DURATION), row,
                       dispatch->duration);
        dispatch->duration =
            i < known ? ck_dispatch_at(timed, g_array_index(timed_rows, guint, i))->duration : NAN;
        ck_counter_set(ck_dispatches_counter(dispatches, CK_NCU_DURATION), row, dispatch->duration);
    }
    return rows->len - known;
}

bool ck_ncu_take_times(CkDispatches *dispatches, const char *path, GPtrArray *warnings,
                       GError **error)
{
    g_autoptr(GHashTable) nothing = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) system = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(CkDispatches) timed = ck_ncu_read(path, nothing, system, warnings, error);
    if (!timed)
        return false;
    for (guint row = 0; row < timed->rows->len; row++) {
        CkDispatch *dispatch = ck_dispatch_at(timed, row);
        dispatch->kernel =
            ck_dispatches_find_kernel(dispatches, timed->kernels->pdata[dispatch->kernel]);
    }
    g_autoptr(GHashTable) kinds = ck_dispatches_by_kind(dispatches);
    g_autoptr(GHashTable) timed_kinds = ck_dispatches_by_kind(timed);
    guint untimed = 0;
    GHashTableIter iter;
    void *kind = NULL;
    void *rows = NULL;
    g_hash_table_iter_init(&iter, kinds);
    while (g_hash_table_iter_next(&iter, &kind, &rows))
        untimed += copy_times(dispatches, rows, timed, g_hash_table_lookup(timed_kinds, kind));
    if (untimed)
        ck_strings_addf(warnings,
                        "%s has no time for %u of %u dispatches; the program's launches vary from "
                        "run to run",
                        path, untimed, dispatches->rows->len);
    ck_dispatches_finish(dispatches);
    return true;
}
