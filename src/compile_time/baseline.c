#include "compile_time/baseline.h"

#include "base/path.h"
#include "base/text.h"
#include "compile_time/gather.h"
#include "format/json.h"
#include "project/root.h"

enum {
    /* With this many events, the shortest is close to the granularity. */
    MANY_EVENTS = 100,
    SOME_EVENTS = 10,
};

const char *const ck_ranking_keys[CK_RANK_COUNT] = {
    [CK_RANK_FILES] = "files",       [CK_RANK_PHASES] = "phases",
    [CK_RANK_FAMILIES] = "families", [CK_RANK_INSTANTIATIONS] = "instantiations",
    [CK_RANK_HEADERS] = "headers",
};

static uint64_t read_count(const CkJson *object, const char *key)
{
    const int64_t count = ck_json_int(object, key, 0);
    return (uint64_t)MAX(count, 0);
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

static bool read_ranking(CkRanking *ranking, CkRankKind kind, const CkJson *list)
{
    for (size_t i = 0; i < ck_json_length(list); i++) {
        const CkJson *item = ck_json_at(list, i);
        const char *name = ck_json_string(item, "name");
        if (!name)
            return false;
        CkRanked *entry = ck_ranking_entry(ranking, name);
        for (CkPass pass = 0; pass < CK_PASS_COUNT; pass++)
            entry->costs[pass] = read_cost(ck_json_get(item, ck_pass_names[pass]), kind);
    }
    return ck_json_is(list, CK_JSON_ARRAY);
}

static CkCostsBaseline *new_baseline(CkCosts *costs, int64_t granularity_us)
{
    CkCostsBaseline *baseline = g_new(CkCostsBaseline, 1);
    *baseline = (CkCostsBaseline){costs, granularity_us};
    return baseline;
}

void ck_costs_baseline_free(CkCostsBaseline *baseline)
{
    ck_costs_free(baseline->costs);
    g_free(baseline);
}

static bool fail_on_left_out(const char *side, const char *trace, GError **error)
{
    return ck_fail(error, CK_ERROR_FAILED,
                   "cannot compare: %s lacks the time of %s, which could not be read\n"
                   "Delete that trace and compile its source again.",
                   side, trace);
}

static bool check_none_left_out(const char *side, const GPtrArray *files, GError **error)
{
    for (guint i = 0; i < files->len; i++) {
        const CkTimeTraceFile *file = files->pdata[i];
        if (file->error)
            return fail_on_left_out(side, file->path, error);
    }
    return true;
}

static CkCosts *read_costs(const CkJson *json, const char *path, GError **error)
{
    g_autoptr(CkCosts) costs = ck_costs_new();
    for (CkRankKind kind = 0; kind < CK_RANK_COUNT; kind++) {
        if (kind != CK_RANK_INSTANTIATIONS &&
            !read_ranking(&costs->rankings[kind], kind, ck_json_get(json, ck_ranking_keys[kind]))) {
            ck_error_set(error, CK_ERROR_FORMAT, "%s is no build analysis: it has no list of %s",
                         path, ck_ranking_keys[kind]);
            return NULL;
        }
    }
    costs->shortest_event_us =
        ck_json_int(json, "shortest_event_us", ck_json_int(json, "granularity_us", -1));
    return g_steal_pointer(&costs);
}

static CkCostsBaseline *read_result(const char *root, const char *path, GError **error)
{
    g_autoptr(CkJson) json = ck_json_load_stored(path, CK_COSTS_FORMAT, error);
    g_autoptr(CkCosts) costs = json ? read_costs(json, path, error) : NULL;
    if (!costs) {
        ck_error_hint(error, "A baseline is the saved output of --json, or a folder of traces.");
        return NULL;
    }
    const char *left_out = ck_json_string(ck_json_at(ck_json_get(json, "skipped"), 0), "path");
    if (left_out) {
        fail_on_left_out("the baseline", left_out, error);
        return NULL;
    }
    if (root) /* it may have been saved outside the project */
        ck_costs_name_headers_from(costs, root);
    return new_baseline(g_steal_pointer(&costs), ck_json_int(json, "granularity_us", -1));
}

static CkCostsBaseline *read_folder(const char *root, const char *path, CkPass pass, GError **error)
{
    g_autoptr(GPtrArray) paths = ck_strings_new();
    g_ptr_array_add(paths, g_strdup(path));
    g_autoptr(GPtrArray) files = ck_time_trace_files_find(paths, error);
    g_autofree char *real = ck_path_resolve(path, NULL);
    g_autofree char *checkout = ck_path_find_upward(real, CK_ROOT_MARKER);
    g_autoptr(CkCosts) costs =
        files ? ck_costs_gather(checkout ? checkout : root, files, pass, path, error) : NULL;
    if (!costs || !check_none_left_out("the baseline", files, error))
        return NULL;
    return new_baseline(g_steal_pointer(&costs), -1);
}

CkCostsBaseline *ck_costs_baseline_read(const char *root, const char *path, CkPass pass,
                                        GError **error)
{
    return ck_is_dir(path) ? read_folder(root, path, pass, error) : read_result(root, path, error);
}

bool ck_costs_baseline_check_granularity(const CkCostsBaseline *baseline, int64_t granularity_us,
                                         GError **error)
{
    if (baseline->granularity_us < 0 || baseline->granularity_us == granularity_us)
        return true;
    return ck_fail(error, CK_ERROR_FAILED,
                   "cannot compare: the baseline has a granularity of %" G_GINT64_FORMAT
                   " µs, not %" G_GINT64_FORMAT "\nAdd --granularity %" G_GINT64_FORMAT ".",
                   baseline->granularity_us, granularity_us, baseline->granularity_us);
}

static uint64_t count_events(const CkCosts *costs)
{
    return ck_ranking_cost(&costs->rankings[CK_RANK_PHASES], CK_PASS_BOTH).count;
}

/* A trace does not record its granularity, but has no event that is shorter. */
static bool is_coarser(const CkCosts *costs, const CkCosts *other)
{
    if (other->shortest_event_us < 0 || count_events(other) < MANY_EVENTS)
        return false;
    return count_events(costs) >= SOME_EVENTS &&
           (costs->shortest_event_us - 10) / 3 > other->shortest_event_us;
}

bool ck_costs_baseline_check_alike(const CkCostsBaseline *baseline, const CkCosts *costs,
                                   const GPtrArray *files, CkPass pass, GError **error)
{
    if (!check_none_left_out("this analysis", files, error))
        return false;
    const CkCosts *before = baseline->costs;
    for (CkPass each = 0; each < CK_PASS_COUNT; each++) {
        const bool had = ck_costs_sum(before, each).count > 0;
        if ((pass == each || pass == CK_PASS_BOTH) && had != (ck_costs_sum(costs, each).count > 0))
            return ck_fail(
                error, CK_ERROR_FAILED,
                "cannot compare: %s has no %s pass\nChoose one that both have, with --pass.",
                had ? "this analysis" : "the baseline", ck_pass_names[each]);
    }
    if (is_coarser(before, costs) || is_coarser(costs, before))
        return ck_fail(error, CK_ERROR_FAILED,
                       "cannot compare: the granularities differ, as the shortest event takes "
                       "%" G_GINT64_FORMAT " µs in the baseline and %" G_GINT64_FORMAT " µs here\n"
                       "Trace both with the same granularity.",
                       before->shortest_event_us, costs->shortest_event_us);
    return true;
}
