#include "cli/json/bench.h"

#include "cli/json/kernel.h"
#include "format/json.h"

static const char *const side_keys[] = {"before", "after"};

static const char *const obstacle_names[] = {
    [CK_OBSTACLE_ONE_SIDE] = "one_side",
    [CK_OBSTACLE_MISSING] = "missing",
    [CK_OBSTACLE_NO_TIME] = "no_time",
    [CK_OBSTACLE_DIGITS] = "digits",
};

static const char *const end_names[] = {
    [CK_BENCH_SETTLED] = "settled",      [CK_BENCH_OUT_OF_RUNS] = "max_runs",
    [CK_BENCH_OUT_OF_TIME] = "max_time", [CK_BENCH_INTERRUPTED] = "interrupted",
    [CK_BENCH_FAILED] = "failed",
};

static void add_times(CkJson *parent, const CkCase *item, int side)
{
    if (!item->names[side]) {
        ck_json_add_string(parent, side_keys[side], NULL);
        return;
    }
    CkJson *object = ck_json_add_object(parent, side_keys[side]);
    ck_json_add_string(object, "name", item->names[side]);
    ck_json_add_double(object, "time_ns", item->time[side]);
    ck_json_add_int(object, "runs", item->times[side]->len);
    CkJson *times = ck_json_add_array(object, "times_ns");
    for (guint i = 0; i < item->times[side]->len; i++)
        ck_json_add_double(times, NULL, g_array_index(item->times[side], double, i));
}

static void add_case(CkJson *object, const CkCases *cases, const CkCase *item)
{
    ck_json_add_string(object, "name", ck_case_name(item));
    if (cases->criteria.compares) {
        ck_json_add_string(object, "verdict", ck_case_outcome(item));
        ck_json_add_double(object, "change_percent", item->judgement.change);
    }
    ck_json_add_double(object, "low_percent", item->judgement.low);
    ck_json_add_double(object, "high_percent", item->judgement.high);
    ck_json_add_string(object, "obstacle", obstacle_names[item->obstacle]);
    const guint needed = ck_case_is_settled(cases, item) ? 0 : ck_case_runs_needed(cases, item);
    if (needed > 0)
        ck_json_add_int(object, "runs_needed", needed);
    if (cases->criteria.compares)
        add_times(object, item, CK_BEFORE);
    add_times(object, item, CK_AFTER);
}

void ck_json_print_bench(const CkSides *sides, const CkBenchResult *result)
{
    const CkCases *cases = result->cases;
    g_autoptr(CkJson) json = ck_json_new_object();
    for (int side = 0; side < 2; side++) {
        if (!sides->all[side].command)
            continue;
        CkJson *object = ck_json_add_object(json, side_keys[side]);
        ck_json_add_strings(object, "command", sides->all[side].command->argv);
        if (side == CK_BEFORE && sides->baseline)
            ck_json_add_string(object, "commit", sides->baseline->commit);
    }
    ck_json_add_string(json, "timed", result->times_process ? "process" : "output");
    ck_json_add_string(json, "end", end_names[result->end]);
    ck_json_add_string(json, "doubt", cases->doubt);
    ck_json_add_string(json, "place", result->place);
    if (result->sharing == CK_GPU_SHARING_UNKNOWN)
        ck_json_add_string(json, "shared_gpu", NULL);
    else
        ck_json_add_bool(json, "shared_gpu", result->sharing == CK_GPU_SHARED);
    ck_json_add_double(json, "seconds", result->seconds);
    ck_json_add_double(json, "threshold_percent", cases->criteria.threshold);
    ck_json_add_double(json, "confidence", 1 - CK_BENCH_RISK);
    CkJson *list = ck_json_add_array(json, "cases");
    for (guint i = 0; i < cases->all->len; i++)
        add_case(ck_json_add_object(list, NULL), cases, cases->all->pdata[i]);
    if (sides->kernels) {
        ck_json_add_kernel_changes(json, "kernels", sides->kernels->rows);
        ck_json_add_bool(json, "kernels_incomplete", sides->kernels->has_gaps);
    }
    ck_json_print(json);
}
