#include "compile_time/baseline.h"

#include "base/path.h"
#include "base/text.h"
#include "compile_time/gather.h"
#include "format/json.h"
#include "project/root.h"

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

static CkCosts *load_json(const char *path, GError **error)
{
    g_autoptr(CkJson) json = ck_json_load_stored(path, CK_COSTS_FORMAT, error);
    if (!json)
        return NULL;
    g_autoptr(CkCosts) costs = ck_costs_new();
    for (CkRankKind kind = 0; kind < CK_RANK_COUNT; kind++) {
        if (kind != CK_RANK_INSTANTIATIONS &&
            !read_ranking(&costs->rankings[kind], kind, ck_json_get(json, ck_ranking_keys[kind]))) {
            ck_error_set(error, CK_ERROR_FORMAT, "%s is no build analysis: it has no list of %s",
                         path, ck_ranking_keys[kind]);
            return NULL;
        }
    }
    return g_steal_pointer(&costs);
}

CkCosts *ck_costs_read_baseline(const char *root, const char *path, CkPass pass, GError **error)
{
    if (!ck_is_dir(path)) {
        CkCosts *costs = load_json(path, error);
        if (costs && root) /* it may have been saved outside the project */
            ck_costs_name_headers_from(costs, root);
        if (!costs)
            ck_error_hint(error,
                          "A baseline is the saved output of --json, or a folder of traces.");
        return costs;
    }
    g_autoptr(GPtrArray) paths = ck_strings_new();
    g_ptr_array_add(paths, g_strdup(path));
    g_autoptr(GPtrArray) files = ck_time_trace_files_find(paths, error);
    g_autofree char *real = ck_path_resolve(path, NULL);
    g_autofree char *checkout = ck_path_find_upward(real, CK_ROOT_MARKER);
    return files ? ck_costs_gather(checkout ? checkout : root, files, pass, path, error) : NULL;
}
