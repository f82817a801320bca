#include "stats/verdict.h"
#include "recordings.h"
#include "stats/rank_test.h"
#include "stats/summary.h"

#include <math.h>

enum {
    TRIALS = 2000,
    SAMPLES = 20,
};

typedef struct {
    double scale;
    double noise;
    int slow_first;
    int sizes; /* grid sizes that take turns, each ten times the one before */
} Run;

static GArray *simulate(GRand *random, Run run, int count)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(CkSample));
    for (int i = 0; i < count; i++) {
        const double radius = sqrt(-2 * log(1 - g_rand_double(random)));
        const double normal = radius * cos(2 * G_PI * g_rand_double(random));
        const double grid = pow(10, i % MAX(run.sizes, 1));
        const double warm_up = i < run.slow_first ? 1.3 + (double)(run.slow_first - i) / 4 : 1;
        const CkSample sample = {
            .size = grid,
            .duration = 1e5 * grid * run.scale * warm_up * exp(run.noise * normal),
        };
        g_array_append_val(samples, sample);
    }
    return samples;
}

/* The share of trials with each verdict. */
static void try_out(Run before, Run after, double threshold, double shares[CK_VERDICT_COUNT])
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    int counts[CK_VERDICT_COUNT] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(GArray) a = simulate(random, before, SAMPLES);
        g_autoptr(GArray) b = simulate(random, after, SAMPLES);
        counts[ck_judge(a, b, threshold).verdict]++;
    }
    for (int i = 0; i < CK_VERDICT_COUNT; i++)
        shares[i] = (double)counts[i] / TRIALS;
    g_test_message("noise %g, x%g, %d and %d slow, %d sizes: faster %g slower %g same %g unsure %g",
                   before.noise, after.scale, before.slow_first, after.slow_first, before.sizes,
                   shares[0], shares[1], shares[2], shares[3]);
}

static const int slow_firsts[][2] = {{0, 0}, {3, 3}, {8, 0}, {0, 8}};

/* With no threshold, so that the test alone keeps false alarms down. */
static void test_equal_runs(void)
{
    static const double noises[] = {0.02, 0.05, 0.1};
    for (size_t n = 0; n < G_N_ELEMENTS(noises); n++) {
        for (size_t s = 0; s < G_N_ELEMENTS(slow_firsts); s++) {
            double shares[CK_VERDICT_COUNT];
            try_out((Run){1, noises[n], slow_firsts[s][0], 1},
                    (Run){1, noises[n], slow_firsts[s][1], 1}, 0, shares);
            g_assert_cmpfloat(shares[CK_VERDICT_FASTER] + shares[CK_VERDICT_SLOWER], <=, 0.05);
            g_assert_cmpfloat(shares[CK_VERDICT_SAME], ==, 0);
        }
    }
}

static void test_same_rules_a_change_out(void)
{
    double shares[CK_VERDICT_COUNT];
    try_out((Run){1, 0.005, 3, 1}, (Run){1, 0.005, 3, 1}, CK_VERDICT_DEFAULT_THRESHOLD, shares);
    g_assert_cmpfloat(shares[CK_VERDICT_SAME], >=, 0.95);
    static const double noises[] = {0.01, 0.03, 0.05, 0.1};
    for (size_t n = 0; n < G_N_ELEMENTS(noises); n++) {
        try_out((Run){1, noises[n], 0, 1}, (Run){1.07, noises[n], 0, 1}, 5, shares);
        g_assert_cmpfloat(shares[CK_VERDICT_SAME], <=, 0.001);
    }
}

static void test_total_time(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GArray) before = simulate(random, (Run){1, 0.002, 0, 1}, 100);
    g_autoptr(GArray) more = simulate(random, (Run){1, 0.002, 0, 1}, 300);
    g_autoptr(GArray) split = simulate(random, (Run){0.5, 0.002, 0, 1}, 300);
    g_autoptr(GArray) stalls = simulate(random, (Run){1, 0.002, 0, 1}, 100);
    for (guint i = 9; i < stalls->len; i += 10)
        g_array_index(stalls, CkSample, i).duration *= 21;
    const CkJudgement of_more = ck_judge(before, more, 2);
    g_assert_cmpint(of_more.verdict, ==, CK_VERDICT_UNSURE);
    g_assert_cmpint(ck_gate_of(&of_more, 5), ==, CK_GATE_UNDECIDED);
    g_assert_cmpint(ck_judge(more, before, 2).verdict, ==, CK_VERDICT_SAME);
    g_assert_cmpint(ck_judge(before, split, 2).verdict, ==, CK_VERDICT_UNSURE);
    g_assert_cmpint(ck_judge(before, stalls, 2).verdict, ==, CK_VERDICT_SLOWER);
    g_assert_cmpfloat_with_epsilon(ck_judge(before, stalls, 2).change, 200, 2);
}

static GArray *samples_of(const GArray *launches)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(CkSample));
    for (guint i = 0; i < launches->len; i++)
        g_array_append_vals(samples, &(CkSample){g_array_index(launches, double, i), 1}, 1);
    return samples;
}

static void test_recorded_processes(void)
{
    for (size_t r = 0; r < G_N_ELEMENTS(recordings); r++) {
        g_autoptr(GPtrArray) processes = load_recording(recordings[r]);
        if (!processes)
            return;
        guint pairs = 0;
        guint changes = 0;
        for (guint a = 0; a < processes->len; a++) {
            g_autoptr(GArray) before = samples_of(processes->pdata[a]);
            g_assert_cmpint(ck_judge(before, before, 0).verdict, ==, CK_VERDICT_SAME);
            for (guint b = 0; b < a; b++, pairs++) {
                g_autoptr(GArray) after = samples_of(processes->pdata[b]);
                changes += ck_verdict_is_change(
                    ck_judge(before, after, CK_VERDICT_DEFAULT_THRESHOLD).verdict);
            }
        }
        g_test_message("%s: %u false verdicts in %u pairs", recordings[r], changes, pairs);
        g_assert_cmpuint(changes * 20, <=, pairs);
    }
}

static void test_slowdown(void)
{
    for (size_t s = 0; s < G_N_ELEMENTS(slow_firsts); s++) {
        double shares[CK_VERDICT_COUNT];
        try_out((Run){1, 0.02, slow_firsts[s][0], 1}, (Run){1.1, 0.02, slow_firsts[s][1], 1},
                CK_VERDICT_DEFAULT_THRESHOLD, shares);
        g_assert_cmpfloat(shares[CK_VERDICT_SLOWER], ==, 1);
    }
}

/* In each case the change is at least five standard errors of the difference between two means, so
 * a sound test at the 1% level finds nearly all of them. A warm-up that the noise hides is drift,
 * which may cost the verdict but must not turn it. */
static void test_changes_in_noisy_runs(void)
{
    static const struct {
        double noise, scale;
    } cases[] = {{0.05, 1.1}, {0.1, 1.2}, {0.2, 1.5}};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        const int slow_first = i % 2 ? 3 : 0;
        const double least = slow_first ? 0.6 : 0.95;
        const Run quick = {1, cases[i / 2].noise, slow_first, 1};
        const Run slow = {cases[i / 2].scale, cases[i / 2].noise, slow_first, 1};
        double shares[CK_VERDICT_COUNT];
        try_out(quick, slow, CK_VERDICT_DEFAULT_THRESHOLD, shares);
        g_assert_cmpfloat(shares[CK_VERDICT_SLOWER], >=, least);
        g_assert_cmpfloat(shares[CK_VERDICT_FASTER] + shares[CK_VERDICT_SAME], ==, 0);
        try_out(slow, quick, CK_VERDICT_DEFAULT_THRESHOLD, shares);
        g_assert_cmpfloat(shares[CK_VERDICT_FASTER], >=, least);
        g_assert_cmpfloat(shares[CK_VERDICT_SLOWER] + shares[CK_VERDICT_SAME], ==, 0);
    }
}

static void test_several_sizes(void)
{
    double shares[CK_VERDICT_COUNT];
    try_out((Run){1, 0.02, 0, 4}, (Run){1.1, 0.02, 0, 4}, CK_VERDICT_DEFAULT_THRESHOLD, shares);
    g_assert_cmpfloat(shares[CK_VERDICT_SLOWER], ==, 1);
    try_out((Run){1, 0.05, 0, 4}, (Run){1, 0.05, 0, 4}, 0, shares);
    g_assert_cmpfloat(shares[CK_VERDICT_FASTER] + shares[CK_VERDICT_SLOWER], <=, 0.05);
}

static void test_short_launches_hide_nothing(void)
{
    static const double scales_of_short[] = {1, 0.8, 1.05};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t s = 0; s < G_N_ELEMENTS(scales_of_short); s++) {
        g_autoptr(GArray) before = simulate(random, (Run){1, 0.01, 0, 5}, 100);
        g_autoptr(GArray) after = simulate(random, (Run){1, 0.01, 0, 5}, 100);
        for (guint i = 0; i < after->len; i++)
            g_array_index(after, CkSample, i).duration *= i % 5 == 4 ? 2 : scales_of_short[s];
        const CkJudgement judgement = ck_judge(before, after, CK_VERDICT_DEFAULT_THRESHOLD);
        g_assert_cmpint(judgement.verdict, ==, CK_VERDICT_SLOWER);
        g_assert_cmpfloat_with_epsilon(judgement.change, 100, 3);
    }
}

static void test_median(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    double values[50];
    for (size_t trial = 0; trial < TRIALS; trial++) {
        const size_t count = 1 + trial % G_N_ELEMENTS(values);
        for (size_t i = 0; i < count; i++)
            values[i] = g_rand_int_range(random, 0, 1 + (int)trial / 20);
        const double median = ck_median(values, count);
        for (size_t i = 1; i < count; i++)
            g_assert_cmpfloat(values[i - 1], <=, values[i]);
        g_assert_cmpfloat(median, ==, (values[(count - 1) / 2] + values[count / 2]) / 2);
    }
}

static void test_too_little_to_go_by(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) many = simulate(random, (Run){1, 0.01, 0, 1}, 50);
    g_autoptr(GArray) few = simulate(random, (Run){2, 0.01, 0, 1}, CK_VERDICT_MIN_SAMPLES - 1);
    g_autoptr(GArray) untimed = simulate(random, (Run){0, 0, 0, 1}, 50);
    g_autoptr(GArray) wild = simulate(random, (Run){1, 1, 0, 1}, 10);
    g_assert_cmpint(ck_judge(many, few, 2).verdict, ==, CK_VERDICT_UNSURE);
    g_assert_cmpfloat_with_epsilon(ck_judge(many, few, 2).change, 100, 5);
    g_assert_cmpint(ck_judge(many, untimed, 2).verdict, ==, CK_VERDICT_UNSURE);
    g_assert_cmpint(ck_judge(many, wild, 2).verdict, ==, CK_VERDICT_UNSURE);
    g_assert_cmpint(ck_judge(wild, wild, 2).verdict, ==, CK_VERDICT_SAME);
}

/* Against the sorted list of all differences, and the critical values of U at 1%, two-sided. */
static void test_rank_shift(void)
{
    static const size_t cases[][3] = {{5, 5, 0}, {10, 10, 16}, {8, 15, 20}, {20, 20, 105}};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int trial = 0; trial < 200; trial++) {
        const size_t *sizes = cases[trial % G_N_ELEMENTS(cases)];
        double samples[2][20];
        double differences[400];
        for (int side = 0; side < 2; side++) {
            for (size_t i = 0; i < sizes[side]; i++)
                samples[side][i] = g_rand_int_range(random, 0, 3 + trial) / 7.0;
            ck_sort_numbers(samples[side], sizes[side]);
        }
        const size_t count = sizes[0] * sizes[1];
        for (size_t i = 0; i < count; i++)
            differences[i] = samples[1][i / sizes[0]] - samples[0][i % sizes[0]];
        const CkShift shift = ck_rank_shift(samples[0], sizes[0], samples[1], sizes[1]);
        g_assert_cmpfloat_with_epsilon(shift.estimate, ck_median(differences, count), 1e-12);
        ck_sort_numbers(differences, count);
        g_assert_cmpfloat(shift.low, ==, differences[sizes[2]]);
        g_assert_cmpfloat(shift.high, ==, differences[count - 1 - sizes[2]]);
        g_assert_cmpfloat(shift.confidence, >=, 0.99);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/verdict/equal-runs", test_equal_runs);
    g_test_add_func("/verdict/same-rules-a-change-out", test_same_rules_a_change_out);
    g_test_add_func("/verdict/total-time", test_total_time);
    g_test_add_func("/verdict/recorded-processes", test_recorded_processes);
    g_test_add_func("/verdict/slowdown", test_slowdown);
    g_test_add_func("/verdict/changes-in-noisy-runs", test_changes_in_noisy_runs);
    g_test_add_func("/verdict/several-sizes", test_several_sizes);
    g_test_add_func("/verdict/short-launches-hide-nothing", test_short_launches_hide_nothing);
    g_test_add_func("/verdict/median", test_median);
    g_test_add_func("/verdict/too-little-to-go-by", test_too_little_to_go_by);
    g_test_add_func("/verdict/rank-shift", test_rank_shift);
    return g_test_run();
}
