#include "stats/verdict.h"

#include "stats/blocks.h"
#include "stats/summary.h"

#include <math.h>

/* A first sample is slow when it lies this far above the later ones, in deviations and at all. */
#define WARM_UP_DEVIATIONS 3.0
#define WARM_UP_EXCESS 0.02
/* The standard deviation of normal noise, for each unit of median absolute deviation. */
#define DEVIATION_PER_MAD 1.4826

/* Times are kept as logarithms, so that a shift is a ratio. */
typedef struct {
    double *times;
    double *sizes;
    double *durations; /* in ns, and in the order in which they were taken */
    size_t count;
} Series;

static void clear_series(Series *series)
{
    g_free(series->times);
    g_free(series->sizes);
    g_free(series->durations);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, clear_series)

const char *ck_verdict_name(CkVerdict verdict)
{
    static const char *const names[] = {"faster", "slower", "same", "unsure"};
    return names[verdict];
}

/* `size` is NULL for every size. */
static Series take_series(const GArray *samples, const double *size)
{
    Series series = {g_new(double, samples->len + 1), g_new(double, samples->len + 1),
                     g_new(double, samples->len + 1), 0};
    for (guint i = 0; i < samples->len; i++) {
        const CkSample *sample = &g_array_index(samples, CkSample, i);
        if (sample->duration > 0 && isfinite(sample->duration) &&
            (!size || sample->size == *size)) {
            series.times[series.count] = log(sample->duration);
            series.durations[series.count] = sample->duration;
            series.sizes[series.count++] = sample->size;
        }
    }
    return series;
}

/* The times of both sides with one size. */
typedef struct {
    GArray *times;
    size_t counts[2];
    double centre;
    double total; /* ns */
} SizeGroup;

static void free_group(void *group)
{
    g_array_unref(((SizeGroup *)group)->times);
    g_free(group);
}

static GHashTable *group_by_size(const Series sides[2])
{
    GHashTable *groups = g_hash_table_new_full(g_double_hash, g_double_equal, NULL, free_group);
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            SizeGroup *group = g_hash_table_lookup(groups, &sides[side].sizes[i]);
            if (!group) {
                group = g_new0(SizeGroup, 1);
                group->times = g_array_new(FALSE, FALSE, sizeof(double));
                g_hash_table_insert(groups, &sides[side].sizes[i], group);
            }
            g_array_append_val(group->times, sides[side].times[i]);
            group->counts[side]++;
            group->total += exp(sides[side].times[i]);
        }
    }
    return groups;
}

/* The size that takes the most time, and its share of that; 0 unless there are several. */
typedef struct {
    double size;
    double share;
    /* The same among sizes that both sides have, but too rarely for a verdict. */
    double rare_size;
    double rare_share;
} MainSize;

/* Samples of several sizes differ far more than noise does. When both sides have each size, times
 * are taken relative to the median of theirs. Tuning may change the size, and then they are not. */
static MainSize align_sizes(Series sides[2])
{
    g_autoptr(GHashTable) groups = group_by_size(sides);
    MainSize main_size = {0};
    double longest = 0;
    double longest_rare = 0;
    double total = 0;
    bool aligns = true;
    GHashTableIter iter;
    void *size = NULL;
    void *value = NULL;
    g_hash_table_iter_init(&iter, groups);
    while (g_hash_table_iter_next(&iter, &size, &value)) {
        SizeGroup *group = value;
        const bool in_both = MIN(group->counts[0], group->counts[1]) >= CK_VERDICT_MIN_SAMPLES;
        aligns &= group->counts[0] && group->counts[1];
        total += group->total;
        group->centre = ck_median(&g_array_index(group->times, double, 0), group->times->len);
        if (in_both && group->total > longest) {
            longest = group->total;
            main_size.size = *(const double *)size;
        }
        if (!in_both && group->counts[0] && group->counts[1] && group->total > longest_rare) {
            longest_rare = group->total;
            main_size.rare_size = *(const double *)size;
        }
    }
    for (int side = 0; aligns && side < 2; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            sides[side].times[i] -=
                ((const SizeGroup *)g_hash_table_lookup(groups, &sides[side].sizes[i]))->centre;
    main_size.share = g_hash_table_size(groups) > 1 ? longest / total : 0;
    main_size.rare_share = longest_rare > 0 ? longest_rare / total : 0;
    return main_size;
}

/* Clocks and caches take a while to warm up. Half of the samples may go, judged by the rest. */
static size_t count_warm_up(const Series *series)
{
    if (series->count <= CK_VERDICT_MIN_SAMPLES)
        return 0;
    const size_t most = MIN(series->count / 2, series->count - CK_VERDICT_MIN_SAMPLES);
    const size_t settled = series->count - most;
    g_autofree double *later = g_memdup2(series->times + most, settled * sizeof(double));
    const double median = ck_median(later, settled);
    for (size_t i = 0; i < settled; i++)
        later[i] = fabs(later[i] - median);
    const double deviation = DEVIATION_PER_MAD * ck_median(later, settled);
    const double limit = median + MAX(WARM_UP_DEVIATIONS * deviation, WARM_UP_EXCESS);
    size_t slow = 0;
    while (slow < most && series->times[slow] > limit)
        slow++;
    return slow;
}

static double to_percent(double shift)
{
    return 100 * expm1(shift);
}

CkVerdict ck_verdict_of(const CkJudgement *judgement, double threshold)
{
    if (judgement->low > 0 && judgement->change >= threshold)
        return CK_VERDICT_SLOWER;
    if (judgement->high < 0 && judgement->change <= -threshold)
        return CK_VERDICT_FASTER;
    return judgement->low >= -threshold && judgement->high <= threshold ? CK_VERDICT_SAME
                                                                        : CK_VERDICT_UNSURE;
}

CkGate ck_gate_of(const CkJudgement *judgement, double limit)
{
    if (judgement->verdict == CK_VERDICT_SLOWER && judgement->change > limit)
        return CK_GATE_OVER;
    return judgement->high <= limit && !(judgement->total > limit) ? CK_GATE_WITHIN
                                                                   : CK_GATE_UNDECIDED;
}

/* Ranks give the typical change, but take the samples for independent and overlook rare stalls.
 * The means of blocks allow for both, so the interval holds theirs too. Sorts the times. */
static CkShift measure_shift(const Series *before, const Series *after)
{
    const bool enough = MIN(before->count, after->count) >= CK_VERDICT_MIN_SAMPLES;
    const CkShift mean =
        enough ? ck_block_shift(before->times, before->count, after->times, after->count)
               : (CkShift){0};
    ck_sort_numbers(before->times, before->count);
    ck_sort_numbers(after->times, after->count);
    const CkShift typical = ck_rank_shift(before->times, before->count, after->times, after->count);
    if (!enough)
        return (CkShift){typical.estimate, NAN, NAN, NAN};
    if (mean.low > MAX(typical.high, 0))
        return mean;
    return (CkShift){typical.estimate, MIN(typical.low, mean.low), MAX(typical.high, mean.high),
                     MIN(typical.confidence, mean.confidence)};
}

/* A slowdown of the first samples alone looks like a warm-up, except that the same samples before
 * did not have it. `ratios` compares those, and `shift` is what the later ones show. */
static double measure_early(const Series *after, const double *ratios, size_t count, double shift)
{
    double excess = 0;
    for (size_t i = 0; i < count; i++)
        excess += after->durations[i] * fmax(-expm1(shift - ratios[i]), 0);
    return excess > 0 ? 100 * excess / (ck_sum(after->durations, after->count) - excess) : 0;
}

static CkJudgement judge_size(const GArray *before, const GArray *after, const double *size,
                              double threshold, MainSize *main_size)
{
    g_auto(Series) first = take_series(before, size);
    g_auto(Series) second = take_series(after, size);
    Series sides[2] = {first, second};
    const bool identical = first.count == second.count &&
                           memcmp(first.times, second.times, first.count * sizeof(double)) == 0;
    *main_size = align_sizes(sides);

    CkJudgement judgement = {0};
    for (int side = 0; side < 2; side++) {
        const size_t slow = count_warm_up(&sides[side]);
        sides[side].times += slow;
        sides[side].count -= slow;
        judgement.warm_up[side] = (guint)slow;
        judgement.used[side] = (guint)sides[side].count;
    }
    const size_t early = first.count > 0 ? judgement.warm_up[1] : 0;
    g_autofree double *ratios = g_new(double, early + 1);
    for (size_t i = 0; i < early; i++)
        ratios[i] = second.times[i] - first.times[MIN(i, first.count - 1)];
    CkShift shift = measure_shift(&sides[0], &sides[1]);
    judgement.early = identical ? 0 : measure_early(&second, ratios, early, shift.estimate);
    if (identical && !isnan(shift.low))
        shift.low = shift.high = 0;
    judgement.change = to_percent(shift.estimate);
    judgement.low = to_percent(shift.low);
    judgement.high = to_percent(shift.high);
    judgement.confidence = shift.confidence;
    judgement.verdict = ck_verdict_of(&judgement, threshold);
    return judgement;
}

bool ck_verdict_is_change(CkVerdict verdict)
{
    return verdict == CK_VERDICT_FASTER || verdict == CK_VERDICT_SLOWER;
}

/* Whether only the short samples reassure, while the size with `share` of the time shows nothing.
 */
static bool is_unearned(const CkJudgement *all, const CkJudgement *alone, double share,
                        double threshold)
{
    if (all->verdict == CK_VERDICT_FASTER)
        return share * alone->change + (1 - share) * all->change > -threshold;
    return all->verdict == CK_VERDICT_SAME && share > 0.5 && alone->verdict == CK_VERDICT_UNSURE;
}

/* In the judgement of all sizes each sample has one vote, so many short samples could outvote the
 * few that take most of the time. The size that takes most is therefore also judged alone. */
static CkJudgement judge_sizes(const GArray *before, const GArray *after, double threshold)
{
    MainSize main_size;
    MainSize unused;
    const CkJudgement all = judge_size(before, after, NULL, threshold, &main_size);

    /* It has too few samples for a verdict, but can rule out "same" and "faster". */
    if (main_size.rare_share > 0.5) {
        const CkJudgement rare =
            judge_size(before, after, &main_size.rare_size, threshold, &unused);
        if (ck_verdict_is_change(all.verdict)
                ? is_unearned(&all, &rare, main_size.rare_share, threshold)
                : fabs(rare.change) > threshold)
            return rare;
    }

    /* To overrule a change that all sizes show, it must take more than half of the time. */
    const double share_needed = ck_verdict_is_change(all.verdict) ? 0.5 : 0;
    const bool may_overrule = main_size.share > share_needed;
    if (!may_overrule)
        return all;
    const CkJudgement alone = judge_size(before, after, &main_size.size, threshold, &unused);
    if (!ck_verdict_is_change(alone.verdict))
        return is_unearned(&all, &alone, main_size.share, threshold) ? alone : all;
    const bool agree =
        alone.verdict == all.verdict && alone.change >= all.low && alone.change <= all.high;
    return agree ? all : alone;
}

static double total_of(const GArray *samples)
{
    double total = 0;
    for (guint i = 0; i < samples->len; i++) {
        const double duration = g_array_index(samples, CkSample, i).duration;
        total += duration > 0 && isfinite(duration) ? duration : 0;
    }
    return total > 0 ? total : NAN;
}

/* Of two changes in percent. */
static double compound(double first, double second)
{
    return first + second + first * second / 100;
}

/* More samples, or a long warm-up, cost time that no single sample shows. */
CkJudgement ck_judge(const GArray *before, const GArray *after, double threshold)
{
    CkJudgement judgement = judge_sizes(before, after, threshold);
    judgement.total = 100 * (total_of(after) / total_of(before) - 1);
    const bool reassures =
        judgement.verdict == CK_VERDICT_SAME || judgement.verdict == CK_VERDICT_FASTER;
    judgement.total_grew = reassures && judgement.total > threshold;
    judgement.high = compound(judgement.high, judgement.early);
    CkJudgement with_early = judgement;
    with_early.change = compound(judgement.change, judgement.early);
    judgement.early_grew = reassures && !judgement.total_grew &&
                           ck_verdict_of(&with_early, threshold) != judgement.verdict;
    if (judgement.total_grew || judgement.early_grew)
        judgement.verdict = CK_VERDICT_UNSURE;
    return judgement;
}
