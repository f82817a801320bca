#include "tune/logic/merge_rows.h"

#include "tune/logic/assertions.h"
#include "tune/logic/speed.h"

enum {
    LEADING_DIMENSIONS = 4,
    SHORTEST_TRIMMED = 8,
    UNKNOWN_TAG = 0x40,
};

static guint hash_key(gconstpointer data)
{
    const CkRowKey *key = data;
    return ck_yaml_hash(key->size) + key->tag;
}

static gboolean keys_equal(gconstpointer first, gconstpointer second)
{
    const CkRowKey *a = first;
    const CkRowKey *b = second;
    return a->tag == b->tag && ck_yaml_equal(a->size, b->size) &&
           ck_yaml_equal(a->assertions, b->assertions);
}

GHashTable *ck_row_table_new(void)
{
    return g_hash_table_new(hash_key, keys_equal);
}

double ck_row_rank(const CkYaml *speed)
{
    const double value = ck_yaml_double(speed, NULL, 0);
    return ck_speed_is_possible(value) ? value : -1;
}

/* As Python compares, so that false is 0. */
static bool is_number(const CkYaml *node, const char *digits)
{
    const CkYaml number = {.text = digits, .length = (uint32_t)strlen(digits), .type = CK_YAML_INT};
    return ck_yaml_equal(node, &number);
}

static guint tag_scalar(const CkYaml *solution, const char *key, guint field, bool prune)
{
    static const char *const values[] = {"1", "-1", "0"};
    const CkYaml *asserted = ck_yaml_get(solution, key);
    if (!asserted || g_strcmp0(ck_yaml_text(asserted, NULL), "Any") == 0)
        return 0;
    /* False asserts nothing, but Tensile's merge takes it for 0. */
    if (!prune && asserted->type == CK_YAML_BOOL && !ck_yaml_truthy(asserted, NULL))
        return 0;
    for (guint i = 0; i < G_N_ELEMENTS(values); i++)
        if (is_number(asserted, values[i]))
            return (i + 1) << g_bit_nth_lsf(field, -1);
    return UNKNOWN_TAG;
}

static guint tag_of(const CkYaml *solution, bool prune)
{
    const bool matrix = ck_yaml_truthy(solution, "EnableMatrixInstruction") ||
                        ck_yaml_truthy(solution, "MatrixInstruction");
    return (matrix ? CK_TAG_MATRIX : 0) |
           tag_scalar(solution, "AssertAlphaValue", CK_TAG_ALPHA, prune) |
           tag_scalar(solution, "AssertBetaValue", CK_TAG_BETA, prune) |
           (ck_yaml_truthy(solution, "AssertCEqualsD") ? CK_TAG_C_EQUALS_D : 0);
}

/* Without staggering its parameters mean nothing, and would only tell equal kernels apart. */
static const CkYaml *settle_stagger(CkYamlDoc *doc, const CkYaml *solution)
{
    static const char *const keys[] = {"StaggerUMapping", "StaggerUStride", "_staggerStrideShift"};
    if (!is_number(ck_yaml_get(solution, "StaggerU"), "0"))
        return solution;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (ck_yaml_int(solution, keys[i], -1) != 0)
            solution = ck_yaml_with(doc, solution, keys[i], ck_yaml_new_int(doc, 0));
    return solution;
}

static CkReadyRow *row_at(GArray *rows, guint index)
{
    return &g_array_index(rows, CkReadyRow, index);
}

static const CkYaml *trim_size(CkYamlDoc *doc, const CkYaml *size)
{
    CkYaml *trimmed =
        ck_yaml_new_collection(doc, CK_YAML_LIST, size->items, size->length - LEADING_DIMENSIONS);
    trimmed->style = size->style;
    return trimmed;
}

/* A row that trimming makes a duplicate goes, but leaves its solution behind if that is faster. */
static void trim(GArray *rows)
{
    g_autoptr(GHashTable) taken = ck_row_table_new();
    for (guint i = 0; i < rows->len; i++)
        if (row_at(rows, i)->size == row_at(rows, i)->key.size)
            g_hash_table_add(taken, row_at(rows, i));
    g_autofree bool *gone = g_new0(bool, rows->len);
    for (guint i = 0; i < rows->len; i++) {
        CkReadyRow *row = row_at(rows, i);
        if (row->size == row->key.size)
            continue;
        row->size = row->key.size;
        CkReadyRow *rival = g_hash_table_lookup(taken, row);
        gone[i] = rival != NULL;
        if (!rival)
            g_hash_table_add(taken, row);
        else if (ck_row_rank(row->speed) > ck_row_rank(rival->speed))
            *rival = (CkReadyRow){rival->key, rival->size, row->solution, row->speed};
    }
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++)
        if (!gone[i])
            *row_at(rows, kept++) = *row_at(rows, i);
    g_array_set_size(rows, kept);
}

static bool has_sizes_with_several_tags(const CkLogic *logic, const guint *tags)
{
    g_autoptr(GHashTable) seen = ck_yaml_table_new();
    for (guint i = 0; i < logic->rows->len; i++) {
        CkLogicRow *row = &g_array_index(logic->rows, CkLogicRow, i);
        const CkLogicRow *rival = g_hash_table_lookup(seen, row->size);
        if (!rival)
            g_hash_table_insert(seen, (gpointer)row->size, row);
        else if (tags[rival->solution] != tags[row->solution])
            return true;
    }
    return false;
}

static size_t shortest_trimmed(const CkLogic *logic, const CkMergeOptions *options)
{
    if (options->no_trim || !ck_logic_is_trimmable(logic))
        return SIZE_MAX;
    /* Tensile's merge counts a tag as one of the size's numbers. */
    return SHORTEST_TRIMMED - (options->prune && options->tags);
}

bool ck_ready_rows_init(CkReadyRows *ready, const CkLogic *logic, const CkLogic *base,
                        const CkMergeOptions *options, bool keep_all, GError **error)
{
    ready->rows = g_array_sized_new(FALSE, FALSE, sizeof(CkReadyRow), logic->rows->len);
    ready->impossible = g_array_new(FALSE, FALSE, sizeof(CkReadyRow));
    ready->solutions = g_ptr_array_new();
    g_autofree guint *tags = g_new(guint, logic->solutions->length);
    g_autofree const CkYaml **assertions = g_new0(const CkYaml *, logic->solutions->length);
    for (guint i = 0; i < logic->solutions->length; i++) {
        const CkYaml *solution = settle_stagger(logic->doc, ck_logic_solution(logic, i, base));
        g_ptr_array_add(ready->solutions, (gpointer)solution);
        tags[i] = tag_of(solution, options->prune);
        if (options->tags && (tags[i] & UNKNOWN_TAG))
            return ck_yaml_fail(error, logic->doc, logic->solutions->items[i],
                                "--tags needs AssertAlphaValue and AssertBetaValue to be Any, 1, "
                                "-1 or 0");
        if (!options->prune)
            assertions[i] = ck_logic_assertions(logic->doc, solution, base, options->tags);
    }
    const size_t shortest = shortest_trimmed(logic, options);
    for (guint i = 0; i < logic->rows->len; i++) {
        const CkLogicRow *row = &g_array_index(logic->rows, CkLogicRow, i);
        const CkRowKey key = {
            .size = row->size->length < shortest ? row->size : trim_size(logic->doc, row->size),
            .assertions = assertions[row->solution],
            .tag = options->tags ? tags[row->solution] : 0};
        const CkReadyRow keyed = {key, row->size, row->solution, row->speed};
        const bool stays = keep_all || ck_row_rank(row->speed) >= 0;
        g_array_append_vals(stays ? ready->rows : ready->impossible, &keyed, 1);
    }
    if (options->prune) {
        ready->needs_tags = !options->tags && has_sizes_with_several_tags(logic, tags);
        trim(ready->rows);
    }
    return true;
}

void ck_ready_rows_clear(CkReadyRows *ready)
{
    g_clear_pointer(&ready->rows, g_array_unref);
    g_clear_pointer(&ready->impossible, g_array_unref);
    g_clear_pointer(&ready->solutions, g_ptr_array_unref);
}
