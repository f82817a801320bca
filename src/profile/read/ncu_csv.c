#include "profile/read/ncu_csv.h"

#include "base/text.h"

#include <math.h>

#define DEVICE_NAME "device__attribute_display_name"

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
    {"L2 Hit Rate", "lts__t_sector_hit_rate.pct"},
};

static const struct {
    const char *unit;
    double scale;
} scales[] = {
    {"us", 1e3},     {"usecond", 1e3}, {"ms", 1e6},    {"msecond", 1e6}, {"s", 1e9},
    {"second", 1e9}, {"Kbyte", 1e3},   {"Mbyte", 1e6}, {"Gbyte", 1e9},
};

typedef struct {
    CkDispatches *dispatches;
    GHashTable *wanted;
    GHashTable *system;
    int id, name, grid, block, capability, device;
    int metric_name, metric_unit, metric_value; /* -1 on the raw page */
    GArray *bindings;                           /* of the raw page */
    guint first_metrics, last_metrics;          /* rows of the details page for these dispatches */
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

/* NULL when nothing asks for it. */
static GArray *counter_called(const Reader *reader, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_str_equal(name, aliases[i].label))
            name = aliases[i].metric;
    if (!g_hash_table_contains(reader->wanted, name) && !g_str_equal(name, CK_NCU_DURATION))
        return NULL;
    return ck_dispatches_counter(reader->dispatches, name);
}

static bool take_header(CkCsv *csv, void *data, GError **error)
{
    Reader *reader = data;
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
    for (int i = 0; i < ck_csv_columns(csv); i++) {
        const CkCounterColumn binding = {i, counter_called(reader, ck_csv_title(csv, i)), 1};
        if (binding.counter) {
            ck_csv_keep(csv, i);
            g_array_append_val(reader->bindings, binding);
        }
    }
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
    reader->last_metrics = 0;
    note_system(reader, "gpu_model", ck_csv_field(csv, reader->device));
    note_capability(reader, ck_csv_field(csv, reader->capability));
    return ck_dispatches_add(reader->dispatches, &dispatch, csv, error);
}

static bool take_metric(Reader *reader, const CkCsv *csv, GError **error)
{
    const char *name = ck_csv_field(csv, reader->metric_name);
    reader->last_metrics += *name != '\0';
    if (reader->dispatches->rows->len == 1)
        reader->first_metrics = reader->last_metrics;
    if (g_str_equal(name, DEVICE_NAME))
        note_system(reader, "gpu_model", ck_csv_field(csv, reader->metric_value));
    const CkCounterColumn binding = {reader->metric_value, counter_called(reader, name),
                                     unit_scale(ck_csv_field(csv, reader->metric_unit))};
    return !binding.counter ||
           ck_counter_read(&binding, csv, reader->dispatches->rows->len - 1, error);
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

CkDispatches *ck_ncu_read(const char *path, GHashTable *wanted, GHashTable *system,
                          GPtrArray *warnings, GError **error)
{
    static const char *const required[] = {"Process ID", "ID", "Kernel Name", NULL};
    static const CkCsvFormat format = {required, take_header, take_row, "==", .ragged = true};
    g_autoptr(CkDispatches) dispatches = ck_dispatches_new();
    g_autoptr(GArray) bindings = g_array_new(FALSE, FALSE, sizeof(CkCounterColumn));
    Reader reader = {dispatches, wanted, system, .bindings = bindings};
    if (!ck_csv_read(path, &format, &reader, warnings, error))
        return NULL;
    if (reader.last_metrics < reader.first_metrics)
        ck_strings_addf(warnings,
                        "%s: the last dispatch lacks some metrics; the "
                        "file may be truncated",
                        path);
    const GArray *durations = ck_dispatches_counter(dispatches, CK_NCU_DURATION);
    for (guint row = 0; row < dispatches->rows->len; row++) {
        const double duration = row < durations->len ? g_array_index(durations, double, row) : NAN;
        ck_dispatch_at(dispatches, row)->duration = isfinite(duration) ? duration : NAN;
    }
    ck_dispatches_finish(dispatches);
    return g_steal_pointer(&dispatches);
}
