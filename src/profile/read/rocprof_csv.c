#include "profile/read/rocprof_csv.h"

#include "base/file.h"
#include "base/text.h"
#include "format/input.h"
#include "profile/read/multiplexed.h"
#include "profile/read/rocprof_long.h"
#include "profile/read/rocprof_rows.h"

#include <math.h>

/* How the rows of a wide file find their dispatch. */
typedef enum {
    JOIN_NONE,        /* the merged file: each row is a new one */
    JOIN_BY_POSITION, /* a collection level's file beside the merged one */
    JOIN_BY_LAUNCH,   /* a pass: the n-th launch of a kernel with a grid size */
} Join;

/* The dispatches of one kernel with one grid size. */
typedef struct {
    GArray *rows;
    guint file; /* the last to have any */
    guint seen; /* how many that file has had so far */
} Launches;

typedef struct {
    guint files;
    guint timed_files;
    double total_duration;
} Passes;

typedef struct {
    CkDispatches *dispatches;
    GHashTable *wanted;
    GPtrArray *warnings;
    CkLongReader *long_reader; /* once the layout has turned out to be long */
    GHashTable *launches;      /* "KERNEL GRID" -> Launches */
    GArray *passes;            /* of Passes, one for each dispatch */

    guint files; /* read so far; the rest is about the current one */
    Join join;
    const char *level;
    guint rows;
    CkDispatchColumns columns;
    GArray *bindings;
} Reader;

static void free_launches(void *launches)
{
    g_array_unref(((Launches *)launches)->rows);
    g_free(launches);
}

static void clear_reader(Reader *reader)
{
    g_clear_pointer(&reader->long_reader, ck_long_reader_free);
    ck_dispatches_free(reader->dispatches);
    g_hash_table_unref(reader->launches);
    g_array_unref(reader->passes);
    g_array_unref(reader->bindings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, clear_reader)

/* A counter that several passes recorded is taken from the first. */
static void bind(Reader *reader, CkCsv *csv, int column, const char *name)
{
    if (!g_hash_table_contains(reader->wanted, name) ||
        g_hash_table_contains(reader->dispatches->counters, name))
        return;
    const CkCounterColumn binding = {column, ck_dispatches_counter(reader->dispatches, name), 1};
    g_array_append_val(reader->bindings, binding);
    ck_csv_keep(csv, column);
}

/* 3.3 packs ordinary counters into these levels' files, and leaves them out of the merged one. */
static bool holds_other_counters(const char *level)
{
    return g_str_has_prefix(level, "SQC_");
}

static void bind_counters(Reader *reader, CkCsv *csv)
{
    g_array_set_size(reader->bindings, 0);
    for (int i = 0; i < ck_csv_columns(csv); i++) {
        if (reader->join != JOIN_BY_POSITION || holds_other_counters(reader->level))
            bind(reader, csv, i, ck_csv_title(csv, i));
        if (reader->level) {
            g_autofree char *name =
                g_strdup_printf("%s%c%s", reader->level, CK_LEVEL_SEPARATOR, ck_csv_title(csv, i));
            bind(reader, csv, i, name);
        }
    }
}

static bool take_header(CkCsv *csv, void *data, GError **error)
{
    Reader *reader = data;
    const bool is_long = ck_csv_keep_titled(csv, "Counter_Name") >= 0;
    if (is_long && reader->files == 0)
        reader->long_reader = ck_long_reader_new(reader->dispatches, reader->wanted);
    if (is_long != (reader->long_reader != NULL))
        return ck_csv_fail(csv, error, CK_ERROR_FORMAT,
                           "its layout is %s, unlike that of the other counter files",
                           is_long ? "long" : "wide");
    if (is_long) {
        ck_long_reader_header(reader->long_reader, csv);
        return true;
    }
    reader->columns = ck_dispatch_columns_keep(csv);
    bind_counters(reader, csv);
    return true;
}

static Launches *launches_like(Reader *reader, const CkDispatch *dispatch)
{
    char key[64];
    snprintf(key, sizeof key, "%u %.17g", dispatch->kernel, dispatch->grid);
    Launches *launches = g_hash_table_lookup(reader->launches, key);
    if (!launches) {
        launches = g_new0(Launches, 1);
        launches->rows = g_array_new(FALSE, FALSE, sizeof(guint));
        g_hash_table_insert(reader->launches, g_strdup(key), launches);
    }
    if (launches->file != reader->files)
        *launches = (Launches){launches->rows, reader->files, 0};
    return launches;
}

static bool join_by_launch(Reader *reader, const CkCsv *csv, const CkDispatch *dispatch, guint *row,
                           GError **error)
{
    Launches *launches = launches_like(reader, dispatch);
    if (launches->seen == launches->rows->len) {
        g_array_append_val(launches->rows, reader->dispatches->rows->len);
        g_array_set_size(reader->passes, reader->passes->len + 1);
        if (!ck_dispatches_add(reader->dispatches, dispatch, csv, error))
            return false;
    }
    *row = g_array_index(launches->rows, guint, launches->seen++);
    Passes *passes = &g_array_index(reader->passes, Passes, *row);
    passes->files++;
    if (!isnan(dispatch->duration)) {
        passes->timed_files++;
        passes->total_duration += dispatch->duration;
    }
    return true;
}

static bool find_row(Reader *reader, const CkCsv *csv, guint *row, GError **error)
{
    *row = reader->rows++;
    if (reader->join == JOIN_BY_POSITION)
        return true;
    CkDispatch dispatch;
    if (!ck_dispatch_columns_read(&reader->columns, csv, reader->dispatches, &dispatch, error))
        return false;
    return reader->join == JOIN_NONE ? ck_dispatches_add(reader->dispatches, &dispatch, csv, error)
                                     : join_by_launch(reader, csv, &dispatch, row, error);
}

static bool take_row(CkCsv *csv, void *data, GError **error)
{
    Reader *reader = data;
    if (reader->long_reader)
        return ck_long_reader_row(reader->long_reader, csv, error);
    guint row = 0;
    if (!find_row(reader, csv, &row, error))
        return false;
    return row >= reader->dispatches->rows->len ||
           ck_counters_read(reader->bindings, csv, row, error);
}

static bool read_file(Reader *reader, const char *path, Join join, const char *level,
                      GError **error)
{
    static const char *const required[] = {"Kernel_Name", NULL};
    static const CkCsvFormat format = {required, take_header, .on_row = take_row};
    reader->join = join;
    reader->level = level;
    reader->rows = 0;
    const bool read =
        ck_dispatches_read_csv(reader->dispatches, path, &format, reader, reader->warnings, error);
    reader->files++;
    return read;
}

/* The path of STEM.csv or its gzipped form, or NULL. */
static char *find_file(const char *dir, const char *stem)
{
    g_autofree char *name = g_strconcat(stem, ".csv", NULL);
    return ck_input_find(dir, name);
}

static bool is_from_rocprofv3(const char *name)
{
    return strstr(name, "_trace.csv") || strstr(name, "_stats.csv") ||
           strstr(name, "_agent_info.csv") || strstr(name, "_counter_collection.csv");
}

/* What follows `prefix` in the names of the folder's counter files, less the extension. */
static GPtrArray *list_stems(const char *dir, const char *prefix)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    GPtrArray *stems = ck_strings_new();
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!g_str_has_prefix(name, prefix) || is_from_rocprofv3(name) ||
            !(g_str_has_suffix(name, ".csv") || g_str_has_suffix(name, ".csv.gz")))
            continue;
        g_autofree char *stem = g_strndup(name, (size_t)(g_strrstr(name, ".csv") - name));
        ck_strings_add_once(stems, stem);
    }
    return stems;
}

static bool wants_level(const Reader *reader, const char *level)
{
    g_autofree void **names = g_hash_table_get_keys_as_array(reader->wanted, NULL);
    for (void **name = names; *name; name++)
        if (g_str_has_prefix(*name, level) && ((char *)*name)[strlen(level)] == CK_LEVEL_SEPARATOR)
            return true;
    return false;
}

static bool read_merged(Reader *reader, const char *dir, const char *merged, GError **error)
{
    if (!read_file(reader, merged, JOIN_NONE, NULL, error))
        return false;
    g_autoptr(GPtrArray) levels = list_stems(dir, "SQ");
    for (guint i = 0; i < levels->len && !reader->long_reader; i++) {
        g_autofree char *path = find_file(dir, levels->pdata[i]);
        if (!path ||
            !(wants_level(reader, levels->pdata[i]) || holds_other_counters(levels->pdata[i])))
            continue;
        if (!read_file(reader, path, JOIN_BY_POSITION, levels->pdata[i], error))
            return false;
        if (reader->rows > reader->dispatches->rows->len)
            reader->dispatches->lacks = "dispatches that some of its files have";
        if (reader->rows != reader->dispatches->rows->len)
            ck_strings_addf(reader->warnings,
                            "%s has %u dispatches but %s has %u; one of them may "
                            "be truncated",
                            path, reader->rows, merged, reader->dispatches->rows->len);
    }
    return true;
}

/* Keeps the dispatches that every pass saw, each with its mean duration. Returns how many go. */
static guint merge_passes(Reader *reader)
{
    g_autoptr(GArray) complete = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint row = 0; row < reader->passes->len; row++) {
        const Passes *passes = &g_array_index(reader->passes, Passes, row);
        ck_dispatch_at(reader->dispatches, row)->duration =
            passes->timed_files ? passes->total_duration / passes->timed_files : NAN;
        if (passes->files == reader->files)
            g_array_append_val(complete, row);
    }
    ck_dispatches_rearrange(reader->dispatches, complete);
    return reader->passes->len - complete->len;
}

static bool read_each(Reader *reader, const char *dir, const char *prefix, GError **error)
{
    g_autoptr(GPtrArray) stems = list_stems(dir, prefix);
    for (guint i = 0; i < stems->len; i++) {
        g_autofree char *path = find_file(dir, stems->pdata[i]);
        const char *level = strstr(stems->pdata[i], "SQ");
        if (path && !read_file(reader, path, JOIN_BY_LAUNCH, level, error))
            return false;
    }
    return true;
}

static bool read_passes(Reader *reader, const char *dir, GError **error)
{
    if (!read_each(reader, dir, "results_", error) ||
        (reader->files == 0 && !read_each(reader, dir, "pmc_perf_", error)))
        return false;
    if (reader->long_reader)
        return true;
    if (!read_each(reader, dir, "SQ", error))
        return false;
    const guint dropped = merge_passes(reader);
    if (!dropped)
        return true;
    reader->dispatches->lacks = "the dispatches that not every pass saw";
    ck_strings_addf(reader->warnings,
                    "%s: left out %u dispatch%s that some passes lack; a file "
                    "is truncated, or the program's launches vary",
                    dir, dropped, dropped == 1 ? "" : "es");
    return true;
}

/* A timestamp that was lost reads as 0, and one such time would outweigh all the others. */
static void blank_lost_times(CkDispatches *dispatches, const char *dir, GPtrArray *warnings)
{
    guint negative = 0;
    guint rounded = 0;
    for (guint row = 0; row < dispatches->rows->len; row++) {
        CkDispatch *dispatch = ck_dispatch_at(dispatches, row);
        if (dispatch->duration < 0) {
            *(dispatch->duration == CK_DURATION_ROUNDED ? &rounded : &negative) += 1;
            dispatch->duration = NAN;
        }
    }
    if (negative)
        ck_strings_addf(warnings, "%s: left out %u time%s whose End_Timestamp is before its start",
                        dir, negative, ck_plural(negative));
    if (rounded)
        ck_strings_addf(warnings,
                        "%s: left out %u time%s whose timestamps were rounded, as a spreadsheet "
                        "does; use the profiler's own file",
                        dir, rounded, ck_plural(rounded));
}

bool ck_rocprof_has_counters(const char *dir)
{
    g_autofree char *merged = find_file(dir, "pmc_perf");
    if (merged)
        return true;
    g_autoptr(GPtrArray) wide_passes = list_stems(dir, "pmc_perf_");
    g_autoptr(GPtrArray) long_passes = list_stems(dir, "results_");
    return wide_passes->len > 0 || long_passes->len > 0;
}

CkDispatches *ck_rocprof_read(const char *dir, GHashTable *wanted, bool multiplexed,
                              GPtrArray *warnings, GError **error)
{
    g_auto(Reader) reader = {
        .dispatches = ck_dispatches_new(),
        .wanted = wanted,
        .warnings = warnings,
        .launches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_launches),
        .passes = g_array_new(FALSE, TRUE, sizeof(Passes)),
        .bindings = g_array_new(FALSE, FALSE, sizeof(CkCounterColumn)),
    };
    g_autofree char *merged = find_file(dir, "pmc_perf");
    if (!(merged ? read_merged(&reader, dir, merged, error) : read_passes(&reader, dir, error)))
        return NULL;
    const guint incomplete = reader.long_reader ? ck_long_reader_finish(reader.long_reader) : 0;
    if (multiplexed) {
        ck_multiplexed_fill(reader.dispatches, dir, warnings);
    } else if (incomplete) {
        reader.dispatches->lacks = "counters for some dispatches, so a file may be truncated";
        ck_strings_addf(warnings,
                        "%s: %u of %u dispatches lack some counters; a file is "
                        "truncated, or the program's launches vary",
                        merged ? merged : dir, incomplete, reader.dispatches->rows->len);
    }
    blank_lost_times(reader.dispatches, dir, warnings);
    ck_dispatches_finish(reader.dispatches);
    return g_steal_pointer(&reader.dispatches);
}
