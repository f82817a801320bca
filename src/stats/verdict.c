#include "stats/verdict.h"

#include "stats/rank_test.h"
#include "stats/summary.h"

#include <math.h>
#include <string.h>

/* A first dispatch is slow when it lies this far above the later ones, in deviations and at all. */
#define WARM_UP_DEVIATIONS 3.0
#define WARM_UP_EXCESS 0.02
/* The standard deviation of normal noise, for each unit of median absolute deviation. */
#define DEVIATION_PER_MAD 1.4826

/* Times are kept as logarithms, so that a shift is a ratio. */
typedef struct {
    double *times;
    double *grids;
    size_t count;
} Sample;

static void clear_sample(Sample *sample)
{
    g_free(sample->times);
    g_free(sample->grids);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, clear_sample)

const char *ck_verdict_name(CkVerdict verdict)
{
    static const char *const names[] = {"faster", "slower", "same", "unsure", "added", "removed"};
    return names[verdict];
}

/* `grid` is NULL for every size. */
static Sample take_sample(const GArray *dispatches, const double *grid)
{
    Sample sample = {g_new(double, dispatches->len + 1), g_new(double, dispatches->len + 1), 0};
    for (guint i = 0; i < dispatches->len; i++) {
        const CkDispatch *dispatch = &g_array_index(dispatches, CkDispatch, i);
        if (dispatch->duration > 0 && isfinite(dispatch->duration) &&
            (!grid || dispatch->grid == *grid)) {
            sample.times[sample.count] = log(dispatch->duration);
            sample.grids[sample.count++] = dispatch->grid;
        }
    }
    return sample;
}

/* The times of both runs with one grid size. */
typedef struct {
    GArray *times;
    size_t counts[2];
    double centre;
    double total; /* ns */
} Size;

static void free_size(void *size)
{
    g_array_unref(((Size *)size)->times);
    g_free(size);
}

static GHashTable *group_by_grid(const Sample samples[2])
{
    GHashTable *sizes = g_hash_table_new_full(g_double_hash, g_double_equal, NULL, free_size);
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < samples[side].count; i++) {
            Size *size = g_hash_table_lookup(sizes, &samples[side].grids[i]);
            if (!size) {
                size = g_new0(Size, 1);
                size->times = g_array_new(FALSE, FALSE, sizeof(double));
                g_hash_table_insert(sizes, &samples[side].grids[i], size);
            }
            g_array_append_val(size->times, samples[side].times[i]);
            size->counts[side]++;
            size->total += exp(samples[side].times[i]);
        }
    }
    return sizes;
}

/* The grid size that takes the most time, and its share of that; 0 unless there are several. */
typedef struct {
    double grid;
    double share;
    /* The same among sizes that both runs have, but too rarely for a verdict. */
    double rare_grid;
    double rare_share;
} MainSize;

/* Launches of several sizes differ far more than noise does. When both runs have each size, times
 * are taken relative to the median of theirs. Tuning may change the grid, and then they are not. */
static MainSize align_sizes(Sample samples[2])
{
    g_autoptr(GHashTable) sizes = group_by_grid(samples);
    MainSize main_size = {0};
    double longest = 0;
    double longest_rare = 0;
    double total = 0;
    bool aligns = true;
    GHashTableIter iter;
    void *grid = NULL;
    void *value = NULL;
    g_hash_table_iter_init(&iter, sizes);
    while (g_hash_table_iter_next(&iter, &grid, &value)) {
        Size *size = value;
        const bool in_both = MIN(size->counts[0], size->counts[1]) >= CK_VERDICT_MIN_SAMPLES;
        aligns &= in_both;
        total += size->total;
        size->centre = ck_median(&g_array_index(size->times, double, 0), size->times->len);
        if (in_both && size->total > longest) {
            longest = size->total;
            main_size.grid = *(const double *)grid;
        }
        if (!in_both && size->counts[0] && size->counts[1] && size->total > longest_rare) {
            longest_rare = size->total;
            main_size.rare_grid = *(const double *)grid;
        }
    }
    for (int side = 0; aligns && side < 2; side++)
        for (size_t i = 0; i < samples[side].count; i++)
            samples[side].times[i] -=
                ((const Size *)g_hash_table_lookup(sizes, &samples[side].grids[i]))->centre;
    main_size.share = g_hash_table_size(sizes) > 1 ? longest / total : 0;
    main_size.rare_share = longest_rare > 0 ? longest_rare / total : 0;
    return main_size;
}

/* Clocks and caches take a while to warm up. Half of the dispatches may go, judged by the rest. */
static size_t count_warm_up(const Sample *sample)
{
    if (sample->count <= CK_VERDICT_MIN_SAMPLES)
        return 0;
    const size_t most = MIN(sample->count / 2, sample->count - CK_VERDICT_MIN_SAMPLES);
    const size_t settled = sample->count - most;
    g_autofree double *later = g_memdup2(sample->times + most, settled * sizeof(double));
    const double median = ck_median(later, settled);
    for (size_t i = 0; i < settled; i++)
        later[i] = fabs(later[i] - median);
    const double deviation = DEVIATION_PER_MAD * ck_median(later, settled);
    const double limit = median + MAX(WARM_UP_DEVIATIONS * deviation, WARM_UP_EXCESS);
    size_t slow = 0;
    while (slow < most && sample->times[slow] > limit)
        slow++;
    return slow;
}

static double to_percent(double shift)
{
    return 100 * expm1(shift);
}

static CkVerdict decide(const CkJudgement *judgement, double threshold, bool identical)
{
    if (isnan(judgement->low))
        return CK_VERDICT_UNSURE;
    if (judgement->low > 0 && judgement->change >= threshold)
        return CK_VERDICT_SLOWER;
    if (judgement->high < 0 && judgement->change <= -threshold)
        return CK_VERDICT_FASTER;
    const double reach = MAX(-judgement->low, judgement->high);
    return identical || reach <= MAX(CK_VERDICT_VAGUE_PERCENT, threshold) ? CK_VERDICT_SAME
                                                                          : CK_VERDICT_UNSURE;
}

static CkJudgement judge_size(const GArray *before, const GArray *after, const double *grid,
                              double threshold, MainSize *main_size)
{
    g_auto(Sample) first = take_sample(before, grid);
    g_auto(Sample) second = take_sample(after, grid);
    Sample samples[2] = {first, second};
    const bool identical = first.count == second.count &&
                           memcmp(first.times, second.times, first.count * sizeof(double)) == 0;
    *main_size = align_sizes(samples);

    CkJudgement judgement = {0};
    for (int side = 0; side < 2; side++) {
        const size_t slow = count_warm_up(&samples[side]);
        samples[side].times += slow;
        samples[side].count -= slow;
        ck_sort_numbers(samples[side].times, samples[side].count);
        judgement.warm_up[side] = (guint)slow;
        judgement.used[side] = (guint)samples[side].count;
    }
    const CkShift shift =
        ck_rank_shift(samples[0].times, samples[0].count, samples[1].times, samples[1].count);
    const bool enough = MIN(samples[0].count, samples[1].count) >= CK_VERDICT_MIN_SAMPLES;
    judgement.change = to_percent(shift.estimate);
    judgement.low = enough ? to_percent(shift.low) : NAN;
    judgement.high = enough ? to_percent(shift.high) : NAN;
    judgement.confidence = enough ? shift.confidence : NAN;
    judgement.verdict = decide(&judgement, threshold, identical);
    return judgement;
}

bool ck_verdict_is_change(CkVerdict verdict)
{
    return verdict == CK_VERDICT_FASTER || verdict == CK_VERDICT_SLOWER;
}

/* Each dispatch has one vote, so many short launches could outvote those that take the time. */
CkJudgement ck_judge(const GArray *before, const GArray *after, double threshold)
{
    MainSize main_size;
    MainSize unused;
    const CkJudgement all = judge_size(before, after, NULL, threshold, &main_size);
    if (all.verdict == CK_VERDICT_SAME && main_size.rare_share > 0.5) {
        const CkJudgement rare =
            judge_size(before, after, &main_size.rare_grid, threshold, &unused);
        if (fabs(rare.change) > MAX(CK_VERDICT_VAGUE_PERCENT, threshold))
            return rare;
    }
    if (!(main_size.share > (ck_verdict_is_change(all.verdict) ? 0.5 : 0)))
        return all;
    const CkJudgement alone = judge_size(before, after, &main_size.grid, threshold, &unused);
    const bool agree =
        alone.verdict == all.verdict && alone.change >= all.low && alone.change <= all.high;
    return ck_verdict_is_change(alone.verdict) && !agree ? alone : all;
}
