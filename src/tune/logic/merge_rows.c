#include "tune/logic/merge_rows.h"

#include <math.h>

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
    return a->tag == b->tag && ck_yaml_equal(a->size, b->size);
}

GHashTable *ck_row_table_new(void)
{
    return g_hash_table_new(hash_key, keys_equal);
}

double ck_row_speed(const CkYaml *speed)
{
    const double value = ck_yaml_double(speed, NULL, 0);
    return isnan(value) ? 0 : value;
}

/* As Python compares, so that false is 0. */
static bool is_number(const CkYaml *node, const char *digits)
{
    const CkYaml number = {.text = digits, .length = (uint32_t)strlen(digits), .type = CK_YAML_INT};
    return ck_yaml_equal(node, &number);
}

static guint tag_scalar(const CkYaml *solution, const char *key, guint field)
{
    static const char *const values[] = {"1", "-1", "0"};
    const CkYaml *asserted = ck_yaml_get(solution, key);
    if (!asserted || g_strcmp0(ck_yaml_text(asserted, NULL), "Any") == 0)
        return 0;
    for (guint i = 0; i < G_N_ELEMENTS(values); i++)
        if (is_number(asserted, values[i]))
            return (i + 1) << g_bit_nth_lsf(field, -1);
    return UNKNOWN_TAG;
}

static guint tag_of(const CkYaml *solution)
{
    const bool matrix = ck_yaml_truthy(solution, "EnableMatrixInstruction") ||
                        ck_yaml_truthy(solution, "MatrixInstruction");
    return (matrix ? CK_TAG_MATRIX : 0) | tag_scalar(solution, "AssertAlphaValue", CK_TAG_ALPHA) |
           tag_scalar(solution, "AssertBetaValue", CK_TAG_BETA) |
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
static void trim(GArray *rows, CkYamlDoc *doc, size_t shortest)
{
    g_autoptr(GHashTable) taken = ck_row_table_new();
    for (guint i = 0; i < rows->len; i++)
        if (row_at(rows, i)->key.size->length < shortest)
            g_hash_table_add(taken, row_at(rows, i));
    g_autofree bool *gone = g_new0(bool, rows->len);
    for (guint i = 0; i < rows->len; i++) {
        CkReadyRow *row = row_at(rows, i);
        if (row->key.size->length < shortest)
            continue;
        row->key.size = trim_size(doc, row->key.size);
        CkReadyRow *rival = g_hash_table_lookup(taken, row);
        gone[i] = rival != NULL;
        if (!rival)
            g_hash_table_add(taken, row);
        else if (ck_row_speed(row->speed) > ck_row_speed(rival->speed))
            *rival = (CkReadyRow){rival->key, row->solution, row->speed};
    }
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++)
        if (!gone[i])
            *row_at(rows, kept++) = *row_at(rows, i);
    g_array_set_size(rows, kept);
}

static bool has_sizes_with_several_tags(GArray *rows, const guint *tags)
{
    g_autoptr(GHashTable) seen = ck_row_table_new();
    for (guint i = 0; i < rows->len; i++) {
        const CkReadyRow *rival = g_hash_table_lookup(seen, row_at(rows, i));
        if (!rival)
            g_hash_table_add(seen, row_at(rows, i));
        else if (tags[rival->solution] != tags[row_at(rows, i)->solution])
            return true;
    }
    return false;
}

static void forget_unused(const CkReadyRows *ready, const CkLogic *logic)
{
    g_autofree bool *used = g_new0(bool, ready->solutions->len);
    for (guint i = 0; i < ready->rows->len; i++)
        used[row_at(ready->rows, i)->solution] = true;
    for (guint i = 0; i < logic->pinned->len; i++)
        used[g_array_index(logic->pinned, guint, i)] = true;
    for (guint i = 0; i < ready->solutions->len; i++)
        if (!used[i] && logic->kind == CK_LOGIC_TABLE)
            ready->solutions->pdata[i] = NULL;
}

bool ck_ready_rows_init(CkReadyRows *ready, const CkLogic *logic, const CkLogic *base,
                        const CkMergeOptions *options, GError **error)
{
    ready->rows = g_array_sized_new(FALSE, FALSE, sizeof(CkReadyRow), logic->rows->len);
    ready->solutions = g_ptr_array_new();
    g_autofree guint *tags = g_new(guint, logic->solutions->length);
    for (guint i = 0; i < logic->solutions->length; i++) {
        const CkYaml *solution = settle_stagger(logic->doc, ck_logic_solution(logic, i, base));
        g_ptr_array_add(ready->solutions, (gpointer)solution);
        tags[i] = tag_of(solution);
        if (options->tags && (tags[i] & UNKNOWN_TAG))
            return ck_yaml_fail(error, logic->doc, logic->solutions->items[i],
                                "--tags needs AssertAlphaValue and AssertBetaValue to be Any, 1, "
                                "-1 or 0");
    }
    for (guint i = 0; i < logic->rows->len; i++) {
        const CkLogicRow *row = &g_array_index(logic->rows, CkLogicRow, i);
        const CkReadyRow tagged = {
            {row->size, options->tags ? tags[row->solution] : 0}, row->solution, row->speed};
        g_array_append_val(ready->rows, tagged);
    }
    ready->needs_tags = !options->tags && has_sizes_with_several_tags(ready->rows, tags);
    /* Tensile's merge counts a tag as one of the size's numbers. */
    if (!options->no_trim && ck_logic_is_trimmable(logic))
        trim(ready->rows, logic->doc, SHORTEST_TRIMMED - options->tags);
    forget_unused(ready, logic);
    return true;
}

void ck_ready_rows_clear(CkReadyRows *ready)
{
    g_clear_pointer(&ready->rows, g_array_unref);
    g_clear_pointer(&ready->solutions, g_ptr_array_unref);
}
