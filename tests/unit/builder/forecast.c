#include "builder/forecast.h"
#include "base/file.h"
#include "base/text.h"

#include <utime.h>

/* A tree that plain ninja has built. Its times are so long that the test's own do not count. */
static const char manifest[] = "build slow.o: cc slow.c\n"
                               "build quick.o: cc quick.c\n"
                               "build program: link slow.o quick.o\n"
                               "build new.o: cc quick.c\n"
                               "build all: phony program\n";
static const char first_log[] = "# ninja log v5\n"
                                "0\t200000000\t2000000000\tslow.o\t1\n"
                                "0\t10000000\t2000000000\tquick.o\t1\n"
                                "0\t4000000\t3000000000\tprogram\t1\n";

typedef struct {
    CkTree *tree;
    CkHistory *history;
    CkForecast *forecast;
} Build;

static void write_file(const Build *build, const char *name, const char *text, time_t time)
{
    g_autofree char *path = g_build_filename(build->tree->dir, name, NULL);
    g_assert_true(ck_file_write(path, text, -1, NULL));
    g_assert_cmpint(utime(path, &(struct utimbuf){time, time}), ==, 0);
}

/* After an edit to one file. `target` may be NULL. */
static Build start(const char *edited, const char *target, unsigned jobs)
{
    g_autofree char *dir = g_dir_make_tmp("ck-forecast-XXXXXX", NULL);
    g_autofree char *history = g_build_filename(dir, "history", NULL);
    Build build = {ck_tree_new(NULL, dir), ck_history_open(history, NULL), NULL};
    write_file(&build, "build.ninja", manifest, 1);
    write_file(&build, ".ninja_log", first_log, 1);
    write_file(&build, "slow.c", "", 1);
    write_file(&build, "quick.c", "", 1);
    write_file(&build, "slow.o", "", 2);
    write_file(&build, "quick.o", "", 2);
    write_file(&build, "program", "", 3);
    write_file(&build, edited, "", 4);
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    if (target)
        g_ptr_array_add(targets, (gpointer)target);
    build.forecast = ck_forecast_new(build.tree, targets, build.history, jobs);
    return build;
}

static void build_clear(Build *build)
{
    ck_forecast_free(build->forecast);
    ck_history_free(build->history);
    ck_remove_temporary(build->tree->dir);
    ck_tree_free(build->tree);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, build_clear)

static double left_at(const Build *build, double now, unsigned done, unsigned total,
                      const char *output, double running_for)
{
    g_autoptr(GArray) running = g_array_new(FALSE, FALSE, sizeof(CkJobCost));
    const CkJobCost job = {.output = (char *)output, .seconds = running_for};
    g_array_append_val(running, job);
    const CkSchedProgress progress = {
        .done = done, .total = total, .seconds = now, .running = running};
    return ck_forecast_seconds_left(build->forecast, &progress);
}

static void test_counts_the_jobs_that_remain(void)
{
    g_auto(Build) quick = start("quick.c", NULL, 8);
    g_assert_cmpfloat(left_at(&quick, 1000, 0, 2, "quick.o", 1000), ==, 13000);
    g_auto(Build) slow = start("slow.c", "program", 8);
    g_assert_cmpfloat(left_at(&slow, 1000, 0, 2, "slow.o", 1000), ==, 203000);
    g_assert_cmpfloat(left_at(&slow, 85000, 0, 2, "slow.o", 85000), ==, 119000);
    g_autofree char *log = g_strconcat(first_log, "0\t199000000\t5000000000\tslow.o\t1\n", NULL);
    write_file(&slow, ".ninja_log", log, 5);
    write_file(&slow, "slow.o", "", 5);
    g_assert_cmpfloat(left_at(&slow, 200000, 1, 2, "program", 1000), ==, 3000);
}

static void test_changed_flags_make_all_run(void)
{
    g_auto(Build) build = start("unrelated", NULL, 1);
    g_assert_cmpfloat(left_at(&build, 1000, 0, 3, "quick.o", 1000), ==, 213000);
}

static void test_absent_when_unsound(void)
{
    g_auto(Build) unforeseen = start("unrelated", NULL, 1);
    g_assert_cmpfloat(left_at(&unforeseen, 1000, 0, 2, "slow.o", 1000), <, 0);
    g_auto(Build) never_built = start("unrelated", "new.o", 1);
    g_assert_cmpfloat(left_at(&never_built, 1000, 0, 1, "new.o", 1000), <, 0);
    g_auto(Build) overdue = start("quick.c", NULL, 1);
    g_assert_cmpfloat(left_at(&overdue, 12000, 0, 2, "quick.o", 12000), <, 0);
    g_auto(Build) stalled = start("slow.c", NULL, 1);
    g_assert_cmpfloat(left_at(&stalled, 1000, 0, 2, "slow.o", 1000), >, 0);
    g_assert_cmpfloat(left_at(&stalled, 100000, 0, 2, "slow.o", 2000), <, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/forecast/remaining-jobs", test_counts_the_jobs_that_remain);
    g_test_add_func("/forecast/changed-flags", test_changed_flags_make_all_run);
    g_test_add_func("/forecast/absent", test_absent_when_unsound);
    return g_test_run();
}
