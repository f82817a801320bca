#include "builder/forecast.h"

#include "builder/ninja_log.h"
#include "builder/remaining.h"
#include "sched/scheduler.h"

#include <math.h>

#define UNKNOWN (-1.0)
/* In seconds. A short build is over before anything is read. */
#define INTERVAL 1.0

struct CkForecast {
    CkRemainingQuery query;
    unsigned jobs;
    struct stat manifest_file; /* as it was when it was read */
    double next_look;          /* this and the other times count from the build's start */
    double end;                /* or UNKNOWN */
    double first_look;
    double first_left; /* 0 until there has been an estimate */
};

CkForecast *ck_forecast_new(const CkTree *tree, const GPtrArray *targets, const CkHistory *history,
                            unsigned jobs)
{
    CkForecast *forecast = g_new(CkForecast, 1);
    *forecast = (CkForecast){
        .query = {.build_dir = tree->dir,
                  .targets = g_ptr_array_copy((GPtrArray *)targets, NULL, NULL),
                  .history = history,
                  .log_before = ck_ninja_log_read(tree->dir)},
        .jobs = jobs,
        .next_look = INTERVAL,
        .end = UNKNOWN,
    };
    return forecast;
}

static void forget_graph(CkForecast *forecast)
{
    g_clear_pointer(&forecast->query.deps, ck_deps_log_free);
    g_clear_pointer(&forecast->query.manifest, ck_manifest_free);
}

void ck_forecast_free(CkForecast *forecast)
{
    forget_graph(forecast);
    g_ptr_array_unref(forecast->query.targets);
    g_hash_table_unref(forecast->query.log_before);
    g_free(forecast);
}

/* ninja may have run CMake since the last look. */
static bool read_graph(CkForecast *forecast)
{
    CkRemainingQuery *query = &forecast->query;
    g_autofree char *path = g_build_filename(query->build_dir, "build.ninja", NULL);
    struct stat info;
    if (stat(path, &info) != 0 || info.st_size > CK_FORECAST_MAX_MANIFEST_BYTES)
        return false;
    if (memcmp(&info.st_mtim, &forecast->manifest_file.st_mtim, sizeof info.st_mtim) != 0) {
        forget_graph(forecast);
        forecast->manifest_file = info;
        query->manifest = ck_manifest_load(query->build_dir, NULL);
        query->deps = query->manifest ? ck_deps_log_load(query->build_dir, query->manifest) : NULL;
    }
    return query->manifest != NULL;
}

static bool is_few(double part, unsigned jobs)
{
    return part <= jobs / 20.0;
}

/* Files do not show that commands have changed, and a changed flag makes all of them run. */
static bool find_remaining(CkForecast *forecast, const CkSchedProgress *progress,
                           CkRemaining *remaining)
{
    const unsigned left = progress->total - progress->done;
    for (int everything = 0; everything <= 1; everything++) {
        *remaining = ck_remaining_find(&forecast->query, progress->running, everything);
        if (is_few(fabs((double)remaining->jobs - left), left))
            return is_few(remaining->untimed, left);
    }
    return false;
}

/* Not so on a machine that is busier than it was, nor where a compiler cache now hits. */
static bool keeps_pace(const CkForecast *forecast, double now, double left)
{
    const double spent = now - forecast->first_look;
    const double gained = forecast->first_left - left;
    const double span = MAX(spent, gained);
    return span < forecast->first_left / 10 || fabs(spent - gained) <= 2 + span / 3;
}

static double estimate(CkForecast *forecast, const CkSchedProgress *progress)
{
    CkRemaining remaining;
    if (progress->done >= progress->total || !read_graph(forecast) ||
        !find_remaining(forecast, progress, &remaining))
        return UNKNOWN;
    const double width =
        progress->waiting_for_memory ? MAX(progress->running->len, 1) : forecast->jobs;
    const unsigned timed = MAX(remaining.jobs - remaining.untimed, 1);
    const double work = remaining.seconds * remaining.jobs / timed;
    /* Whatever the order, a schedule that keeps its CPUs busy ends between these. */
    const double soonest = MAX(work / width, remaining.longest_chain);
    const double latest = (work - remaining.longest_chain) / width + remaining.longest_chain;
    const double left = (soonest + latest) / 2;
    if (forecast->first_left <= 0) {
        forecast->first_look = progress->seconds;
        forecast->first_left = left;
    }
    const bool is_overdue = remaining.longest_overrun > left / 4;
    return is_overdue || !keeps_pace(forecast, progress->seconds, left) ? UNKNOWN : left;
}

double ck_forecast_seconds_left(CkForecast *forecast, const CkSchedProgress *progress)
{
    const double now = progress->seconds;
    if (now >= forecast->next_look) {
        const double started = ck_sched_clock();
        const double left = estimate(forecast, progress);
        forecast->end = left < 0 ? UNKNOWN : now + left;
        forecast->next_look = now + MAX(INTERVAL, 30 * (ck_sched_clock() - started));
    }
    return forecast->end < 0 ? UNKNOWN : forecast->end - now;
}
