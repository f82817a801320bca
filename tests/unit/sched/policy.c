#include "sched/policy.h"

static CkDemand known(uint64_t need, double seconds)
{
    return (CkDemand){
        .restartable = true, .need = need, .need_is_known = true, .expected_seconds = seconds};
}

static CkDemand running(uint64_t size, double started)
{
    return (CkDemand){
        .state = CK_JOB_RUNNING, .restartable = true, .size = size, .started = started};
}

static GPtrArray *list(CkDemand *jobs, size_t count)
{
    GPtrArray *demands = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(demands, &jobs[i]);
    return demands;
}

static void test_passing_never_delays(void)
{
    CkDemand jobs[] = {known(500, 10), known(900, 10), known(200, 60), known(200, 5),
                       known(90, 60)};
    jobs[0].state = CK_JOB_RUNNING;
    g_autoptr(GPtrArray) demands = list(jobs, G_N_ELEMENTS(jobs));
    g_autoptr(GPtrArray) admitted = ck_sched_policy_admit(demands, &(CkRoom){8, 1000, 1});
    g_assert_cmpuint(admitted->len, ==, 2);
    g_assert_true(admitted->pdata[0] == &jobs[3]); /* ends in time */
    g_assert_true(admitted->pdata[1] == &jobs[4]); /* fits beside the large one */
}

static void test_victim(void)
{
    CkDemand jobs[] = {running(400, 0), running(400, 1), running(400, 90), running(1, 99)};
    g_autoptr(GPtrArray) demands = list(jobs, G_N_ELEMENTS(jobs));
    g_assert_null(ck_sched_policy_victim(demands, &(CkRoom){8, 1300, 100}));
    jobs[0].growth = 150;
    g_assert_true(ck_sched_policy_victim(demands, &(CkRoom){8, 1300, 100}) == &jobs[2]);
    jobs[2].state = CK_JOB_TERMINATING;
    g_assert_null(ck_sched_policy_victim(demands, &(CkRoom){8, 1300, 100}));

    jobs[1].restartable = jobs[3].restartable = false;
    g_assert_null(ck_sched_policy_victim(demands, &(CkRoom){8, 100, 100}));
}

static void test_slight_excess_costs_no_large_job(void)
{
    CkDemand jobs[] = {running(6000, 0), running(6000, 40), running(300, 90)};
    g_autoptr(GPtrArray) demands = list(jobs, G_N_ELEMENTS(jobs));
    g_assert_true(ck_sched_policy_victim(demands, &(CkRoom){8, 12290, 100}) == &jobs[2]);
    g_assert_true(ck_sched_policy_victim(demands, &(CkRoom){8, 8000, 100}) == &jobs[1]);
}

static void test_growth_to_a_known_peak_is_no_threat(void)
{
    CkDemand jobs[] = {running(450, 0), running(450, 1)};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        jobs[i].need = 500;
        jobs[i].need_is_known = true;
        jobs[i].growth = 300;
    }
    g_autoptr(GPtrArray) demands = list(jobs, G_N_ELEMENTS(jobs));
    g_assert_null(ck_sched_policy_victim(demands, &(CkRoom){8, 1000, 2}));
}

static void end_next_job(GPtrArray *demands, CkRoom *room)
{
    CkDemand *next = NULL;
    uint64_t held = 0;
    unsigned count = 0;
    for (guint i = 0; i < demands->len; i++) {
        CkDemand *job = demands->pdata[i];
        if (job->state != CK_JOB_RUNNING)
            continue;
        held += job->need;
        count++;
        if (!next || job->started + job->expected_seconds < next->started + next->expected_seconds)
            next = job;
    }
    g_assert_nonnull(next);
    g_assert_cmpuint(count, <=, room->jobs);
    g_assert_true(count == 1 || held <= room->budget);
    room->now = next->started + next->expected_seconds;
    g_ptr_array_remove(demands, next);
}

/* However many small jobs keep coming, a large one starts once those before it have ended. */
static void check_stream(GRand *random)
{
    enum {
        COUNT = 300,
        LARGE = 60,
        LONGEST = 10
    };
    CkDemand jobs[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        jobs[i] = known(g_rand_int_range(random, 1, 300), g_rand_double_range(random, 1, LONGEST));
    jobs[LARGE].need = g_rand_int_range(random, 300, 1500);
    CkRoom room = {g_rand_int_range(random, 1, 17), 1000, 0};
    g_autoptr(GPtrArray) demands = g_ptr_array_new();
    double arrival = 0;
    for (size_t next = 0; next < COUNT || demands->len > 0;) {
        for (; next < COUNT && demands->len < 40; next++) {
            g_ptr_array_add(demands, &jobs[next]);
            arrival = next == LARGE ? room.now : arrival;
        }
        g_ptr_array_unref(ck_sched_policy_admit(demands, &room));
        end_next_job(demands, &room);
    }
    g_assert_cmpfloat(jobs[LARGE].started, <=, arrival + LONGEST);
}

static void test_random_streams(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int i = 0; i < 200; i++)
        check_stream(random);
}

static void test_lending(void)
{
    CkDemand jobs[] = {known(200, 10), known(200, 10), known(100, 10)};
    jobs[0].state = jobs[1].state = CK_JOB_RUNNING;
    g_autoptr(GPtrArray) with_waiting = list(jobs, 3);
    g_autoptr(GPtrArray) both = list(jobs, 2);
    g_assert_cmpuint(ck_sched_policy_lend(with_waiting, jobs, 3, &(CkRoom){8, 5000, 1}), ==, 0);
    g_assert_cmpuint(ck_sched_policy_lend(both, jobs, 3, &(CkRoom){2, 5000, 1}), ==, 0);
    g_assert_cmpuint(ck_sched_policy_lend(both, jobs, 3, &(CkRoom){8, 599, 1}), ==, 0);
    g_assert_cmpuint(ck_sched_policy_lend(both, jobs, 3, &(CkRoom){8, 799, 1}), ==, 1);
    g_assert_cmpuint(ck_sched_policy_lend(both, jobs, 2, &(CkRoom){4, 5000, 1}), ==, 1);

    /* What is lent is not given to a new job as well: four cores, and 800 bytes. */
    const CkRoom rooms[] = {{4, 5000, 1}, {8, 899, 1}, {5, 900, 1}};
    for (guint i = 0; i < G_N_ELEMENTS(rooms); i++) {
        g_autoptr(GPtrArray) admitted = ck_sched_policy_admit(with_waiting, &rooms[i]);
        g_assert_cmpuint(admitted->len, ==, i == 2);
    }
}

static void test_oldest_is_not_spared_side_by_side(void)
{
    CkDemand job = running(1200, 0);
    g_autoptr(GPtrArray) demands = list(&job, 1);
    g_assert_null(ck_sched_policy_victim(demands, &(CkRoom){8, 1000, 100}));
    job.extra_passes = 1;
    g_assert_true(ck_sched_policy_victim(demands, &(CkRoom){8, 1000, 100}) == &job);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/policy/passing-never-delays", test_passing_never_delays);
    g_test_add_func("/policy/victim", test_victim);
    g_test_add_func("/policy/slight-excess", test_slight_excess_costs_no_large_job);
    g_test_add_func("/policy/known-growth", test_growth_to_a_known_peak_is_no_threat);
    g_test_add_func("/policy/random-streams", test_random_streams);
    g_test_add_func("/policy/lending", test_lending);
    g_test_add_func("/policy/oldest-side-by-side", test_oldest_is_not_spared_side_by_side);
    return g_test_run();
}
