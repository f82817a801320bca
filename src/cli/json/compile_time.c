#include "cli/json/compile_time.h"

#include "compile_time/baseline.h"
#include "compile_time/changes.h"
#include "compile_time/files.h"
#include "format/json.h"

enum {
    DEFAULT_INSTANTIATIONS = 200,
};

static void add_count(CkJson *object, const char *key, uint64_t count)
{
    ck_json_add_int(object, key, (int64_t)MIN(count, INT64_MAX));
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

static CkJson *costs_to_json(const CkCosts *costs, CkRankOrder order, guint instantiations)
{
    CkJson *json = ck_json_new_stored(CK_COSTS_FORMAT);
    add_totals(json, costs);
    for (CkRankKind kind = 0; kind < CK_RANK_COUNT; kind++) {
        g_autoptr(GPtrArray) top =
            ck_ranking_top(&costs->rankings[kind], kind == CK_RANK_FILES ? CK_ORDER_TOTAL : order,
                           kind == CK_RANK_INSTANTIATIONS ? instantiations : G_MAXUINT);
        CkJson *list = ck_json_add_array(json, ck_ranking_keys[kind]);
        for (guint i = 0; i < top->len; i++)
            add_entry(list, kind, top->pdata[i]);
    }
    ck_json_add_int(json, "shortest_event_us", costs->shortest_event_us);
    ck_json_add_bool(json, "forgot_instantiations", costs->forgot_instantiations);
    return json;
}

static void add_changes(CkJson *parent, const CkCosts *before, const CkCosts *after, CkPass pass)
{
    add_cost(ck_json_add_object(parent, "baseline"), CK_RANK_FILES, ck_costs_sum(before, pass));
    CkJson *lists = ck_json_add_object(parent, "changes");
    for (CkRankKind kind = 0; kind < CK_RANK_COUNT; kind++) {
        if (kind == CK_RANK_INSTANTIATIONS)
            continue;
        g_autoptr(GArray) changes =
            ck_ranking_changes(&before->rankings[kind], &after->rankings[kind], pass, G_MAXUINT);
        CkJson *list = ck_json_add_array(lists, ck_ranking_keys[kind]);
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

void ck_json_print_costs(const CkCostsView *view)
{
    g_autoptr(CkJson) json =
        costs_to_json(view->costs, view->order, view->top ? view->top : DEFAULT_INSTANTIATIONS);
    if (view->target) {
        ck_json_add_string(json, "target", view->target);
        ck_json_add_int(json, "granularity_us", view->granularity_us);
        ck_json_add_double(json, "build_seconds", view->build_seconds);
    }
    CkJson *skipped = ck_json_add_array(json, "skipped");
    for (guint i = 0; i < view->files->len; i++) {
        const CkTimeTraceFile *file = view->files->pdata[i];
        if (file->error) {
            CkJson *item = ck_json_add_object(skipped, NULL);
            ck_json_add_string(item, "path", file->path);
            ck_json_add_string(item, "reason", file->error->message);
        }
    }
    if (view->baseline)
        add_changes(json, view->baseline, view->costs, view->pass);
    ck_json_print(json);
}
