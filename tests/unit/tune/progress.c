#include "tune/run/progress.h"

#include <math.h>

static CkTuning *tuning_of(const double *costs, guint count)
{
    CkTuning *tuning = ck_tuning_new("/nowhere");
    for (guint i = 0; i < count; i++) {
        const CkTuningTask task = {g_strdup_printf("task_%u", i), costs[i]};
        g_array_append_val(tuning->tasks, task);
    }
    return tuning;
}

/* A running task with no start time counts as just begun, so no clock comes into this. */
static void test_time_left(void)
{
    const double costs[] = {2, 1, 1, 4, 4, 100};
    g_autoptr(CkTuning) tuning = tuning_of(costs, G_N_ELEMENTS(costs));
    g_autoptr(CkTuningProgress) progress = ck_tuning_progress_new(tuning);
    progress->tasks[1].state = progress->tasks[2].state = CK_TASK_RUNNING;
    g_assert_true(isnan(ck_tuning_progress_seconds_left(progress)));

    progress->tasks[0] = (CkTaskRecord){.state = CK_TASK_DONE, .seconds = 20};
    g_assert_cmpfloat(ck_tuning_progress_seconds_left(progress), ==, 1000); /* the longest task */
    progress->tasks[5].state = CK_TASK_FAILED;
    g_assert_cmpfloat(ck_tuning_progress_seconds_left(progress), ==, 50); /* 100 s, two at a time */

    progress->tasks[1].state = progress->tasks[2].state = CK_TASK_QUEUED;
    g_assert_true(isnan(ck_tuning_progress_seconds_left(progress)));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tune/time-left", test_time_left);
    return g_test_run();
}
