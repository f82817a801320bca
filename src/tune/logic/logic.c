#include "tune/logic/logic.h"

#include "tune/logic/ending.h"
#include "tune/logic/layout.h"

static const char *const tableless_types[] = {"FreeSize", "Prediction", NULL};

/* What the forms keep in different places. Any may be NULL. */
typedef struct {
    const CkYaml *architecture;
    const CkYaml *chip; /* the mapping with CUCount and IsAPU */
    const CkYaml *table;
    const CkYaml *metric;
    const CkYaml *library_type;
    const CkYaml *distance;
    const CkYaml *rounding;
} Parts;

void ck_logic_free(CkLogic *logic)
{
    g_array_unref(logic->rows);
    g_array_unref(logic->pinned);
    ck_yaml_doc_free(logic->doc);
    g_free(logic);
}

static const CkYaml *unless_null(const CkYaml *node)
{
    return ck_yaml_is(node, CK_YAML_NULL) ? NULL : node;
}

static const CkYaml *either(const CkYaml *first, const CkYaml *second)
{
    return first ? first : second;
}

static bool says(const CkYaml *node, const char *text)
{
    return g_strcmp0(ck_yaml_text(node, NULL), text) == 0;
}

static const CkYaml *new_word(CkYamlDoc *doc, const char *text)
{
    return ck_yaml_new_scalar(doc, CK_YAML_STRING, text, strlen(text));
}

static bool find_in_list(CkLogic *logic, Parts *parts, GError **error)
{
    const CkYaml *root = logic->doc->root;
    if (root->length < CK_FEWEST_ITEMS)
        return ck_yaml_fail(error, logic->doc, NULL,
                            "it has %u items, but library logic has at least %d: the file is cut "
                            "short, or is something else",
                            root->length, CK_FEWEST_ITEMS);
    const CkYaml *tiles = unless_null(ck_yaml_at(root, CK_ITEM_TILES));
    logic->problem_type = root->items[CK_ITEM_PROBLEM_TYPE];
    logic->solutions = root->items[CK_ITEM_SOLUTIONS];
    logic->range_rules = unless_null(root->items[CK_ITEM_RANGE_RULES]);
    logic->tile_indices = unless_null(ck_yaml_get(tiles, CK_KEY_TILES));
    parts->chip = root->items[CK_ITEM_ARCHITECTURE];
    parts->architecture = either(ck_yaml_get(parts->chip, "Architecture"), parts->chip);
    parts->table = root->items[CK_ITEM_TABLE];
    parts->metric = ck_yaml_at(root, CK_ITEM_METRIC);
    parts->library_type = ck_yaml_at(root, CK_ITEM_LIBRARY_TYPE);
    /* TensileLite has its DefaultSolution where Tensile has the distance. */
    if (ck_yaml_is(ck_yaml_at(root, CK_ITEM_DISTANCE), CK_YAML_MAP))
        logic->default_solution = ck_yaml_at(root, CK_ITEM_DISTANCE);
    else
        parts->distance = ck_yaml_at(root, CK_ITEM_DISTANCE);
    parts->rounding = ck_yaml_at(root, CK_ITEM_ROUNDING);
    return !tiles || tiles->type == CK_YAML_MAP ||
           ck_yaml_fail(error, logic->doc, tiles, "the tile selection must be null or a mapping");
}

static bool find_in_mapping(CkLogic *logic, Parts *parts, GError **error)
{
    const CkYaml *root = logic->doc->root;
    const CkYaml *library = ck_yaml_get(root, CK_KEY_LIBRARY);
    logic->problem_type = ck_yaml_get(root, "ProblemType");
    logic->solutions = ck_yaml_get(root, CK_KEY_SOLUTIONS);
    if (ck_yaml_get(root, "BenchmarkProblems"))
        return ck_yaml_fail(error, logic->doc, NULL, "this is a tuning config, not library logic");
    if (!logic->problem_type || !logic->solutions)
        return ck_yaml_fail(error, logic->doc, NULL,
                            "it has no %s: the file is cut short, or is not library logic",
                            logic->solutions ? "ProblemType" : CK_KEY_SOLUTIONS);
    logic->default_solution = unless_null(ck_yaml_get(root, "DefaultSolution"));
    logic->range_rules = unless_null(ck_yaml_get(root, CK_KEY_RANGE_RULES));
    const CkYaml *tiles = ck_yaml_get(root, CK_KEY_TILES);
    logic->tile_indices = unless_null(either(ck_yaml_get(tiles, CK_KEY_TILES), tiles));
    parts->chip = root;
    parts->architecture = ck_yaml_get(root, "ArchitectureName");
    parts->table =
        either(ck_yaml_get(root, CK_KEY_EXACT_LOGIC), ck_yaml_get(library, CK_KEY_TABLE));
    parts->metric = ck_yaml_get(root, "PerfMetric");
    parts->library_type = ck_yaml_get(root, "LibraryType");
    parts->distance = ck_yaml_get(library, "distance");
    /* The list form says the same by saying nothing. */
    if (says(parts->library_type, "Matching"))
        parts->library_type = NULL;
    if (ck_yaml_truthy(root, "Fp16AltImpl"))
        parts->library_type = new_word(logic->doc, "Fp16AltImpl");
    if (ck_yaml_truthy(root, "Fp16AltImplRound"))
        parts->rounding = new_word(logic->doc, "Fp16AltImplRound");
    return true;
}

static bool find_parts(CkLogic *logic, Parts *parts, GError **error)
{
    const CkYaml *root = logic->doc->root;
    if (root->type == CK_YAML_LIST)
        return find_in_list(logic, parts, error);
    if (root->type == CK_YAML_MAP)
        return find_in_mapping(logic, parts, error);
    return ck_yaml_fail(error, logic->doc, NULL, "%s",
                        root->type == CK_YAML_NULL ? "the file is empty" : "not library logic");
}

static bool check_shapes(const CkLogic *logic, const Parts *parts, GError **error)
{
    const CkYamlDoc *doc = logic->doc;
    if (!ck_yaml_is(parts->architecture, CK_YAML_STRING))
        return ck_yaml_fail(error, doc, parts->architecture, "the architecture has no name");
    if (!ck_yaml_is(logic->problem_type, CK_YAML_MAP))
        return ck_yaml_fail(error, doc, logic->problem_type, "the problem type must be a mapping");
    if (logic->default_solution && logic->default_solution->type != CK_YAML_MAP)
        return ck_yaml_fail(error, doc, logic->default_solution,
                            "DefaultSolution must be a mapping");
    if (!ck_yaml_is(logic->solutions, CK_YAML_LIST))
        return ck_yaml_fail(error, doc, logic->solutions, "the solutions must be a list");
    for (size_t i = 0; i < logic->solutions->length; i++)
        if (logic->solutions->items[i]->type != CK_YAML_MAP)
            return ck_yaml_fail(error, doc, logic->solutions->items[i],
                                "a solution must be a mapping");
    return true;
}

static bool is_pair(const CkYaml *node)
{
    return ck_yaml_is(node, CK_YAML_LIST) && node->length == 2;
}

static bool read_position(const CkLogic *logic, const CkYaml *node, guint *position, GError **error)
{
    const int64_t number = ck_yaml_int(node, NULL, -1);
    *position = (guint)number;
    return (number >= 0 && number < logic->solutions->length) ||
           ck_yaml_fail(error, logic->doc, node,
                        "there is no solution '%s': the file has %u, counted from 0",
                        ck_yaml_is_scalar(node) ? node->text : "[...]", logic->solutions->length);
}

static bool read_rows(CkLogic *logic, const CkYaml *table, GError **error)
{
    if (table && table->type != CK_YAML_LIST)
        return ck_yaml_fail(error, logic->doc, table, "the size table must be a list");
    for (size_t i = 0; i < ck_yaml_length(table); i++) {
        const CkYaml *node = table->items[i];
        const CkYaml *choice = ck_yaml_at(node, 1);
        CkLogicRow row = {.size = ck_yaml_at(node, 0), .speed = ck_yaml_at(choice, 1)};
        if (!is_pair(node) || !is_pair(choice) || !ck_yaml_is(row.size, CK_YAML_LIST))
            return ck_yaml_fail(error, logic->doc, node,
                                "a row must be [[size...], [solution, speed]]");
        if (!ck_yaml_is(row.speed, CK_YAML_INT) && !ck_yaml_is(row.speed, CK_YAML_FLOAT))
            return ck_yaml_fail(error, logic->doc, row.speed,
                                "a speed must be a number, such as 1500, 1500.0 or 1.5e+3");
        if (!read_position(logic, choice->items[0], &row.solution, error))
            return false;
        g_array_append_val(logic->rows, row);
    }
    return true;
}

static bool pin(CkLogic *logic, const CkYaml *node, GError **error)
{
    guint position = 0;
    if (!read_position(logic, node, &position, error))
        return false;
    g_array_append_val(logic->pinned, position);
    return true;
}

/* A rule is [threshold, solution], or [threshold, rules] for the next index. */
static bool pin_rules(CkLogic *logic, const CkYaml *rules, GError **error)
{
    static const char expected[] = "range logic must be null or a list of [threshold, outcome]";
    if (rules->type != CK_YAML_LIST)
        return ck_yaml_fail(error, logic->doc, rules, expected);
    for (size_t i = 0; i < rules->length; i++) {
        if (!is_pair(rules->items[i]))
            return ck_yaml_fail(error, logic->doc, rules, expected);
        const CkYaml *outcome = unless_null(ck_yaml_at(rules->items[i], 1));
        if (outcome && !(outcome->type == CK_YAML_LIST ? pin_rules : pin)(logic, outcome, error))
            return false;
    }
    return true;
}

static bool pin_tiles(CkLogic *logic, const CkYaml *indices, GError **error)
{
    if (indices->type != CK_YAML_LIST)
        return ck_yaml_fail(error, logic->doc, indices, CK_KEY_TILES " must be a list");
    for (size_t i = 0; i < indices->length; i++)
        if (!pin(logic, indices->items[i], error))
            return false;
    return true;
}

static void describe(CkLogic *logic, const Parts *parts)
{
    CkYamlDoc *doc = logic->doc;
    const CkYaml *nothing = ck_yaml_new_scalar(doc, CK_YAML_NULL, "", 0);
    const CkYaml *empty = ck_yaml_new_collection(doc, CK_YAML_MAP, NULL, 0);

    const CkYaml *facts = ck_yaml_with(doc, empty, "architecture", parts->architecture);
    facts =
        ck_yaml_with(doc, facts, "CUCount", either(ck_yaml_get(parts->chip, "CUCount"), nothing));
    logic->hardware =
        ck_yaml_with(doc, facts, "IsAPU", either(ck_yaml_get(parts->chip, "IsAPU"), nothing));

    facts = ck_yaml_with(doc, empty, "metric",
                         either(unless_null(parts->metric), new_word(doc, "DeviceEfficiency")));
    facts = ck_yaml_with(doc, facts, "library type", unless_null(parts->library_type));
    facts = ck_yaml_with(doc, facts, "distance", unless_null(parts->distance));
    logic->library = ck_yaml_with(doc, facts, "rounding", unless_null(parts->rounding));

    const char *type = ck_yaml_text(parts->library_type, NULL);
    logic->kind = type && g_strv_contains(tableless_types, type) ? CK_LOGIC_FREE
                  : parts->table                                 ? CK_LOGIC_TABLE
                                                                 : CK_LOGIC_OPAQUE;
}

CkLogic *ck_logic_new(CkYamlDoc *doc, GError **error)
{
    g_autoptr(CkLogic) logic = g_new0(CkLogic, 1);
    logic->doc = doc;
    logic->rows = g_array_new(FALSE, FALSE, sizeof(CkLogicRow));
    logic->pinned = g_array_new(FALSE, FALSE, sizeof(guint));
    Parts parts = {0};
    if (!find_parts(logic, &parts, error) || !check_shapes(logic, &parts, error))
        return NULL;
    if (!read_rows(logic, unless_null(parts.table), error))
        return NULL;
    if (logic->range_rules && !pin_rules(logic, logic->range_rules, error))
        return NULL;
    if (logic->tile_indices && !pin_tiles(logic, logic->tile_indices, error))
        return NULL;
    describe(logic, &parts);
    if (logic->kind == CK_LOGIC_OPAQUE && !unless_null(parts.library_type)) {
        ck_yaml_error(error, doc, NULL, "it has no size table: the file is cut short");
        return NULL;
    }
    return ck_logic_check_ending(logic, error) ? g_steal_pointer(&logic) : NULL;
}

CkLogic *ck_logic_load(const char *path, GError **error)
{
    CkYamlDoc *doc = ck_yaml_load(path, error);
    return doc ? ck_logic_new(doc, error) : NULL;
}

CkLogic *ck_logic_parse(GBytes *text, const char *name, GError **error)
{
    CkYamlDoc *doc =
        ck_yaml_parse(g_bytes_get_data(text, NULL) ?: "", g_bytes_get_size(text), name, error);
    return doc ? ck_logic_new(doc, error) : NULL;
}

bool ck_logic_has_one_row_per_size(const CkLogic *logic)
{
    static const char *const types[] = {"Equality", "GridBased", NULL};
    const char *type = ck_yaml_text(logic->library, "library type");
    const char *distance = ck_yaml_text(logic->library, "distance");
    return (type && g_strv_contains(types, type)) || (distance && g_strv_contains(types, distance));
}

bool ck_logic_is_trimmable(const CkLogic *logic)
{
    const CkYaml *operation = ck_yaml_get(logic->problem_type, "OperationType");
    /* The eight numbers of a Range library's row are four pairs of bounds. */
    return (!operation || says(operation, "GEMM")) &&
           !says(ck_yaml_get(logic->library, "library type"), "Range");
}
