#include "tune/logic/merge_fold.h"

#include "tune/logic/merge_pool.h"
#include "tune/logic/merge_rows.h"

#include <math.h>

typedef struct {
    CkRowKey key;
    CkPooled *solution;
    const CkYaml *speed;
    guint set_by;        /* the number of the file that gave the solution; the base's is 0 */
    double speed_before; /* until that file came; 0 when there was no row */
    double speed_in_base;
} Row;

struct CkFold {
    const CkLogic *base;
    CkMergeOptions options;
    CkPool *pool;
    GPtrArray *base_solutions; /* of CkPooled, by position; NULL for unused ones */
    GPtrArray *rows;           /* of Row */
    GHashTable *by_key;        /* of repeated keys in the base, the last counts */
    guint base_rows;
    guint file; /* the number of the one being added */
    bool needs_tags;
};

void ck_fold_free(CkFold *fold)
{
    g_hash_table_unref(fold->by_key);
    g_ptr_array_unref(fold->rows);
    g_ptr_array_unref(fold->base_solutions);
    ck_pool_free(fold->pool);
    g_free(fold);
}

static Row *append_row(CkFold *fold, CkRowKey key)
{
    Row *row = g_new0(Row, 1);
    row->key = key;
    g_ptr_array_add(fold->rows, row);
    g_hash_table_add(fold->by_key, row);
    return row;
}

static void assign(CkFold *fold, Row *row, CkPooled *solution, const CkYaml *speed)
{
    solution->uses++;
    if (row->solution)
        ck_pool_release(fold->pool, row->solution);
    if (row->set_by != fold->file)
        row->speed_before = ck_row_speed(row->speed);
    row->solution = solution;
    row->speed = speed;
    row->set_by = fold->file;
}

static void take_base(CkFold *fold, const CkReadyRows *ready)
{
    for (guint i = 0; i < ready->solutions->len; i++) {
        const CkYaml *node = ready->solutions->pdata[i];
        CkPooled *solution = node ? ck_pool_add(fold->pool, node) : NULL;
        if (solution && fold->base->kind != CK_LOGIC_TABLE)
            solution->uses++;
        g_ptr_array_add(fold->base_solutions, solution);
    }
    for (guint i = 0; i < fold->base->pinned->len; i++) {
        CkPooled *pinned = fold->base_solutions->pdata[g_array_index(fold->base->pinned, guint, i)];
        pinned->uses++;
    }
    for (guint i = 0; i < ready->rows->len; i++) {
        const CkReadyRow *given = &g_array_index(ready->rows, CkReadyRow, i);
        Row *row = append_row(fold, given->key);
        assign(fold, row, fold->base_solutions->pdata[given->solution], given->speed);
        row->speed_in_base = ck_row_speed(given->speed);
    }
    fold->base_rows = fold->rows->len;
    fold->needs_tags = ready->needs_tags;
}

CkFold *ck_fold_new(const CkLogic *base, const CkMergeOptions *options, GError **error)
{
    g_auto(CkReadyRows) ready = {0};
    if (!ck_ready_rows_init(&ready, base, base, options, error))
        return NULL;
    CkFold *fold = g_new(CkFold, 1);
    *fold = (CkFold){.base = base,
                     .options = *options,
                     .pool = ck_pool_new(base->doc),
                     .base_solutions = g_ptr_array_new(),
                     .rows = g_ptr_array_new_with_free_func(g_free),
                     .by_key = ck_row_table_new()};
    take_base(fold, &ready);
    return fold;
}

/* Whether the earlier files have a faster solution that asks less of its caller. */
static bool is_outdone(const CkFold *fold, const CkReadyRow *given)
{
    for (guint relax = 1; fold->options.tags && relax < 8; relax++) {
        const guint lifted = (relax & 1 ? CK_TAG_ALPHA : 0) | (relax & 2 ? CK_TAG_BETA : 0) |
                             (relax & 4 ? CK_TAG_C_EQUALS_D : 0);
        const CkRowKey key = {given->key.size, given->key.tag & ~lifted};
        const Row *row = g_hash_table_lookup(fold->by_key, &key);
        if (row && (row->set_by == fold->file ? row->speed_before : ck_row_speed(row->speed)) >
                       ck_row_speed(given->speed))
            return true;
    }
    return false;
}

/* Force holds between files; among one file's rows the faster still wins. */
static bool wins(const CkFold *fold, const CkReadyRow *given, const Row *rival)
{
    if (!rival)
        return !is_outdone(fold, given);
    return ck_row_speed(given->speed) > ck_row_speed(rival->speed) ||
           (fold->options.force && rival->set_by != fold->file);
}

bool ck_fold_add(CkFold *fold, const CkLogic *incoming, GError **error)
{
    g_auto(CkReadyRows) ready = {0};
    if (!ck_ready_rows_init(&ready, incoming, fold->base, &fold->options, error))
        return false;
    fold->file++;
    fold->needs_tags |= ready.needs_tags;
    CkYamlDoc *doc = fold->base->doc;
    g_autofree CkPooled **pooled = g_new0(CkPooled *, ready.solutions->len);
    for (guint i = 0; incoming->kind == CK_LOGIC_FREE && i < ready.solutions->len; i++)
        ck_pool_intern(fold->pool, ready.solutions->pdata[i], incoming->doc)->uses++;
    for (guint i = 0; i < ready.rows->len; i++) {
        const CkReadyRow *given = &g_array_index(ready.rows, CkReadyRow, i);
        Row *row = g_hash_table_lookup(fold->by_key, &given->key);
        if (!wins(fold, given, row))
            continue;
        if (!row)
            row = append_row(fold, (CkRowKey){ck_yaml_copy(doc, given->key.size), given->key.tag});
        if (!pooled[given->solution])
            pooled[given->solution] =
                ck_pool_intern(fold->pool, ready.solutions->pdata[given->solution], incoming->doc);
        assign(fold, row, pooled[given->solution], ck_yaml_copy(doc, given->speed));
    }
    ck_pool_sweep(fold->pool);
    return true;
}

bool ck_fold_needs_tags(const CkFold *fold)
{
    return fold->needs_tags;
}

bool ck_fold_covers(const CkFold *fold, const CkLogic *other)
{
    g_auto(CkReadyRows) ready = {0};
    bool covers = ck_ready_rows_init(&ready, other, fold->base, &fold->options, NULL);
    for (guint i = 0; covers && i < ready.rows->len; i++)
        covers = g_hash_table_contains(fold->by_key, &g_array_index(ready.rows, CkReadyRow, i).key);
    return covers;
}

static char *format_size(const CkYaml *size)
{
    GString *text = g_string_new("[");
    for (size_t i = 0; i < size->length; i++) {
        const char *number = ck_yaml_text(size->items[i], NULL);
        g_string_append(g_string_append(text, i ? ", " : ""), number ? number : "...");
    }
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

static int by_falling_gain(gconstpointer first, gconstpointer second)
{
    const double a = ck_merge_gain_percent(first);
    const double b = ck_merge_gain_percent(second);
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a < b) - (a > b);
}

static void clear_change(gpointer data)
{
    const CkMergeChange *change = data;
    g_free(change->size);
}

static void count_changes(const CkFold *fold, CkMergedFile *file)
{
    double log_sum = 0;
    guint measured = 0;
    file->best_gain_percent = NAN;
    file->changes = g_array_new(FALSE, FALSE, sizeof(CkMergeChange));
    g_array_set_clear_func(file->changes, clear_change);
    for (guint i = 0; i < fold->base_rows; i++) {
        const Row *row = fold->rows->pdata[i];
        const double speed = ck_row_speed(row->speed);
        if (speed == row->speed_in_base)
            continue;
        const CkMergeChange change = {format_size(row->key.size), row->speed_in_base, speed};
        g_array_append_val(file->changes, change);
        file->sizes_improved += speed > row->speed_in_base;
        file->sizes_slower += speed < row->speed_in_base;
        const double gain = ck_merge_gain_percent(&change);
        if (gain > 0) {
            log_sum += log1p(gain / 100);
            measured++;
            file->best_gain_percent = fmax(file->best_gain_percent, gain);
        }
    }
    file->mean_gain_percent = measured ? 100 * expm1(log_sum / measured) : NAN;
    g_array_sort(file->changes, by_falling_gain);
}

const CkYaml *ck_fold_finish(CkFold *fold, CkMergedFile *file)
{
    g_autoptr(GPtrArray) solutions = ck_pool_number(fold->pool);
    g_autofree guint *new_positions = g_new0(guint, fold->base_solutions->len);
    guint kept = 0;
    for (guint i = 0; i < fold->base_solutions->len; i++) {
        const CkPooled *solution = fold->base_solutions->pdata[i];
        if (solution && !solution->dropped) {
            new_positions[i] = solution->position;
            kept++;
        }
    }
    g_autoptr(GArray) rows = g_array_sized_new(FALSE, FALSE, sizeof(CkLogicRow), fold->rows->len);
    for (guint i = 0; i < fold->rows->len; i++) {
        const Row *row = fold->rows->pdata[i];
        const CkLogicRow written = {row->key.size, row->speed, row->solution->position};
        g_array_append_val(rows, written);
    }
    file->inputs = fold->file + 1;
    file->sizes = rows->len;
    file->sizes_added = rows->len - fold->base_rows;
    file->solutions = solutions->len;
    file->solutions_added = solutions->len - kept;
    file->solutions_removed = fold->base_solutions->len - kept;
    count_changes(fold, file);
    if (fold->base->kind == CK_LOGIC_OPAQUE)
        return fold->base->doc->root;
    return ck_logic_rebuild(fold->base, solutions, rows, new_positions);
}
