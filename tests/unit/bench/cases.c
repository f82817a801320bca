/* The method, on recorded and made-up times. */
#include "bench/cases.h"
#include "../stats/recordings.h"
#include "stats/summary.h"

#include <math.h>

enum {
    TRIES = 1000,
};

/* Where the times of successive processes come from. */
typedef struct {
    const GArray *recorded; /* of double; NULL for made-up noise */
    bool in_order;          /* from a random start, and so with the recording's own drift */
    double noise;           /* the rest are relative */
    double slope;           /* for each process */
    double wander;          /* a random step for each process */
    double wave;            /* with a period of four processes */
    double outliers;        /* the share of processes that take up to three times as long */
} Source;

typedef struct {
    double shares[CK_VERDICT_COUNT]; /* of the tries in which some case had the verdict */
    double median_runs;
    double gate_passes;
} Outcome;

static double normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

static double draw(const Source *source, GRand *random, guint process, double *level)
{
    if (source->recorded) {
        const guint index = source->in_order ? process : g_rand_int(random);
        return g_array_index(source->recorded, double, index % source->recorded->len);
    }
    *level += source->slope + source->wander * normal(random);
    const bool stalls = g_rand_double(random) < source->outliers;
    return exp(*level + source->noise * normal(random) +
               source->wave * sin(process * G_PI / 2 + 1)) *
           (stalls ? g_rand_double_range(random, 1.2, 3) : 1);
}

static CkCases *run_bench(const Source *source, double factor, guint count, double limit,
                          GRand *random)
{
    const CkCriteria criteria = {true, CK_VERDICT_DEFAULT_THRESHOLD, limit};
    CkCases *cases = NULL;
    guint process = (guint)g_rand_int_range(random, 0, 1000);
    double level = 0;
    do {
        g_autoptr(CkReading) before = ck_reading_new();
        g_autoptr(CkReading) after = ck_reading_new();
        CkReading *const readings[] = {before, after};
        for (int turn = 0; turn < 2; turn++, process++) {
            const int side = ck_bench_first_side(cases ? cases->runs : 0) ^ turn;
            for (guint i = 0; i < count; i++) {
                const double time = draw(source, random, process, &level) * (side ? factor : 1);
                ck_reading_add(readings[side], "k", (CkFigure){.time = {time, 0}});
            }
        }
        if (cases)
            ck_cases_add(cases, readings);
        else
            cases = ck_cases_new(criteria, readings);
    } while (!ck_cases_are_settled(cases) && cases->runs < CK_BENCH_DEFAULT_MAX_RUNS);
    return cases;
}

static Outcome try_out(const char *name, Source source, double factor, guint count, double limit)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    const guint tries = count > 1 ? TRIES / 4 : TRIES;
    Outcome outcome = {0};
    double runs[TRIES];
    for (guint try = 0; try < tries; try++) {
        g_autoptr(CkCases) cases = run_bench(&source, factor, count, limit, random);
        bool seen[CK_VERDICT_COUNT] = {0};
        for (guint i = 0; i < count; i++)
            seen[((const CkCase *)cases->all->pdata[i])->judgement.verdict] = true;
        for (int verdict = 0; verdict < CK_VERDICT_COUNT; verdict++)
            outcome.shares[verdict] += (double)seen[verdict] / tries;
        outcome.gate_passes += (double)ck_cases_check_limit(cases, NULL) / tries;
        runs[try] = cases->runs;
    }
    outcome.median_runs = ck_median(runs, tries);
    g_test_message("%s%s x%g: faster %.3f slower %.3f same %.3f unsure %.3f, median %g runs", name,
                   source.in_order ? " in order" : "", factor, outcome.shares[0], outcome.shares[1],
                   outcome.shares[2], outcome.shares[3], outcome.median_runs);
    return outcome;
}

static void assert_few_false_alarms(const char *name, Source source, guint count)
{
    const Outcome outcome = try_out(name, source, 1, count, INFINITY);
    g_assert_cmpfloat(outcome.shares[CK_VERDICT_FASTER] + outcome.shares[CK_VERDICT_SLOWER], <=,
                      0.02);
}

/* What a program would print: the mean of its launches after the first, which starts the library.
 */
static GArray *load_means(const char *name)
{
    g_autoptr(GPtrArray) processes = load_recording(name);
    GArray *means = processes ? g_array_new(FALSE, FALSE, sizeof(double)) : NULL;
    for (guint i = 0; processes && i < processes->len; i++) {
        const GArray *launches = processes->pdata[i];
        const double sum = ck_sum(&g_array_index(launches, double, 1), launches->len - 1);
        g_array_append_vals(means, &(double){sum / (launches->len - 1)}, 1);
    }
    return means;
}

static void test_recordings(void)
{
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(recordings); i++) {
        const char *name = recordings[i / 2];
        g_autoptr(GArray) means = load_means(name);
        if (!means)
            return;
        const Source source = {means, .in_order = i % 2};
        assert_few_false_alarms(name, source, 1);
        if (!g_str_has_prefix(name, "gemm"))
            continue;
        const Outcome slower = try_out(name, source, 1.03, 1, INFINITY);
        const Outcome faster = try_out(name, source, 0.97, 1, INFINITY);
        g_assert_cmpfloat(slower.shares[CK_VERDICT_SLOWER], >=, 0.9);
        g_assert_cmpfloat(faster.shares[CK_VERDICT_FASTER], >=, 0.9);
        g_assert_cmpfloat(MAX(slower.median_runs, faster.median_runs), <=, 15);
    }
}

static void test_made_up_noise(void)
{
    assert_few_false_alarms("noisy", (Source){.noise = 0.1}, 1);
    assert_few_false_alarms("slope", (Source){.noise = 0.005, .slope = 0.03}, 1);
    assert_few_false_alarms("wander", (Source){.noise = 0.01, .wander = 0.05}, 1);
    assert_few_false_alarms("wave", (Source){.noise = 0.01, .wave = 0.1}, 1);
    assert_few_false_alarms("outliers", (Source){.noise = 0.02, .outliers = 0.1}, 1);
    assert_few_false_alarms("all", (Source){NULL, false, 0.03, 0.005, 0.02, 0.02, 0.05}, 1);
}

static void test_many_cases(void)
{
    assert_few_false_alarms("20 cases", (Source){.noise = 0.1}, 20);
}

static void test_same_and_gate_are_earned(void)
{
    static const double noises[] = {0.005, 0.03, 0.1};
    for (size_t i = 0; i < G_N_ELEMENTS(noises); i++) {
        const Source source = {.noise = noises[i]};
        g_assert_cmpfloat(try_out("same", source, 1.021, 1, INFINITY).shares[CK_VERDICT_SAME], <=,
                          0.01);
        g_assert_cmpfloat(try_out("gate", source, 1.051, 1, 5).gate_passes, <=, 0.01);
    }
    const Outcome steady = try_out("steady", (Source){.noise = 0.005}, 1, 1, 5);
    g_assert_cmpfloat(steady.shares[CK_VERDICT_SAME], >=, 0.99);
    g_assert_cmpfloat(steady.gate_passes, >=, 0.99);
}

/* Each time is one of two, as when a short kernel takes five or six ticks of the timer. */
static CkReading *read_ticks(GRand *random, int count)
{
    CkReading *reading = ck_reading_new();
    for (int i = 0; i < count; i++)
        ck_reading_add(reading, "k", (CkFigure){.time = {g_rand_boolean(random) ? 5120 : 6144, 0}});
    return reading;
}

static void test_ticks_in_few_runs(void)
{
    enum {
        TRIES = 500,
        CASES = 25
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    int alarms = 0;
    for (int i = 0; i < TRIES; i++) {
        g_autoptr(CkCases) cases = NULL;
        while (!cases || cases->runs < CK_BENCH_FEWEST_RUNS) {
            g_autoptr(CkReading) before = read_ticks(random, CASES);
            g_autoptr(CkReading) after = read_ticks(random, CASES);
            if (cases)
                ck_cases_add(cases, (CkReading *[]){before, after});
            else
                cases =
                    ck_cases_new((CkCriteria){true, 2, INFINITY}, (CkReading *[]){before, after});
        }
        for (guint j = 0; j < cases->all->len; j++)
            alarms += ck_verdict_is_change(((CkCase *)cases->all->pdata[j])->judgement.verdict);
    }
    g_assert_cmpint(alarms, <=, TRIES / 50);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cases/recordings", test_recordings);
    g_test_add_func("/cases/made-up-noise", test_made_up_noise);
    g_test_add_func("/cases/many-cases", test_many_cases);
    g_test_add_func("/cases/same-and-gate-are-earned", test_same_and_gate_are_earned);
    g_test_add_func("/cases/ticks-in-few-runs", test_ticks_in_few_runs);
    return g_test_run();
}
