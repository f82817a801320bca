#include "bench/cases.h"

#include "base/text.h"
#include "bench/times.h"
#include "stats/sequential.h"
#include "stats/summary.h"

#include <math.h>

enum {
    MOST_RUNS_FORESEEN = 10000,
};

static void free_case(CkCase *item)
{
    for (int side = 0; side < 2; side++) {
        g_free(item->names[side]);
        g_array_unref(item->figures[side]);
        g_array_unref(item->times[side]);
    }
    g_free(item);
}

static CkCase *add_case(CkCases *cases)
{
    CkCase *item = g_new0(CkCase, 1);
    for (int side = 0; side < 2; side++) {
        item->figures[side] = g_array_new(FALSE, FALSE, sizeof(CkFigure));
        item->times[side] = g_array_new(FALSE, FALSE, sizeof(double));
    }
    g_ptr_array_add(cases->all, item);
    return item;
}

static void name_case(CkCases *cases, CkCase *item, int side, const char *name)
{
    item->names[side] = g_strdup(name);
    g_hash_table_insert(cases->by_name[side], item->names[side], item);
}

static CkCase *find_case(CkCases *cases, int side, const char *name)
{
    CkCase *item = g_hash_table_lookup(cases->by_name[side], name);
    if (item)
        return item;
    item = g_hash_table_lookup(cases->by_name[!side], name);
    if (!item || item->names[side])
        item = add_case(cases);
    name_case(cases, item, side, name);
    return item;
}

/* Figures of one name are told apart by their order: "gemm", "gemm #2". */
static void take_reading(CkCases *cases, int side, const CkReading *reading, bool counts)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; reading && i < reading->names->len; i++) {
        char *printed = reading->names->pdata[i];
        const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(seen, printed)) + 1;
        g_hash_table_insert(seen, printed, GUINT_TO_POINTER(number));
        g_autofree char *name =
            number > 1 ? g_strdup_printf("%s #%u", printed, number) : g_strdup(printed);
        CkCase *item = find_case(cases, side, name);
        if (counts)
            g_array_append_vals(item->figures[side], &g_array_index(reading->figures, CkFigure, i),
                                1);
    }
}

static int first_side(const CkCases *cases)
{
    return cases->criteria.compares ? CK_BEFORE : CK_AFTER;
}

static CkObstacle find_obstacle(const CkCases *cases, const CkCase *item)
{
    for (int side = first_side(cases); side < 2; side++)
        for (guint i = 0; i < item->figures[side]->len; i++)
            if (!ck_figure_has_time(&g_array_index(item->figures[side], CkFigure, i)))
                return CK_OBSTACLE_NO_TIME;
    for (int side = first_side(cases); side < 2; side++)
        if (!item->names[side])
            return cases->silent[side] ? CK_OBSTACLE_MISSING : CK_OBSTACLE_ONE_SIDE;
    for (int side = first_side(cases); side < 2; side++)
        if (item->figures[side]->len != cases->runs)
            return CK_OBSTACLE_MISSING;
    return CK_OBSTACLE_NONE;
}

/* Relative to the first, so that equal times give that time exactly. */
static double mean_of(const GArray *times)
{
    if (times->len == 0)
        return NAN;
    const double first = g_array_index(times, double, 0);
    double sum = 0;
    for (guint i = 1; i < times->len; i++)
        sum += log(g_array_index(times, double, i) / first);
    return first * exp(sum / times->len);
}

/* Each pair's two runs are neighbours in time, so their ratio is free of slow drift. */
static double deviation_of(const CkCases *cases, const CkCase *item)
{
    g_autofree double *logs = g_new(double, cases->runs + 1);
    for (guint i = 0; i < cases->runs; i++) {
        logs[i] = log(g_array_index(item->times[CK_AFTER], double, i));
        if (cases->criteria.compares)
            logs[i] -= log(g_array_index(item->times[CK_BEFORE], double, i));
    }
    return ck_standard_deviation(logs, cases->runs);
}

/* The cases share the risk, so that many of them raise no more false alarms than one. A time that
 * jumps between two levels, as by a timer's tick, favours a given side in one pair of four. Until
 * doing so in every pair is too rare, the lack of any spread proves nothing. */
static double radius_after(const CkCases *cases, const CkCase *item, guint runs)
{
    const double risk = CK_BENCH_RISK / cases->all->len;
    return 2 * pow(0.25, runs) > risk ? INFINITY
                                      : ck_sequential_radius(runs, item->deviation, risk);
}

static CkJudgement judgement_within(const CkCases *cases, const CkCase *item, double radius)
{
    const double shift =
        cases->criteria.compares ? log(item->time[CK_AFTER] / item->time[CK_BEFORE]) : 0;
    const double reach = isfinite(radius) ? radius + item->rounding : NAN;
    CkJudgement judgement = {
        .change = 100 * expm1(shift),
        .low = 100 * expm1(shift - reach),
        .high = 100 * expm1(shift + reach),
        .confidence = 1 - CK_BENCH_RISK,
    };
    judgement.verdict = ck_verdict_of(&judgement, cases->criteria.threshold);
    return judgement;
}

static bool is_clear(const CkCases *cases, const CkJudgement *judgement)
{
    const double limit = cases->criteria.limit;
    return judgement->verdict != CK_VERDICT_UNSURE &&
           (judgement->high <= limit || judgement->low > limit);
}

static void judge(const CkCases *cases, CkCase *item)
{
    item->judgement = (CkJudgement){CK_VERDICT_UNSURE, NAN, NAN, NAN, .confidence = NAN};
    item->obstacle = find_obstacle(cases, item);
    item->rounding = ck_case_work_out_times(item);
    for (int side = 0; side < 2; side++)
        item->time[side] = mean_of(item->times[side]);
    if (item->obstacle)
        return;
    item->deviation = deviation_of(cases, item);
    const double radius = radius_after(cases, item, cases->runs);
    item->judgement = judgement_within(cases, item, radius);
    const CkJudgement at_best = judgement_within(cases, item, 0);
    if (radius < item->rounding && !is_clear(cases, &at_best))
        item->obstacle = CK_OBSTACLE_DIGITS;
    if (cases->doubt)
        item->judgement.verdict = CK_VERDICT_UNSURE;
}

static void judge_all(const CkCases *cases)
{
    for (guint i = 0; i < cases->all->len; i++)
        judge(cases, cases->all->pdata[i]);
}

CkCases *ck_cases_new(CkCriteria criteria, CkReading *const warm_ups[2])
{
    CkCases *cases = g_new0(CkCases, 1);
    cases->criteria = criteria;
    cases->all = g_ptr_array_new_with_free_func((GDestroyNotify)free_case);
    guint counts[2];
    for (int side = 0; side < 2; side++) {
        cases->by_name[side] = g_hash_table_new(g_str_hash, g_str_equal);
        counts[side] = warm_ups[side] ? warm_ups[side]->names->len : 0;
        cases->silent[side] = counts[side] == 0;
    }
    /* A change to a program's only kernel often changes its name. */
    CkCase *only = counts[CK_BEFORE] == 1 && counts[CK_AFTER] == 1 ? add_case(cases) : NULL;
    for (int side = 0; side < 2; side++) {
        if (only)
            name_case(cases, only, side, warm_ups[side]->names->pdata[0]);
        take_reading(cases, side, warm_ups[side], false);
    }
    judge_all(cases);
    return cases;
}

void ck_cases_free(CkCases *cases)
{
    for (int side = 0; side < 2; side++)
        g_hash_table_unref(cases->by_name[side]);
    g_ptr_array_unref(cases->all);
    g_free(cases->doubt);
    g_free(cases);
}

void ck_cases_add(CkCases *cases, CkReading *const readings[2])
{
    for (int side = 0; side < 2; side++)
        take_reading(cases, side, readings[side], true);
    cases->runs++;
    judge_all(cases);
}

void ck_cases_doubt(CkCases *cases, const char *format, ...)
{
    if (cases->doubt)
        return;
    va_list arguments;
    va_start(arguments, format);
    cases->doubt = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    judge_all(cases);
}

/* The Thue-Morse order, AB BA BA AB: it cancels drift, and has no period for noise to share. */
int ck_bench_first_side(guint pair)
{
    return __builtin_parity(pair);
}

bool ck_case_is_settled(const CkCases *cases, const CkCase *item)
{
    return item->obstacle || is_clear(cases, &item->judgement);
}

bool ck_cases_are_settled(const CkCases *cases)
{
    for (guint i = 0; i < cases->all->len; i++) {
        const CkCase *item = cases->all->pdata[i];
        if (item->obstacle == CK_OBSTACLE_NO_TIME)
            continue;
        if (cases->runs < CK_BENCH_FEWEST_RUNS ||
            !(cases->doubt || ck_case_is_settled(cases, item)))
            return false;
    }
    return true;
}

guint ck_case_runs_needed(const CkCases *cases, const CkCase *item)
{
    if (isnan(item->deviation))
        return CK_BENCH_FEWEST_RUNS;
    for (guint runs = cases->runs + 1; runs <= MOST_RUNS_FORESEEN; runs += 1 + runs / 20) {
        const CkJudgement then = judgement_within(cases, item, radius_after(cases, item, runs));
        if (is_clear(cases, &then))
            return runs;
    }
    return 0;
}

const char *ck_case_name(const CkCase *item)
{
    return item->names[item->names[CK_AFTER] ? CK_AFTER : CK_BEFORE];
}

const char *ck_case_outcome(const CkCase *item)
{
    if (item->obstacle != CK_OBSTACLE_ONE_SIDE)
        return ck_verdict_name(item->judgement.verdict);
    return item->names[CK_AFTER] ? "added" : "removed";
}

bool ck_cases_check_limit(const CkCases *cases, GError **error)
{
    const double limit = cases->criteria.limit;
    if (cases->doubt)
        return ck_fail_status(error, CK_STATUS_CHECK_FAILED, "--fail-over is undecided: %s",
                              cases->doubt);
    const CkCase *worst = NULL;
    guint counts[CK_GATE_UNDECIDED + 1] = {0};
    for (guint i = 0; i < cases->all->len; i++) {
        const CkCase *item = cases->all->pdata[i];
        const CkGate gate = ck_gate_of(&item->judgement, limit);
        counts[gate]++;
        if (gate == CK_GATE_OVER && (!worst || item->judgement.change > worst->judgement.change))
            worst = item;
    }
    const guint all = cases->all->len;
    if (worst)
        return ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                              "%u of %u case%s got slower by more than %g%%; the worst is %s, by "
                              "%.1f%%",
                              counts[CK_GATE_OVER], all, ck_plural(all), limit, ck_case_name(worst),
                              worst->judgement.change);
    return counts[CK_GATE_UNDECIDED] == 0 ||
           ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                          "--fail-over is undecided: %u of %u case%s could not be shown to be "
                          "within %g%%",
                          counts[CK_GATE_UNDECIDED], all, ck_plural(all), limit);
}
