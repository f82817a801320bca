#include "profile/comparison.h"

#include "base/text.h"
#include "names/kernel_name.h"
#include "profile/alike.h"
#include "profile/difference.h"

#include <math.h>

typedef char *(*NameKey)(const char *name);

static char *exact_name(const char *name)
{
    return g_strdup(name);
}

static CkKernelPair *pair_at(const CkComparison *comparison, guint index)
{
    return &g_array_index(comparison->pairs, CkKernelPair, index);
}

/* Key -> index + 1 of the pair that has only this side, or 0 when several share the key. */
static GHashTable *index_singles(const CkComparison *comparison, int side, NameKey key_of)
{
    GHashTable *singles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const CkKernelPair *pair = pair_at(comparison, i);
        if (!pair->kernels[side] || pair->kernels[!side])
            continue;
        char *key = key_of(pair->kernels[side]->name);
        const guint entry = g_hash_table_contains(singles, key) ? 0 : i + 1;
        g_hash_table_insert(singles, key, GUINT_TO_POINTER(entry));
    }
    return singles;
}

static void pair_by(CkComparison *comparison, NameKey key_of)
{
    g_autoptr(GHashTable) before = index_singles(comparison, 0, key_of);
    g_autoptr(GHashTable) after = index_singles(comparison, 1, key_of);
    GHashTableIter iter;
    void *key = NULL;
    void *entry = NULL;
    g_hash_table_iter_init(&iter, before);
    while (g_hash_table_iter_next(&iter, &key, &entry)) {
        const guint partner = GPOINTER_TO_UINT(g_hash_table_lookup(after, key));
        if (entry && partner)
            pair_at(comparison, GPOINTER_TO_UINT(entry) - 1)->kernels[1] =
                g_steal_pointer(&pair_at(comparison, partner - 1)->kernels[1]);
    }
}

/* The position of the one kernel that `filter` means. A whole name wins over parts of others. */
static bool find_one(const CkAnalysis *analysis, const char *filter, guint *position,
                     GError **error)
{
    const GPtrArray *kernels = analysis->kernels;
    guint matches = 0;
    guint whole_matches = 0;
    for (guint i = 0; i < kernels->len; i++) {
        const char *name = ((const CkHotKernel *)kernels->pdata[i])->name;
        if (!ck_kernel_filter_matches(filter, i, name))
            continue;
        g_autofree char *base = ck_name_base(name);
        const bool is_whole = g_str_equal(base, filter);
        if (is_whole || whole_matches == 0)
            *position = i;
        matches++;
        whole_matches += is_whole;
    }
    return matches == 1 || whole_matches == 1 ||
           ck_fail(error, CK_ERROR_USAGE,
                   "--pair needs one kernel, and '%s' matches %u in %s\n"
                   "Give more of its name, or its number in 'ck rocprof analyze'.",
                   filter, matches, analysis->workload->path);
}

/* Each kernel still has the entry that it was given first. */
static bool pair_as_asked(CkComparison *comparison, const char *text, GError **error)
{
    g_auto(GStrv) filters = g_strsplit(text, "=", 2);
    if (g_strv_length(filters) < 2)
        return ck_fail(error, CK_ERROR_USAGE, "--pair takes BEFORE=AFTER, not '%s'", text);
    guint positions[2] = {0};
    for (int side = 0; side < 2; side++)
        if (!find_one(comparison->sides[side], filters[side], &positions[side], error))
            return false;
    CkKernelPair *first = pair_at(comparison, positions[0]);
    CkKernelPair *second = pair_at(comparison, comparison->sides[0]->kernels->len + positions[1]);
    if (first->kernels[1] || !second->kernels[1])
        return ck_fail(error, CK_ERROR_USAGE, "--pair %s names a kernel that is paired already",
                       text);
    first->kernels[1] = g_steal_pointer(&second->kernels[1]);
    return true;
}

static bool pair_kernels(CkComparison *comparison, const GPtrArray *asked, GError **error)
{
    for (int side = 0; side < 2; side++) {
        const GPtrArray *kernels = comparison->sides[side]->kernels;
        for (guint i = 0; i < kernels->len; i++) {
            CkKernelPair single = {0};
            single.kernels[side] = kernels->pdata[i];
            g_array_append_val(comparison->pairs, single);
        }
    }
    for (guint i = 0; asked && i < asked->len; i++)
        if (!pair_as_asked(comparison, asked->pdata[i], error))
            return false;
    pair_by(comparison, exact_name);
    pair_by(comparison, ck_name_full);
    pair_by(comparison, ck_name_outline);
    pair_by(comparison, ck_name_base);

    guint kept = 0;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        CkKernelPair *pair = pair_at(comparison, i);
        pair->position = kept;
        if (pair->kernels[0] || pair->kernels[1])
            *pair_at(comparison, kept++) = *pair;
    }
    g_array_set_size(comparison->pairs, kept);
    return true;
}

static bool pair_matches(const CkKernelPair *pair, const char *filter)
{
    for (int side = 0; side < 2; side++)
        if (pair->kernels[side] &&
            ck_kernel_filter_matches(filter, pair->position, pair->kernels[side]->name))
            return true;
    return false;
}

static bool filter_pairs(CkComparison *comparison, const GPtrArray *filters, GError **error)
{
    const guint count = comparison->pairs->len;
    g_autofree bool *wanted = g_new0(bool, count);
    for (guint f = 0; f < filters->len; f++) {
        bool matched = false;
        for (guint i = 0; i < count; i++)
            if (pair_matches(pair_at(comparison, i), filters->pdata[f]))
                wanted[i] = matched = true;
        if (!matched)
            return ck_kernel_filter_fail(filters->pdata[f], count, error);
    }
    for (guint i = count; filters->len > 0 && i-- > 0;) {
        for (int side = 0; side < 2; side++)
            if (pair_at(comparison, i)->kernels[side])
                ck_hot_kernel_select(pair_at(comparison, i)->kernels[side], wanted[i]);
        if (!wanted[i])
            g_array_remove_index(comparison->pairs, i);
    }
    return true;
}

bool ck_comparison_shared_gpu(const CkComparison *comparison)
{
    return ck_workload_shared_gpu(comparison->sides[0]->workload) ||
           ck_workload_shared_gpu(comparison->sides[1]->workload);
}

bool ck_kernel_pair_is_mostly_unmatched(const CkKernelPair *pair)
{
    for (int side = 0; side < 2 && pair->shapes->len > 0; side++) {
        double matched = 0;
        for (guint i = 0; i < pair->shapes->len; i++)
            matched += fmax(g_array_index(pair->shapes, CkShapePair, i).launches[side]->total, 0);
        if (matched < pair->kernels[side]->total / 2)
            return true;
    }
    return false;
}

/* Launches of shapes that only one side has get no verdict, but their time counts. */
static void count_unmatched_shapes(CkKernelPair *pair, double threshold)
{
    CkJudgement *judgement = &pair->judgement;
    judgement->total = ck_change_percent(pair->kernels[0]->total, pair->kernels[1]->total);
    const bool reassures =
        judgement->verdict == CK_VERDICT_SAME || judgement->verdict == CK_VERDICT_FASTER;
    if (reassures && judgement->total > threshold) {
        judgement->total_grew = true;
        judgement->verdict = CK_VERDICT_UNSURE;
    }
    if (reassures && ck_kernel_pair_is_mostly_unmatched(pair))
        judgement->verdict = CK_VERDICT_UNSURE;
}

static guint count_untimed(const CkHotKernel *launches, const CkDispatches *dispatches)
{
    guint count = 0;
    for (guint i = 0; launches && i < launches->rows->len; i++) {
        const guint row = g_array_index(launches->rows, guint, i);
        count += isnan(ck_dispatch_at(dispatches, row)->duration) ? 1 : 0;
    }
    return count;
}

/* A time that was lost may have been the longest. Returns how many were. */
static guint doubt_untimed(const CkHotKernel *const launches[2],
                           const CkDispatches *const dispatches[2], CkJudgement *judgement)
{
    const guint count =
        count_untimed(launches[0], dispatches[0]) + count_untimed(launches[1], dispatches[1]);
    if (count > 0 && judgement->verdict != CK_VERDICT_SLOWER)
        judgement->verdict = CK_VERDICT_UNSURE;
    return count;
}

static void judge_pair(const CkComparison *comparison, CkKernelPair *pair, double threshold)
{
    const CkDispatches *const dispatches[] = {comparison->sides[0]->workload->dispatches,
                                              comparison->sides[1]->workload->dispatches};
    pair->shapes = ck_kernel_pair_has_both(pair)
                       ? ck_shape_pairs_match(pair->kernels[0], pair->kernels[1])
                       : g_array_new(FALSE, FALSE, sizeof(CkShapePair));
    pair->judgement = ck_shape_pairs_judge(pair->shapes, dispatches, threshold);
    if (ck_kernel_pair_unmatched_shapes(pair) > 0)
        count_unmatched_shapes(pair, threshold);
    pair->untimed = doubt_untimed((const CkHotKernel *[]){pair->kernels[0], pair->kernels[1]},
                                  dispatches, &pair->judgement);
    for (guint i = 0; pair->untimed > 0 && i < pair->shapes->len; i++) {
        CkShapePair *shape = &g_array_index(pair->shapes, CkShapePair, i);
        doubt_untimed(shape->launches, dispatches, &shape->judgement);
    }
    if (!ck_comparison_shared_gpu(comparison) && !comparison->difference && !comparison->gap)
        return;
    pair->judgement.verdict = CK_VERDICT_UNSURE;
    for (guint i = 0; i < pair->shapes->len; i++)
        g_array_index(pair->shapes, CkShapePair, i).judgement.verdict = CK_VERDICT_UNSURE;
}

static char *value_key(const CkValuePair *value)
{
    /* Versions differ in a unit's case. */
    g_autofree char *unit = g_ascii_strdown(value->metric->unit, -1);
    return g_strdup_printf("%d.%d\n%s\n%s\n%s", value->table->id.block, value->table->id.table,
                           value->metric->name, unit,
                           (const char *)value->table->value_titles->pdata[value->column]);
}

static GArray *list_values(const CkMetrics *metrics)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(CkValuePair));
    for (guint t = 0; t < metrics->tables->len; t++) {
        const CkMetricTable *table = metrics->tables->pdata[t];
        for (guint m = 0; m < table->metrics->len; m++) {
            const CkMetric *metric = table->metrics->pdata[m];
            for (guint column = 0; column < table->value_titles->len; column++) {
                const CkValuePair value = {table, metric, column, {metric->first_value + column}};
                g_array_append_val(values, value);
            }
        }
    }
    return values;
}

static void pair_values(CkComparison *comparison)
{
    g_autoptr(GArray) before = list_values(comparison->sides[0]->metrics);
    g_autoptr(GArray) after = list_values(comparison->sides[1]->metrics);
    g_autoptr(GHashTable) partners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < after->len; i++) {
        CkValuePair *value = &g_array_index(after, CkValuePair, i);
        g_hash_table_insert(partners, value_key(value), value);
    }
    for (guint i = 0; i < before->len; i++) {
        CkValuePair *value = &g_array_index(before, CkValuePair, i);
        g_autofree char *key = value_key(value);
        const CkValuePair *partner = g_hash_table_lookup(partners, key);
        if (partner) {
            value->values[1] = partner->values[0];
            g_array_append_vals(comparison->values, value, 1);
        }
    }
}

static void warn_of_different_gpus(const CkComparison *comparison)
{
    const CkWorkload *before = comparison->sides[0]->workload;
    const CkWorkload *after = comparison->sides[1]->workload;
    const char *models[] = {g_hash_table_lookup(before->system, "gpu_model"),
                            g_hash_table_lookup(after->system, "gpu_model")};
    if (g_strcmp0(ck_workload_arch(before), ck_workload_arch(after)) == 0 &&
        (!models[0] || !models[1] || g_str_equal(models[0], models[1])))
        return;
    g_autofree char *first = ck_workload_gpu(before);
    g_autofree char *second = ck_workload_gpu(after);
    g_ptr_array_add(after->warnings,
                    g_strdup_printf("the runs are from different GPUs: %s and %s", first, second));
}

static char *describe_gap(const CkComparison *comparison)
{
    for (int side = 0; side < 2; side++) {
        const char *lacks = comparison->sides[side]->workload->dispatches->lacks;
        if (lacks)
            return g_strdup_printf("the %s lacks %s", side ? "second" : "first", lacks);
    }
    return NULL;
}

CkComparison *ck_comparison_new(const CkProfilePlaces *places, const char *before,
                                const char *after, const CkAnalysisRequest *request,
                                double threshold, GError **error)
{
    g_autoptr(CkComparison) comparison = g_new0(CkComparison, 1);
    comparison->pairs = g_array_new(FALSE, FALSE, sizeof(CkKernelPair));
    comparison->values = g_array_new(FALSE, FALSE, sizeof(CkValuePair));
    comparison->sides[0] = ck_analysis_load(places, before, request, error);
    if (!comparison->sides[0])
        return NULL;
    /* Defaults depend on the profile, and both need the same. */
    CkAnalysisRequest alike = *request;
    if (!comparison->sides[0]->workload->trace) {
        alike.normalization = comparison->sides[0]->metrics->normalization;
        alike.blocks = comparison->sides[0]->metrics->blocks;
    }
    comparison->sides[1] = ck_analysis_load(places, after, &alike, error);
    if (!comparison->sides[1])
        return NULL;
    comparison->difference =
        ck_collection_difference(comparison->sides[0]->workload, comparison->sides[1]->workload);
    comparison->gap = describe_gap(comparison);
    comparison->is_filtered = request->kernels->len > 0;
    if (!pair_kernels(comparison, request->pairs, error))
        return NULL;
    if (ck_comparison_has_trace(comparison))
        ck_kernel_pairs_sort_by_difference(comparison->pairs);
    if (!filter_pairs(comparison, request->kernels, error))
        return NULL;
    for (guint i = 0; i < comparison->pairs->len; i++)
        judge_pair(comparison, pair_at(comparison, i), threshold);
    pair_values(comparison);
    warn_of_different_gpus(comparison);
    return g_steal_pointer(&comparison);
}

void ck_comparison_free(CkComparison *comparison)
{
    if (!comparison)
        return;
    for (guint i = 0; i < comparison->pairs->len; i++)
        g_clear_pointer(&pair_at(comparison, i)->shapes, g_array_unref);
    g_free(comparison->difference);
    g_free(comparison->gap);
    g_array_unref(comparison->pairs);
    g_array_unref(comparison->values);
    ck_analysis_free(comparison->sides[0]);
    ck_analysis_free(comparison->sides[1]);
    g_free(comparison);
}

double ck_comparison_time(const CkComparison *comparison, int side)
{
    double total = NAN;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const CkHotKernel *kernel = pair_at(comparison, i)->kernels[side];
        if (kernel && !isnan(kernel->total))
            total = (isnan(total) ? 0 : total) + kernel->total;
    }
    return total;
}

double *ck_comparison_values(const CkComparison *comparison, const CkKernelPair *pair, int side)
{
    const CkAnalysis *analysis = comparison->sides[side];
    if (!pair || pair->kernels[side])
        return ck_analysis_values(analysis, pair ? ck_kernel_pair_launches(pair, side) : NULL);
    double *blanks = g_new(double, analysis->metrics->value_count + 1);
    for (guint i = 0; i < analysis->metrics->value_count; i++)
        blanks[i] = NAN;
    return blanks;
}

static bool fail_as_slower(const CkKernelPair *worst, guint count, double limit, GError **error)
{
    g_autofree char *name = ck_name_base(ck_kernel_pair_name(worst));
    return ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                          "%u kernel%s slowed down by more than %g%%; the worst is %s, by %.1f%%",
                          count, ck_plural(count), limit, name, worst->judgement.change);
}

static char *describe_obstacle(const CkKernelPair *pair, double limit)
{
    const CkJudgement *judgement = &pair->judgement;
    if (!pair->kernels[0])
        return g_strdup("is only in the second run");
    if (pair->shapes->len == 0)
        return g_strdup("has no shape in both runs");
    if (ck_kernel_pair_is_mostly_unmatched(pair))
        return g_strdup("spends most of its time in shapes that one run lacks");
    if (isnan(judgement->high))
        return g_strdup("has too few timed dispatches");
    if (pair->untimed > 0)
        return g_strdup_printf("has %u dispatch%s without a time", pair->untimed,
                               pair->untimed == 1 ? "" : "es");
    if (judgement->high > limit)
        return g_strdup_printf("may be up to %.1f%% slower", judgement->high);
    return g_strdup_printf("takes %.1f%% more time in all", judgement->total);
}

static bool fail_as_undecided(const CkComparison *comparison, const CkKernelPair *first,
                              guint count, double limit, GError **error)
{
    g_autofree char *name = ck_name_base(ck_kernel_pair_name(first));
    g_autofree char *obstacle = describe_obstacle(first, limit);
    return ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                          "--fail-over could not judge %u of %u kernel%s: %s %s\n"
                          "Launch each kernel more often, and equally often in both runs, or pick "
                          "those that matter with -k.",
                          count, comparison->pairs->len, ck_plural(comparison->pairs->len), name,
                          obstacle);
}

bool ck_comparison_check_slowdown(const CkComparison *comparison, double limit, GError **error)
{
    if (ck_comparison_shared_gpu(comparison))
        return ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                              "--fail-over cannot judge a run that shared its GPU\nRecord it again "
                              "on a free GPU; 'ck gpus' shows which are.");
    if (comparison->difference)
        return ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                              "--fail-over cannot judge runs that were collected differently: %s",
                              comparison->difference);
    if (comparison->gap)
        return ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                              "--fail-over cannot judge these runs: %s", comparison->gap);
    const CkKernelPair *worst = NULL;
    const CkKernelPair *undecided = NULL;
    guint counts[CK_GATE_UNDECIDED + 1] = {0};
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const CkKernelPair *pair = pair_at(comparison, i);
        if (!pair->kernels[1])
            continue;
        CkGate gate = ck_gate_of(&pair->judgement, limit);
        if (gate == CK_GATE_WITHIN &&
            (pair->untimed > 0 || ck_kernel_pair_is_mostly_unmatched(pair)))
            gate = CK_GATE_UNDECIDED;
        counts[gate]++;
        if (gate == CK_GATE_UNDECIDED && !undecided)
            undecided = pair;
        if (gate == CK_GATE_OVER && (!worst || pair->judgement.change > worst->judgement.change))
            worst = pair;
    }
    if (worst)
        return fail_as_slower(worst, counts[CK_GATE_OVER], limit, error);
    if (undecided)
        return fail_as_undecided(comparison, undecided, counts[CK_GATE_UNDECIDED], limit, error);
    return counts[CK_GATE_WITHIN] > 0 ||
           ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                          "--fail-over has no kernel to judge: none is in both runs");
}

bool ck_kernel_pair_has_both(const CkKernelPair *pair)
{
    return pair->kernels[0] && pair->kernels[1];
}

const CkHotKernel *ck_kernel_pair_launches(const CkKernelPair *pair, int side)
{
    if (pair->shapes->len > 0)
        return g_array_index(pair->shapes, CkShapePair, 0).launches[side];
    return pair->kernels[side] ? pair->kernels[side]->shapes->pdata[0] : NULL;
}

guint ck_kernel_pair_unmatched_shapes(const CkKernelPair *pair)
{
    if (!ck_kernel_pair_has_both(pair))
        return 0;
    return pair->kernels[0]->shapes->len + pair->kernels[1]->shapes->len - 2 * pair->shapes->len;
}

const char *ck_kernel_pair_outcome(const CkKernelPair *pair)
{
    if (ck_kernel_pair_has_both(pair))
        return ck_verdict_name(pair->judgement.verdict);
    return pair->kernels[1] ? "added" : "removed";
}

const char *ck_kernel_pair_name(const CkKernelPair *pair)
{
    return pair->kernels[pair->kernels[0] ? 0 : 1]->name;
}

double ck_change_percent(double before, double after)
{
    if (!isfinite(before) || !isfinite(after) || (before == 0 && after != 0))
        return NAN;
    return before == after ? 0 : 100 * (after - before) / fabs(before);
}
