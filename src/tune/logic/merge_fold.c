#include "tune/logic/merge_fold.h"

#include "tune/logic/merge_pool.h"
#include "tune/logic/merge_rows.h"
#include "tune/logic/speed.h"

#include <math.h>

typedef struct {
    CkPooled *solution;
    const CkYaml *speed;
} Choice;

typedef struct Row Row;
struct Row {
    CkRowKey key;
    Row *earlier; /* with the same key */
    const CkYaml *size;
    Choice choice;
    Choice in_base;      /* zero for a row that was added */
    guint set_by;        /* the number of the file that gave the choice; the base's is 0 */
    guint source;        /* of that file */
    guint confirmed_by;  /* the last file that gave it, or had the same */
    double rank_before;  /* until file `set_by` came; 0 when there was no row */
    double fastest_loss; /* of the rows that lost to it; -1 when there was none */
};

struct CkFold {
    const CkLogic *base;
    CkMergeOptions options;
    CkMergedFile *figures;
    CkPool *pool;
    GPtrArray *base_solutions; /* of CkPooled, by position; NULL for those that were dropped */
    GPtrArray *rows;           /* of Row */
    GHashTable *by_key;        /* the last Row of each key */
    GHashTable *by_size;       /* the first Row of each key's size */
    guint base_rows;
    guint file;   /* the number of the one being added */
    guint source; /* of that file */
    bool base_is_tuned;
    bool base_is_in_gflops;
    bool base_has_long_sizes;
    bool one_row_per_size;
    bool needs_tags;
};

void ck_fold_free(CkFold *fold)
{
    g_hash_table_unref(fold->by_size);
    g_hash_table_unref(fold->by_key);
    g_ptr_array_unref(fold->rows);
    g_ptr_array_unref(fold->base_solutions);
    ck_pool_free(fold->pool);
    g_free(fold);
}

static double speed_of(const CkYaml *speed)
{
    return ck_yaml_double(speed, NULL, 0);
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

/* Returns the gain. */
static double list_change(const CkFold *fold, GArray *list, const CkYaml *size, double before,
                          double after)
{
    const CkMergeChange change = {
        format_size(size), before, after,
        ck_speed_gain_percent(size, before, after, fold->base_is_in_gflops)};
    g_array_append_val(list, change);
    return change.gain_percent;
}

static void note_problems(CkFold *fold, const CkReadyRows *ready)
{
    fold->needs_tags |= ready->needs_tags;
    for (guint i = 0; i < ready->impossible->len; i++) {
        const CkReadyRow *row = &g_array_index(ready->impossible, CkReadyRow, i);
        list_change(fold, fold->figures->impossible, row->size, NAN, speed_of(row->speed));
    }
}

static Row *append_row(CkFold *fold, CkRowKey key, const CkYaml *size)
{
    Row *row = g_new(Row, 1);
    *row = (Row){.key = key,
                 .earlier = g_hash_table_lookup(fold->by_key, &key),
                 .size = size,
                 .fastest_loss = -1};
    g_ptr_array_add(fold->rows, row);
    g_hash_table_add(fold->by_key, row);
    if (!g_hash_table_contains(fold->by_size, key.size))
        g_hash_table_insert(fold->by_size, (gpointer)key.size, row);
    return row;
}

static void assign(CkFold *fold, Row *row, Choice choice)
{
    choice.solution->uses++;
    if (row->choice.solution)
        ck_pool_release(fold->pool, row->choice.solution);
    if (row->set_by != fold->file)
        row->rank_before = ck_row_rank(row->choice.speed);
    row->choice = choice;
    row->source = fold->source;
    row->set_by = row->confirmed_by = fold->file;
}

/* By position: whether a row of the file names the solution. */
static bool *find_used(const CkLogic *logic)
{
    bool *used = g_new0(bool, logic->solutions->length);
    for (guint i = 0; i < logic->rows->len; i++)
        used[g_array_index(logic->rows, CkLogicRow, i).solution] = true;
    return used;
}

static void take_base_solutions(CkFold *fold, const CkReadyRows *ready)
{
    const CkLogic *base = fold->base;
    const bool prune = fold->options.prune;
    g_autofree bool *used = find_used(base);
    g_autofree bool *stays = g_new0(bool, ready->solutions->len);
    for (guint i = 0; i < ready->solutions->len; i++)
        stays[i] = base->kind != CK_LOGIC_TABLE || (!used[i] && !prune);
    for (guint i = 0; i < base->pinned->len; i++)
        stays[g_array_index(base->pinned, guint, i)] = true;
    g_autofree bool *named = g_new0(bool, ready->solutions->len);
    for (guint i = 0; i < ready->rows->len; i++)
        named[g_array_index(ready->rows, CkReadyRow, i).solution] = true;

    for (guint i = 0; i < ready->solutions->len; i++) {
        const CkYaml *settled = ready->solutions->pdata[i];
        CkPooled *solution = NULL;
        if (stays[i] || named[i]) {
            solution =
                ck_pool_add(fold->pool, prune ? settled : base->solutions->items[i], settled);
            solution->uses += stays[i];
        }
        g_ptr_array_add(fold->base_solutions, solution);
    }
}

CkFold *ck_fold_new(const CkLogic *base, CkBaseOrigin origin, const CkMergeOptions *options,
                    CkMergedFile *file, GError **error)
{
    g_auto(CkReadyRows) ready = {0};
    if (!ck_ready_rows_init(&ready, base, base, options, origin.keeps_all_rows && !options->prune,
                            error))
        return NULL;
    CkFold *fold = g_new(CkFold, 1);
    *fold = (CkFold){.base = base,
                     .options = *options,
                     .figures = file,
                     .pool = ck_pool_new(base->doc),
                     .base_solutions = g_ptr_array_new(),
                     .rows = g_ptr_array_new_with_free_func(g_free),
                     .by_key = ck_row_table_new(),
                     .by_size = ck_yaml_table_new(),
                     .base_rows = ready.rows->len,
                     .source = origin.source,
                     .base_is_tuned = origin.is_tuned,
                     .base_is_in_gflops = ck_speeds_are_mostly_gflops(base),
                     .one_row_per_size = ck_logic_has_one_row_per_size(base)};
    note_problems(fold, &ready);
    take_base_solutions(fold, &ready);
    for (guint i = 0; i < ready.rows->len; i++) {
        const CkReadyRow *given = &g_array_index(ready.rows, CkReadyRow, i);
        Row *row = append_row(fold, given->key, given->size);
        row->in_base = (Choice){fold->base_solutions->pdata[given->solution], given->speed};
        assign(fold, row, row->in_base);
        fold->base_has_long_sizes |= given->size != given->key.size;
    }
    return fold;
}

static Row *faster(Row *row, Row *other)
{
    return other && ck_row_rank(other->choice.speed) >= ck_row_rank(row->choice.speed) ? other
                                                                                       : row;
}

/* The fastest row of the very size; else the fastest that is for any leading dimensions. */
static Row *find_rival(const CkFold *fold, const CkReadyRow *given)
{
    Row *last = g_hash_table_lookup(fold->by_key, &given->key);
    if (fold->options.prune)
        return last;
    Row *exact = NULL;
    Row *general = NULL;
    for (Row *row = last; row; row = row->earlier) {
        if (ck_yaml_equal(row->size, given->size))
            exact = faster(row, exact);
        else if (row->size->length != given->size->length || fold->one_row_per_size)
            general = faster(row, general);
    }
    return exact ? exact : general;
}

/* Whether the fold has this very choice for the size already. */
static bool confirm(CkFold *fold, const CkReadyRow *given, const CkLogic *incoming,
                    const CkYaml *solution)
{
    for (Row *row = g_hash_table_lookup(fold->by_key, &given->key); row; row = row->earlier) {
        if (speed_of(row->choice.speed) != speed_of(given->speed))
            continue;
        if (row->size->length == given->size->length && !ck_yaml_equal(row->size, given->size))
            continue;
        const CkPooled *known = ck_pool_find(fold->pool, solution, incoming->doc);
        if (known && known->identity == row->choice.solution->identity) {
            row->confirmed_by = fold->file;
            return true;
        }
    }
    return false;
}

/* Whether the earlier files have a faster solution that asks less of its caller. */
static bool is_outdone(const CkFold *fold, const CkReadyRow *given)
{
    for (guint relax = 1; fold->options.tags && relax < 8; relax++) {
        const guint lifted = (relax & 1 ? CK_TAG_ALPHA : 0) | (relax & 2 ? CK_TAG_BETA : 0) |
                             (relax & 4 ? CK_TAG_C_EQUALS_D : 0);
        CkReadyRow relaxed = *given;
        relaxed.key.tag &= ~lifted;
        const Row *row = find_rival(fold, &relaxed);
        if (row && (row->set_by == fold->file ? row->rank_before : ck_row_rank(row->choice.speed)) >
                       ck_row_rank(given->speed))
            return true;
    }
    return false;
}

/* A row whose speed says nothing of whether `given` is faster, or NULL. Even if it is no rival, a
 * look-up may choose between the two by speed. */
static const Row *find_other_unit(const CkFold *fold, const CkReadyRow *given, const Row *rival)
{
    if (fold->options.force || fold->options.prune)
        return NULL;
    const Row *row = rival || fold->one_row_per_size
                         ? rival
                         : g_hash_table_lookup(fold->by_size, given->key.size);
    if (!row || row->source == fold->source)
        return NULL;
    const bool differ = ck_speeds_differ_in_unit(given->size, speed_of(row->choice.speed),
                                                 speed_of(given->speed), fold->base_is_in_gflops);
    return differ ? row : NULL;
}

/* Force holds between files; among one file's rows the faster still wins. */
static bool wins(const CkFold *fold, const CkReadyRow *given, const Row *rival)
{
    if (!rival)
        return !is_outdone(fold, given);
    return ck_row_rank(given->speed) > ck_row_rank(rival->choice.speed) ||
           (fold->options.force && rival->confirmed_by != fold->file);
}

/* A new size is as long as the base's are. */
static Row *append_copy(CkFold *fold, const CkReadyRow *given)
{
    CkYamlDoc *doc = fold->base->doc;
    CkRowKey key = given->key;
    key.size = ck_yaml_copy(doc, key.size);
    if (key.assertions)
        key.assertions = ck_yaml_copy(doc, key.assertions);
    return append_row(fold, key,
                      fold->base_has_long_sizes ? ck_yaml_copy(doc, given->size) : key.size);
}

static void take_unused(CkFold *fold, const CkReadyRows *ready, const CkLogic *incoming)
{
    g_autofree bool *used = find_used(incoming);
    for (guint i = 0; i < ready->solutions->len; i++)
        if (!used[i] || incoming->kind == CK_LOGIC_FREE)
            ck_pool_intern(fold->pool, ready->solutions->pdata[i], incoming->doc)->uses++;
}

bool ck_fold_add(CkFold *fold, const CkLogic *incoming, guint source, bool keep_unused,
                 GError **error)
{
    g_auto(CkReadyRows) ready = {0};
    if (!ck_ready_rows_init(&ready, incoming, fold->base, &fold->options, false, error))
        return false;
    fold->file++;
    fold->source = source;
    note_problems(fold, &ready);
    if (keep_unused || incoming->kind == CK_LOGIC_FREE)
        take_unused(fold, &ready, incoming);
    g_autofree CkPooled **pooled = g_new0(CkPooled *, ready.solutions->len);
    for (guint i = 0; i < ready.rows->len; i++) {
        const CkReadyRow *given = &g_array_index(ready.rows, CkReadyRow, i);
        const CkYaml *solution = ready.solutions->pdata[given->solution];
        Row *row = find_rival(fold, given);
        const bool won = wins(fold, given, row);
        /* Tensile's merge replaces a row even with its equal. */
        if (!(won && fold->options.prune) && confirm(fold, given, incoming, solution))
            continue;
        const Row *kept = find_other_unit(fold, given, row);
        if (kept) {
            list_change(fold, fold->figures->lost, kept->size, speed_of(kept->choice.speed),
                        speed_of(given->speed));
            fold->figures->rows_in_other_unit++;
            continue;
        }
        if (!won && row)
            row->fastest_loss = fmax(row->fastest_loss, speed_of(given->speed));
        if (!won)
            continue;
        if (!pooled[given->solution])
            pooled[given->solution] = ck_pool_intern(fold->pool, solution, incoming->doc);
        assign(fold, row ? row : append_copy(fold, given),
               (Choice){pooled[given->solution], ck_yaml_copy(fold->base->doc, given->speed)});
    }
    /* Otherwise a solution that a later file brings back keeps its place. */
    if (fold->options.prune)
        ck_pool_sweep(fold->pool);
    return true;
}

bool ck_fold_needs_tags(const CkFold *fold)
{
    return fold->needs_tags;
}

static bool loses_speed(const CkFold *fold, const Row *row)
{
    return fold->options.no_eff && (row->set_by > 0 || fold->base_is_tuned) &&
           speed_of(row->choice.speed) != 0;
}

/* A row that ends with the solution it had, and would be stored with the same speed, is the base's
 * again, however it was fought over. */
static void restore_unchanged(CkFold *fold)
{
    for (guint i = 0; i < fold->base_rows; i++) {
        Row *row = fold->rows->pdata[i];
        const double stored = loses_speed(fold, row) ? 0 : speed_of(row->choice.speed);
        if (row->choice.solution->identity != row->in_base.solution->identity)
            continue;
        row->in_base.solution->uses++;
        ck_pool_release(fold->pool, row->choice.solution);
        row->choice.solution = row->in_base.solution;
        if (stored == speed_of(row->in_base.speed)) {
            row->choice = row->in_base;
            row->set_by = 0;
        }
    }
}

static int by_falling_gain(gconstpointer first, gconstpointer second)
{
    const double a = ((const CkMergeChange *)first)->gain_percent;
    const double b = ((const CkMergeChange *)second)->gain_percent;
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a < b) - (a > b);
}

static void list_changes(const CkFold *fold, CkMergedFile *file)
{
    double log_sum = 0;
    for (guint i = 0; i < fold->base_rows; i++) {
        const Row *row = fold->rows->pdata[i];
        const double before = speed_of(row->in_base.speed);
        const double after = speed_of(row->choice.speed);
        if (row->set_by == 0 && row->fastest_loss >= 0)
            list_change(fold, file->lost, row->size, before, row->fastest_loss);
        if (row->set_by == 0 ||
            (after == before && row->choice.solution->identity == row->in_base.solution->identity))
            continue;
        const double gain = list_change(fold, file->changes, row->size, before, after);
        if (gain > 0) {
            file->sizes_improved++;
            log_sum += log1p(gain / 100);
            file->best_gain_percent = fmax(file->best_gain_percent, gain);
        } else if (gain < 0) {
            file->sizes_slower++;
        } else {
            file->sizes_replaced++;
        }
    }
    if (file->sizes_improved > 0)
        file->mean_gain_percent = 100 * expm1(log_sum / file->sizes_improved);
    g_array_sort(file->changes, by_falling_gain);
}

static const CkYaml *stored_speed(const CkFold *fold, const Row *row)
{
    if (!loses_speed(fold, row) && row->choice.speed == row->in_base.speed)
        return row->in_base.speed;
    CkYamlDoc *doc = fold->base->doc;
    CkYaml *speed = loses_speed(fold, row)
                        ? ck_yaml_new_scalar(doc, CK_YAML_FLOAT, "0.0", strlen("0.0"))
                        : ck_yaml_copy(doc, row->choice.speed);
    /* So a comment beside the old speed stays with its row. */
    speed->line = row->in_base.speed ? row->in_base.speed->line : 0;
    return speed;
}

const CkYaml *ck_fold_finish(CkFold *fold)
{
    if (!fold->options.prune)
        restore_unchanged(fold);
    ck_pool_sweep(fold->pool);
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
    bool changed = fold->options.prune || fold->base_rows < fold->base->rows->len;
    g_autoptr(GArray) rows = g_array_sized_new(FALSE, FALSE, sizeof(CkLogicRow), fold->rows->len);
    for (guint i = 0; i < fold->rows->len; i++) {
        const Row *row = fold->rows->pdata[i];
        const CkLogicRow written = {row->size, stored_speed(fold, row),
                                    row->choice.solution->position};
        g_array_append_val(rows, written);
        changed |= written.speed != row->in_base.speed;
    }
    CkMergedFile *file = fold->figures;
    file->sizes = rows->len;
    file->solutions = solutions->len;
    /* All of a new file is added, whichever of its inputs came first. */
    const bool is_new = fold->base_is_tuned;
    file->sizes_added = rows->len - (is_new ? 0 : fold->base_rows);
    file->solutions_added = solutions->len - (is_new ? 0 : kept);
    file->solutions_removed = is_new ? 0 : fold->base_solutions->len - kept;
    list_changes(fold, file);
    if (fold->base->kind == CK_LOGIC_OPAQUE || (!changed && solutions->len == kept))
        return fold->base->doc->root;
    return ck_logic_rebuild(fold->base, solutions, rows, new_positions);
}
