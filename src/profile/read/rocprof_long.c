#include "profile/read/rocprof_long.h"

#include "profile/read/rocprof_rows.h"
#include "stats/summary.h"

#include <math.h>

/* Rows that agree in these belong to one dispatch. */
static const char *const key_titles[] = {
    "Dispatch_ID", "Kernel_Name", "Grid_Size", "Workgroup_Size", "LDS_Per_Workgroup",
};

/* Consecutive rows of one dispatch with one duration, as a pass leaves them. */
typedef struct {
    guint row;
    double duration;
    size_t length;
} Stretch;

struct CkLongReader {
    CkDispatches *dispatches;
    GHashTable *wanted;
    GHashTable *counters;    /* recorded name -> its values, for those that are wanted */
    GHashTable *rows_by_key; /* key -> row + 1 */
    GArray *stretches;
    guint row;

    CkDispatchColumns columns;
    int key_columns[G_N_ELEMENTS(key_titles)];
    int counter_name;
    int counter_value;
    GArray *properties; /* wanted columns, such as SGPR, that are repeated in each row */
};

/* This layout has no files for collection levels. It names their accumulators after them. */
static char *recorded_name(const char *wanted)
{
    const char *separator = strchr(wanted, CK_LEVEL_SEPARATOR);
    if (!separator)
        return g_strdup(wanted);
    if (g_str_equal(separator + 1, "SQ_ACCUM_PREV_HIRES"))
        return g_strdup_printf("%.*s_ACCUM", (int)(separator - wanted), wanted);
    return g_strdup(separator + 1);
}

CkLongReader *ck_long_reader_new(CkDispatches *dispatches, GHashTable *wanted)
{
    CkLongReader *reader = g_new0(CkLongReader, 1);
    reader->dispatches = dispatches;
    reader->wanted = wanted;
    reader->counters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    reader->rows_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    reader->stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
    reader->properties = g_array_new(FALSE, FALSE, sizeof(CkCounterColumn));

    g_autofree void **names = g_hash_table_get_keys_as_array(wanted, NULL);
    for (void **name = names; *name; name++) {
        char *recorded = recorded_name(*name);
        g_hash_table_insert(reader->counters, recorded,
                            ck_dispatches_counter(dispatches, recorded));
    }
    return reader;
}

void ck_long_reader_free(CkLongReader *reader)
{
    g_hash_table_unref(reader->counters);
    g_hash_table_unref(reader->rows_by_key);
    g_array_unref(reader->stretches);
    g_array_unref(reader->properties);
    g_free(reader);
}

void ck_long_reader_header(CkLongReader *reader, CkCsv *csv)
{
    reader->columns = ck_dispatch_columns_keep(csv);
    for (size_t i = 0; i < G_N_ELEMENTS(key_titles); i++)
        reader->key_columns[i] = ck_csv_keep_titled(csv, key_titles[i]);
    reader->counter_name = ck_csv_keep_titled(csv, "Counter_Name");
    reader->counter_value = ck_csv_keep_titled(csv, "Counter_Value");
    g_array_set_size(reader->properties, 0);
    for (int i = 0; i < ck_csv_columns(csv); i++) {
        const CkCounterColumn property = {
            i, g_hash_table_lookup(reader->counters, ck_csv_title(csv, i)), 1};
        if (property.counter) {
            ck_csv_keep(csv, i);
            g_array_append_val(reader->properties, property);
        }
    }
}

static bool add_dispatch(CkLongReader *reader, const char *key, const CkCsv *csv, GError **error)
{
    CkDispatch dispatch;
    reader->row = reader->dispatches->rows->len;
    if (!ck_dispatch_columns_read(&reader->columns, csv, reader->dispatches, &dispatch, error) ||
        !ck_dispatches_add(reader->dispatches, &dispatch, csv, error))
        return false;
    g_hash_table_insert(reader->rows_by_key, g_strdup(key), GUINT_TO_POINTER(reader->row + 1));
    return ck_counters_read(reader->properties, csv, reader->row, error);
}

static bool find_dispatch(CkLongReader *reader, const CkCsv *csv, GError **error)
{
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(key_titles); i++) {
        g_string_append(key, ck_csv_field(csv, reader->key_columns[i]));
        g_string_append_c(key, '\n');
    }
    const guint found = GPOINTER_TO_UINT(g_hash_table_lookup(reader->rows_by_key, key->str));
    if (!found)
        return add_dispatch(reader, key->str, csv, error);
    reader->row = found - 1;
    return true;
}

static void note_duration(CkLongReader *reader, double duration)
{
    GArray *stretches = reader->stretches;
    Stretch *last = stretches->len ? &g_array_index(stretches, Stretch, stretches->len - 1) : NULL;
    if (last && last->row == reader->row &&
        (last->duration == duration || (isnan(last->duration) && isnan(duration)))) {
        last->length++;
        return;
    }
    const Stretch stretch = {reader->row, duration, 1};
    g_array_append_val(stretches, stretch);
}

bool ck_long_reader_row(CkLongReader *reader, const CkCsv *csv, GError **error)
{
    double duration = 0;
    if (!find_dispatch(reader, csv, error) ||
        !ck_dispatch_columns_duration(&reader->columns, csv, &duration, error))
        return false;
    note_duration(reader, duration);
    GArray *counter =
        g_hash_table_lookup(reader->counters, ck_csv_field(csv, reader->counter_name));
    return !counter || ck_counter_read(&(CkCounterColumn){reader->counter_value, counter, 1}, csv,
                                       reader->row, error);
}

static int by_row(const void *left, const void *right)
{
    const Stretch *a = left;
    const Stretch *b = right;
    return (a->row > b->row) - (a->row < b->row);
}

/* A dispatch takes the median duration of its rows. Returns how many lack some rows. */
static guint settle_durations(CkLongReader *reader)
{
    g_array_sort(reader->stretches, by_row);
    g_autoptr(GArray) durations = g_array_new(FALSE, FALSE, sizeof(double));
    guint most_rows = 0;
    guint complete = 0;
    for (guint i = 0; i < reader->stretches->len; i++) {
        const Stretch *stretch = &g_array_index(reader->stretches, Stretch, i);
        for (size_t n = 0; n < stretch->length; n++)
            g_array_append_vals(durations, &stretch->duration, 1);
        if (i + 1 < reader->stretches->len && stretch[1].row == stretch->row)
            continue;
        double *values = &g_array_index(durations, double, 0);
        ck_dispatch_at(reader->dispatches, stretch->row)->duration =
            ck_median(values, ck_drop_nan(values, durations->len));
        complete = durations->len > most_rows ? 1 : complete + (durations->len == most_rows);
        most_rows = MAX(most_rows, durations->len);
        g_array_set_size(durations, 0);
    }
    return reader->dispatches->rows->len - complete;
}

static int by_id_and_name(const void *left, const void *right, void *data)
{
    const CkDispatches *dispatches = data;
    const CkDispatch *a = ck_dispatch_at(dispatches, *(const guint *)left);
    const CkDispatch *b = ck_dispatch_at(dispatches, *(const guint *)right);
    if (a->id != b->id)
        return a->id > b->id ? 1 : -1;
    return strcmp(dispatches->kernels->pdata[a->kernel], dispatches->kernels->pdata[b->kernel]);
}

static void add_level_names(const CkLongReader *reader)
{
    GHashTable *counters = reader->dispatches->counters;
    g_autofree void **names = g_hash_table_get_keys_as_array(reader->wanted, NULL);
    for (void **name = names; *name; name++) {
        g_autofree char *recorded = recorded_name(*name);
        if (!g_str_equal(recorded, *name))
            g_hash_table_insert(counters, g_strdup(*name),
                                g_array_ref(g_hash_table_lookup(counters, recorded)));
    }
}

guint ck_long_reader_finish(CkLongReader *reader)
{
    CkDispatches *dispatches = reader->dispatches;
    const guint incomplete = settle_durations(reader);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint row = 0; row < dispatches->rows->len; row++)
        g_array_append_val(order, row);
    g_array_sort_with_data(order, by_id_and_name, dispatches);
    ck_dispatches_rearrange(dispatches, order);
    /* From 3.10 the profiler counts from 1. */
    const bool from_one = dispatches->rows->len > 0 && ck_dispatch_at(dispatches, 0)->id == 1;
    for (guint row = 0; row < dispatches->rows->len; row++)
        ck_dispatch_at(dispatches, row)->id = row + from_one;
    add_level_names(reader);
    return incomplete;
}
