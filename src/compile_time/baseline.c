#include "compile_time/baseline.h"

#include "compile_time/changes.h"

enum {
    FORMAT = 1
};

static const char *const ranking_keys[CK_RANK_COUNT] = {
    [CK_RANK_FILES] = "files",       [CK_RANK_PHASES] = "phases",
    [CK_RANK_FAMILIES] = "families", [CK_RANK_INSTANTIATIONS] = "instantiations",
    [CK_RANK_HEADERS] = "headers",
};

static void add_count(CkJson *object, const char *key, uint64_t count)
{
    ck_json_add_int(object, key, (int64_t)MIN(count, INT64_MAX));
}

static uint64_t read_count(const CkJson *object, const char *key)
{
    const int64_t count = ck_json_int(object, key, 0);
    return (uint64_t)MAX(count, 0);
}

static void add_cost(CkJson *object, CkRankKind kind, CkCost cost)
{
    if (kind == CK_RANK_FILES) {
        add_count(object, "traces", cost.count);
        add_count(object, "compile_us", cost.total_us);
        add_count(object, "template_us", cost.template_us);
    } else {
        add_count(object, "count", cost.count);
        add_count(object, "self_us", cost.self_us);
        add_count(object, "total_us", cost.total_us);
    }
}

static CkCost read_cost(const CkJson *object, CkRankKind kind)
{
    const uint64_t compile_us = read_count(object, "compile_us");
    if (kind == CK_RANK_FILES)
        return (CkCost){read_count(object, "traces"), compile_us, compile_us,
                        read_count(object, "template_us")};
    return (CkCost){read_count(object, "count"), read_count(object, "self_us"),
                    read_count(object, "total_us"), 0};
}

static void add_totals(CkJson *object, const CkCosts *costs)
{
    static const char *const stage_keys[CK_STAGE_COUNT] = {
        "templates_us", "parsing_us", "optimisation_us", "code_generation_us", "other_us"};
    add_cost(object, CK_RANK_FILES, ck_costs_sum(costs, CK_PASS_BOTH));
    for (CkPass pass = 0; pass < CK_PASS_COUNT; pass++) {
        CkJson *part = ck_json_add_object(object, ck_pass_names[pass]);
        add_cost(part, CK_RANK_FILES, ck_costs_sum(costs, pass));
        uint64_t stage_us[CK_STAGE_COUNT];
        ck_costs_by_stage(costs, pass, stage_us);
        CkJson *stages = ck_json_add_object(part, "stages");
        for (CkCompileStage stage = 0; stage < CK_STAGE_COUNT; stage++)
            add_count(stages, stage_keys[stage], stage_us[stage]);
    }
}

static void add_entry(CkJson *list, CkRankKind kind, const CkRanked *entry)
{
    CkJson *item = ck_json_add_object(list, NULL);
    ck_json_add_string(item, "name", entry->name);
    add_cost(item, kind, ck_ranked_cost(entry, CK_PASS_BOTH));
    for (CkPass pass = 0; pass < CK_PASS_COUNT; pass++)
        add_cost(ck_json_add_object(item, ck_pass_names[pass]), kind, entry->costs[pass]);
}

CkJson *ck_costs_to_json(const CkCosts *costs, CkRankOrder order, guint instantiations)
{
    CkJson *json = ck_json_new_stored(FORMAT);
    add_totals(json, costs);
    for (CkRankKind kind = 0; kind < CK_RANK_COUNT; kind++) {
        g_autoptr(GPtrArray) top =
            ck_ranking_top(&costs->rankings[kind], kind == CK_RANK_FILES ? CK_ORDER_TOTAL : order,
                           kind == CK_RANK_INSTANTIATIONS ? instantiations : G_MAXUINT);
        CkJson *list = ck_json_add_array(json, ranking_keys[kind]);
        for (guint i = 0; i < top->len; i++)
            add_entry(list, kind, top->pdata[i]);
    }
    ck_json_add_bool(json, "forgot_instantiations", costs->forgot_instantiations);
    return json;
}

void ck_costs_add_changes(CkJson *parent, const CkCosts *before, const CkCosts *after, CkPass pass)
{
    add_cost(ck_json_add_object(parent, "baseline"), CK_RANK_FILES, ck_costs_sum(before, pass));
    CkJson *lists = ck_json_add_object(parent, "changes");
    for (CkRankKind kind = 0; kind < CK_RANK_COUNT; kind++) {
        if (kind == CK_RANK_INSTANTIATIONS)
            continue;
        g_autoptr(GArray) changes =
            ck_ranking_changes(&before->rankings[kind], &after->rankings[kind], pass, G_MAXUINT);
        CkJson *list = ck_json_add_array(lists, ranking_keys[kind]);
        for (guint i = 0; i < changes->len; i++) {
            const CkCostChange *change = &g_array_index(changes, CkCostChange, i);
            CkJson *item = ck_json_add_object(list, NULL);
            ck_json_add_string(item, "name", change->name);
            ck_json_add_double(item, "change_us", ck_cost_change_us(change));
            add_cost(ck_json_add_object(item, "before"), kind, change->before);
            add_cost(ck_json_add_object(item, "after"), kind, change->after);
        }
    }
}

static bool read_ranking(CkRanking *ranking, CkRankKind kind, const CkJson *list)
{
    for (size_t i = 0; i < ck_json_length(list); i++) {
        const CkJson *item = ck_json_at(list, i);
        const char *name = ck_json_string(item, "name");
        if (!name)
            return false;
        CkRanked *entry = ck_ranking_entry(ranking, name, strlen(name));
        for (CkPass pass = 0; pass < CK_PASS_COUNT; pass++)
            entry->costs[pass] = read_cost(ck_json_get(item, ck_pass_names[pass]), kind);
    }
    return ck_json_is(list, CK_JSON_ARRAY);
}

CkCosts *ck_costs_load(const char *path, GError **error)
{
    g_autoptr(CkJson) json = ck_json_load_stored(path, FORMAT, error);
    if (!json)
        return NULL;
    g_autoptr(CkCosts) costs = ck_costs_new();
    for (CkRankKind kind = 0; kind < CK_RANK_COUNT; kind++) {
        if (kind != CK_RANK_INSTANTIATIONS &&
            !read_ranking(&costs->rankings[kind], kind, ck_json_get(json, ranking_keys[kind]))) {
            ck_error_set(error, CK_ERROR_FORMAT, "%s is no build analysis: it has no list of %s",
                         path, ranking_keys[kind]);
            return NULL;
        }
    }
    return g_steal_pointer(&costs);
}
