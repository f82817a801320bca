/* Fits solutions and rows into the form that a logic file has. */
#include "tune/logic/layout.h"
#include "tune/logic/logic.h"

#define DERIVED_TYPE "derive"

/* The pairs of `map` that `other` lacks, or with `by_value` does not have alike. */
static void add_pairs_not_in(GPtrArray *pairs, const CkYaml *map, const CkYaml *other,
                             bool by_value)
{
    g_autoptr(GHashTable) values = ck_yaml_table_new();
    for (size_t i = 0; i < ck_yaml_length(other); i++)
        g_hash_table_insert(values, (gpointer)other->items[2 * i], (gpointer)ck_yaml_at(other, i));
    for (size_t i = 0; i < map->length; i++) {
        const CkYaml *value = g_hash_table_lookup(values, map->items[2 * i]);
        if (!value || (by_value && !ck_yaml_equal(value, ck_yaml_at(map, i)))) {
            g_ptr_array_add(pairs, (gpointer)map->items[2 * i]);
            g_ptr_array_add(pairs, (gpointer)ck_yaml_at(map, i));
        }
    }
}

static CkYaml *from_array(CkYamlDoc *doc, CkYamlType type, const GPtrArray *items)
{
    return ck_yaml_new_collection(doc, type, (const CkYaml *const *)items->pdata,
                                  type == CK_YAML_MAP ? items->len / 2 : items->len);
}

static const CkYaml *with_defaults(const CkLogic *logic, const CkYaml *solution)
{
    if (!logic->default_solution)
        return solution;
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    add_pairs_not_in(pairs, solution, NULL, false);
    add_pairs_not_in(pairs, logic->default_solution, solution, false);
    return from_array(logic->doc, CK_YAML_MAP, pairs);
}

static const CkYaml *without_defaults(const CkLogic *logic, const CkYaml *solution)
{
    if (!logic->default_solution)
        return solution;
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    add_pairs_not_in(pairs, solution, logic->default_solution, true);
    return from_array(logic->doc, CK_YAML_MAP, pairs);
}

static bool derives_type(const CkYaml *solution)
{
    return g_strcmp0(ck_yaml_text(solution, "ProblemType"), DERIVED_TYPE) == 0;
}

const CkYaml *ck_logic_solution(const CkLogic *logic, guint position, const CkLogic *target)
{
    const CkYaml *solution = with_defaults(logic, logic->solutions->items[position]);
    const CkYaml *model = ck_yaml_at(target->solutions, 0);
    if (logic->doc->root->type == target->doc->root->type ||
        derives_type(solution) == derives_type(model))
        return solution;
    return ck_yaml_with(logic->doc, solution, "ProblemType",
                        derives_type(model) ? ck_yaml_get(model, "ProblemType")
                                            : target->problem_type);
}

static const CkYaml *new_solutions(const CkLogic *logic, const GPtrArray *solutions)
{
    CkYamlDoc *doc = logic->doc;
    g_autoptr(GPtrArray) items = g_ptr_array_sized_new(solutions->len);
    for (guint i = 0; i < solutions->len; i++)
        g_ptr_array_add(items, ck_yaml_with(doc, without_defaults(logic, solutions->pdata[i]),
                                            "SolutionIndex", ck_yaml_new_int(doc, i)));
    return from_array(doc, CK_YAML_LIST, items);
}

static CkYaml *new_pair(CkYamlDoc *doc, const CkYaml *first, const CkYaml *second)
{
    return ck_yaml_new_collection(doc, CK_YAML_LIST, (const CkYaml *[]){first, second}, 2);
}

static const CkYaml *new_table(CkYamlDoc *doc, const GArray *rows)
{
    g_autoptr(GPtrArray) items = g_ptr_array_sized_new(rows->len);
    for (guint i = 0; i < rows->len; i++) {
        const CkLogicRow *row = &g_array_index(rows, CkLogicRow, i);
        CkYaml *choice = new_pair(doc, ck_yaml_new_int(doc, row->solution), row->speed);
        choice->style = CK_YAML_FLOW;
        g_ptr_array_add(items, new_pair(doc, row->size, choice));
    }
    return from_array(doc, CK_YAML_LIST, items);
}

/* `node` is a solution's position, or a list of positions or of range rules. */
static const CkYaml *renumber(CkYamlDoc *doc, const CkYaml *node, const guint *new_positions)
{
    if (node->type == CK_YAML_INT)
        return ck_yaml_new_int(doc, new_positions[ck_yaml_int(node, NULL, 0)]);
    if (node->type != CK_YAML_LIST)
        return node;
    g_autoptr(GPtrArray) items = g_ptr_array_sized_new(node->length);
    for (size_t i = 0; i < node->length; i++) {
        const CkYaml *item = node->items[i];
        item = item->type == CK_YAML_LIST
                   ? ck_yaml_with_item(doc, item, 1, renumber(doc, item->items[1], new_positions))
                   : renumber(doc, item, new_positions);
        g_ptr_array_add(items, (gpointer)item);
    }
    CkYaml *list = from_array(doc, CK_YAML_LIST, items);
    list->style = node->style;
    return list;
}

static const CkYaml *part(const CkYaml *root, size_t item, const char *key)
{
    return root->type == CK_YAML_LIST ? ck_yaml_at(root, item) : ck_yaml_get(root, key);
}

static const CkYaml *with_part(CkYamlDoc *doc, const CkYaml *root, size_t item, const char *key,
                               const CkYaml *value)
{
    return root->type == CK_YAML_LIST ? ck_yaml_with_item(doc, root, item, value)
                                      : ck_yaml_with(doc, root, key, value);
}

static const CkYaml *with_table(CkYamlDoc *doc, const CkYaml *root, const CkYaml *table)
{
    const CkYaml *library = ck_yaml_get(root, CK_KEY_LIBRARY);
    const bool in_library = ck_yaml_get(library, CK_KEY_TABLE) != NULL;
    if (in_library)
        root = ck_yaml_with(doc, root, CK_KEY_LIBRARY,
                            ck_yaml_with(doc, library, CK_KEY_TABLE, table));
    if (!in_library || ck_yaml_get(root, CK_KEY_EXACT_LOGIC))
        root = with_part(doc, root, CK_ITEM_TABLE, CK_KEY_EXACT_LOGIC, table);
    return root;
}

const CkYaml *ck_logic_rebuild(const CkLogic *logic, const GPtrArray *solutions, const GArray *rows,
                               const guint *new_positions)
{
    CkYamlDoc *doc = logic->doc;
    const CkYaml *root = with_part(doc, doc->root, CK_ITEM_SOLUTIONS, CK_KEY_SOLUTIONS,
                                   new_solutions(logic, solutions));
    if (rows->len > 0 || logic->rows->len > 0)
        root = with_table(doc, root, new_table(doc, rows));
    if (logic->range_rules)
        root = with_part(doc, root, CK_ITEM_RANGE_RULES, CK_KEY_RANGE_RULES,
                         renumber(doc, logic->range_rules, new_positions));
    if (logic->tile_indices) {
        const CkYaml *holder = part(root, CK_ITEM_TILES, CK_KEY_TILES);
        const CkYaml *tiles = renumber(doc, logic->tile_indices, new_positions);
        if (holder != logic->tile_indices)
            tiles = ck_yaml_with(doc, holder, CK_KEY_TILES, tiles);
        root = with_part(doc, root, CK_ITEM_TILES, CK_KEY_TILES, tiles);
    }
    return root;
}

const CkYaml *ck_logic_with_hardware(const CkLogic *logic, const char *key, int64_t value)
{
    CkYamlDoc *doc = logic->doc;
    if (doc->root->type == CK_YAML_MAP)
        return ck_yaml_with(doc, doc->root, key, ck_yaml_new_int(doc, value));
    const CkYaml *chip = doc->root->items[CK_ITEM_ARCHITECTURE];
    if (chip->type != CK_YAML_MAP)
        chip = ck_yaml_with(doc, ck_yaml_new_collection(doc, CK_YAML_MAP, NULL, 0), "Architecture",
                            chip);
    CkYaml *stated = ck_yaml_with(doc, chip, key, ck_yaml_new_int(doc, value));
    stated->style = CK_YAML_FLOW;
    return ck_yaml_with_item(doc, doc->root, CK_ITEM_ARCHITECTURE, stated);
}
