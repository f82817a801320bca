#include "cmd/bench/wording.h"

#include "base/text.h"

#include <math.h>

enum {
    NAME_COLUMNS = 60, /* in a sentence */
};

char *ck_bench_label(const CkCase *item)
{
    const char *before = item->names[CK_BEFORE];
    const char *name = ck_case_name(item);
    return before && !g_str_equal(before, name) ? g_strconcat(before, " → ", name, NULL)
                                                : g_strdup(name);
}

char *ck_bench_change(const CkJudgement *judgement)
{
    if (isnan(judgement->change))
        return g_strdup("");
    return fabs(judgement->change) < 0.05 ? g_strdup("0.0%")
                                          : g_strdup_printf("%+.1f%%", judgement->change);
}

char *ck_bench_interval(const CkJudgement *judgement)
{
    if (isnan(judgement->low))
        return g_strdup("");
    return judgement->high < 1e4
               ? g_strdup_printf("%+.1f to %+.1f", judgement->low, judgement->high)
               : g_strdup_printf("%+.1f or more", judgement->low);
}

guint ck_bench_count(const CkCases *cases, const char *outcome)
{
    guint count = 0;
    for (guint i = 0; i < cases->all->len; i++)
        count += g_str_equal(ck_case_outcome(cases->all->pdata[i]), outcome);
    return count;
}

static char *answer_for_one(const CkCases *cases, const CkCase *item)
{
    const CkJudgement *judgement = &item->judgement;
    if (judgement->verdict == CK_VERDICT_SAME)
        return g_strdup_printf("Same: a change of more than %g%% is ruled out.",
                               cases->criteria.threshold);
    if (ck_verdict_is_change(judgement->verdict))
        return g_strdup_printf("%s: it takes %.1f%% %s time.",
                               judgement->change < 0 ? "Faster" : "Slower", fabs(judgement->change),
                               judgement->change < 0 ? "less" : "more");
    g_autofree char *interval = ck_bench_interval(judgement);
    return *interval ? g_strdup_printf("Unsure: the change in time may be %s percent.", interval)
                     : g_strdup("Unsure: there are too few times to judge by.");
}

static char *answer_for_many(const CkCases *cases)
{
    static const char *const outcomes[] = {"slower", "faster", "same",
                                           "unsure", "added",  "removed"};
    g_autoptr(GPtrArray) parts = ck_strings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++) {
        const guint count = ck_bench_count(cases, outcomes[i]);
        if (count > 0)
            ck_strings_addf(parts, "%u %s", count, outcomes[i]);
    }
    g_autofree char *list = ck_strings_join(parts, ", ");
    return g_strdup_printf("Of %u cases: %s.", cases->all->len, list);
}

static char *answer_without_comparison(const CkCases *cases)
{
    const CkCase *quickest = NULL;
    for (guint i = 0; i < cases->all->len; i++) {
        const CkCase *item = cases->all->pdata[i];
        if (!isnan(item->time[CK_AFTER]) &&
            (!quickest || item->time[CK_AFTER] < quickest->time[CK_AFTER]))
            quickest = item;
    }
    if (!quickest)
        return g_strdup("There is no time to report.");
    g_autofree char *time = ck_format_seconds(quickest->time[CK_AFTER] / 1e9);
    if (cases->all->len == 1)
        return g_strdup_printf("It takes %s.", time);
    return g_strdup_printf("The quickest of %u cases takes %s.", cases->all->len, time);
}

char *ck_bench_answer(const CkCases *cases)
{
    if (cases->doubt)
        return g_strdup_printf("Unsure: %s.", cases->doubt);
    if (!cases->criteria.compares)
        return answer_without_comparison(cases);
    return cases->all->len == 1 ? answer_for_one(cases, cases->all->pdata[0])
                                : answer_for_many(cases);
}

static void explain_obstacle(GPtrArray *caveats, const CkCases *cases, CkObstacle obstacle,
                             const char *explanation)
{
    const CkCase *first = NULL;
    guint count = 0;
    for (guint i = 0; i < cases->all->len; i++) {
        const CkCase *item = cases->all->pdata[i];
        if (item->obstacle == obstacle && count++ == 0)
            first = item;
    }
    if (!first)
        return;
    g_autofree char *name = ck_ellipsize(ck_case_name(first), NAME_COLUMNS);
    if (count == 1)
        ck_strings_addf(caveats, "%s: %s", name, explanation);
    else
        ck_strings_addf(caveats, "%s, and %u more: %s", name, count - 1, explanation);
}

static void say_what_it_would_take(GPtrArray *caveats, const CkBenchResult *result)
{
    const CkCases *cases = result->cases;
    guint needed = 0;
    guint hopeless = 0;
    for (guint i = 0; i < cases->all->len; i++) {
        const CkCase *item = cases->all->pdata[i];
        if (ck_case_is_settled(cases, item))
            continue;
        const guint runs = ck_case_runs_needed(cases, item);
        needed = MAX(needed, runs);
        hopeless += runs == 0;
    }
    /* With room to spare, since the spread is an estimate too. */
    const guint runs = needed + needed / 2;
    const double seconds = result->seconds / (cases->runs + 1) * (runs + 1);
    if (needed > 0)
        ck_strings_addf(caveats,
                        "About %u runs would settle it, if times stay as they are: "
                        "--max-runs %u --max-time %.0fm",
                        needed, runs, ceil(seconds / 60));
    if (hopeless > 0)
        ck_strings_addf(caveats,
                        "No feasible number of runs would settle %u case%s. Let each run repeat "
                        "its kernel more often, or raise --threshold.",
                        hopeless, ck_plural(hopeless));
}

GPtrArray *ck_bench_caveats(const CkBenchResult *result)
{
    const CkCases *cases = result->cases;
    GPtrArray *caveats = ck_strings_new();
    if (result->end == CK_BENCH_INTERRUPTED)
        ck_strings_addf(caveats, "Interrupted: this is what was known so far.");
    if (result->suggested_pattern)
        ck_strings_addf(caveats,
                        "Whole processes were timed, start-up included. To read the times that "
                        "the program prints, add --pattern '%s'",
                        result->suggested_pattern);
    else if (result->times_process)
        ck_strings_addf(caveats, "No time was found in the output, so whole processes were timed, "
                                 "start-up included. --pattern reads any printed time.");
    explain_obstacle(caveats, cases, CK_OBSTACLE_NO_TIME,
                     "the time is zero, negative or no number. Is the program's timing on?");
    explain_obstacle(caveats, cases, CK_OBSTACLE_MISSING, "some runs printed no time for it.");
    explain_obstacle(caveats, cases, CK_OBSTACLE_DIGITS,
                     "the time has too few digits to tell. Print more, or raise --threshold.");
    if (!cases->doubt)
        say_what_it_would_take(caveats, result);
    return caveats;
}
