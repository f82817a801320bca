#include "bench/measure.h"

#include "base/dry_run.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "bench/gpus.h"
#include "bench/runner.h"

#include <signal.h>

enum {
    QUOTED_BYTES = 1000,        /* of a failed run's output */
    LEAST_PATIENCE_SECONDS = 5, /* with one run, however short the time limit */
};

typedef struct {
    const CkSides *sides;
    const CkBenchRequest *request;
    CkBenchResult *result;
    CkBenchGpus *gpus;
    CkRunner *runner;
    gint64 start;
} Session;

/* One run of each side. */
typedef struct {
    CkReading *readings[2];
    double nanoseconds[2];
    bool has_ended[2];
    bool is_stuck; /* a run did not get to its end, so no other can start */
} Pair;

static void clear_pair(Pair *pair)
{
    for (int side = 0; side < 2; side++)
        g_clear_pointer(&pair->readings[side], ck_reading_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, clear_pair)

void ck_bench_result_clear(CkBenchResult *result)
{
    g_clear_pointer(&result->cases, ck_cases_free);
    g_clear_pointer(&result->suggested_pattern, g_free);
    g_clear_pointer(&result->place, g_free);
}

static double seconds_since(gint64 start)
{
    return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

static bool run_once(const Session *session, const CkSide *side, CkRun *run, GError **error)
{
    if (!ck_runner_ask(session->runner, side->command, error))
        return false;
    const double patience = MAX(session->request->max_seconds, LEAST_PATIENCE_SECONDS);
    const gint64 start = g_get_monotonic_time();
    for (bool ended = false; !ended;) {
        if (seconds_since(start) > patience)
            return ck_fail(
                error, CK_ERROR_FAILED,
                "one run did not finish within %g s\nIf it needs longer, raise --max-time.",
                patience);
        if (session->request->progress)
            session->request->progress(session->result);
        if (!ck_runner_poll(session->runner, run, &ended, error))
            return false;
        ck_bench_gpus_look(session->gpus);
        session->result->seconds = seconds_since(session->start);
    }
    return ck_signals_check(error);
}

static bool fail_with_output(const CkRun *run, GError **error)
{
    const int number = run->status - CK_STATUS_SIGNAL_BASE;
    if (number > 0 && number < SIGRTMIN)
        ck_error_set_status(error, run->status, "it was killed by signal %d: %s", number,
                            g_strsignal(number));
    else
        ck_error_set_status(error, run->status, "it failed with status %d", run->status);
    const GString *output = run->output;
    g_autofree char *tail =
        g_strstrip(g_strdup(output->str + output->len - MIN(output->len, QUOTED_BYTES)));
    if (*tail)
        ck_error_hint(error, "%s", tail);
    return false;
}

static bool run_side(const Session *session, int side, Pair *pair, GError **error)
{
    g_auto(CkRun) run = {0};
    CkSharedFiles *shared = side == CK_BEFORE ? session->sides->shared : NULL;
    if (shared)
        ck_shared_files_watch(shared);
    if (!run_once(session, &session->sides->all[side], &run, error)) {
        pair->is_stuck = true;
        return false;
    }
    pair->has_ended[side] = true;
    if (shared)
        ck_shared_files_look(shared);
    pair->nanoseconds[side] = run.nanoseconds;
    pair->readings[side] =
        ck_bench_read(run.output->str, session->request->pattern, run.status ? NULL : error);
    if (run.status != 0)
        return fail_with_output(&run, error);
    if (!pair->readings[side])
        return false;
    const char *failure = pair->readings[side]->failure;
    return !failure || ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                                      "it says that a result is wrong\n%s", failure);
}

static bool run_pair(const Session *session, int first, Pair *pair, GError **error)
{
    for (int turn = 0; turn < 2; turn++) {
        const int side = first ^ turn;
        if (!session->sides->all[side].command || run_side(session, side, pair, error))
            continue;
        if (!ck_signals_caught())
            g_prefix_error(error, "%s: ", session->sides->all[side].label);
        return false;
    }
    return true;
}

static bool printed_no_time(const Pair *pair)
{
    for (int side = 0; side < 2; side++)
        if (pair->readings[side] && pair->readings[side]->figures->len > 0)
            return false;
    return true;
}

static void take_process_times(const Session *session, Pair *pair)
{
    clear_pair(pair);
    for (int side = 0; side < 2; side++) {
        if (!session->sides->all[side].command)
            continue;
        pair->readings[side] = ck_reading_new();
        ck_reading_add(pair->readings[side], CK_BENCH_PROCESS_TIME,
                       (CkFigure){.time = {pair->nanoseconds[side], 0}});
    }
}

/* Sets `*again` if the run at the ref used a file that was not its own, or out of date. */
static bool correct_baseline(const CkSides *sides, bool *again, GError **error)
{
    g_autofree char *stale = NULL;
    ck_runtime_deps_find(sides->baseline_deps);
    if (!ck_runtime_deps_build(sides->baseline_deps, &stale, error))
        return false;
    *again = stale != NULL;
    return ck_shared_files_separate(sides->shared, sides->all[CK_BEFORE].command, again, error);
}

/* Runs it under watch, and again until the ref has all its own files. */
static bool run_first_pair(const Session *session, Pair *pair, GError **error)
{
    const CkSides *sides = session->sides;
    g_autoptr(GError) failure = NULL;
    for (bool again = true; again;) {
        again = false;
        clear_pair(pair);
        *pair = (Pair){0};
        g_clear_error(&failure);
        ck_runtime_deps_watch(sides->deps);
        if (sides->baseline) {
            ck_runtime_deps_watch(sides->baseline_deps);
            ck_shared_files_forget(sides->shared);
        }
        run_pair(session, CK_BEFORE, pair, &failure);
        /* The ref may have failed for want of a file that only this side can show. */
        g_auto(Pair) extra = {0};
        if (sides->baseline && !pair->has_ended[CK_AFTER] && !pair->is_stuck)
            run_side(session, CK_AFTER, &extra, NULL);
        if (pair->is_stuck || extra.is_stuck)
            break;
        session->result->found_deps = ck_runtime_deps_find(sides->deps);
        if (session->result->found_deps)
            return true;
        if (sides->baseline && !correct_baseline(sides, &again, error))
            return false;
    }
    const bool ran = !failure;
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return ran;
}

static bool warm_up(const Session *session, GError **error)
{
    CkBenchResult *result = session->result;
    g_auto(Pair) pair = {0};
    const bool ran = run_first_pair(session, &pair, error);
    if (result->found_deps)
        return true;
    result->times_process = ran && printed_no_time(&pair);
    if (result->times_process && session->request->pattern)
        return ck_fail(error, CK_ERROR_FAILED,
                       "--pattern matches no line of the output that has a time\n"
                       "It sees one line at a time. For a name on a line of its own, write "
                       "'(?<name>Kernel .*)|took (\\S+)'.");
    if (result->times_process) {
        result->suggested_pattern = g_steal_pointer(&pair.readings[CK_AFTER]->suggested_pattern);
        take_process_times(session, &pair);
    }
    result->cases = ck_cases_new(session->request->criteria, pair.readings);
    if (session->sides->difference)
        ck_cases_doubt(result->cases, "%s", session->sides->difference);
    return ran;
}

static bool goes_on(const Session *session)
{
    CkBenchResult *result = session->result;
    if (ck_bench_gpus_are_shared(session->gpus))
        ck_cases_doubt(result->cases, "another program used the GPU");
    if (ck_cases_are_settled(result->cases))
        result->end = CK_BENCH_SETTLED;
    else if (result->cases->runs >= session->request->max_runs)
        result->end = CK_BENCH_OUT_OF_RUNS;
    else if (result->cases->runs > 0 && result->seconds >= session->request->max_seconds)
        result->end = CK_BENCH_OUT_OF_TIME;
    else
        return true;
    return false;
}

static bool run_all(const Session *session, GError **error)
{
    CkBenchResult *result = session->result;
    if (!warm_up(session, error))
        return false;
    while (!result->found_deps && goes_on(session)) {
        g_auto(Pair) pair = {0};
        if (!run_pair(session, ck_bench_first_side(result->cases->runs), &pair, error))
            return false;
        if (result->times_process)
            take_process_times(session, &pair);
        ck_cases_add(result->cases, pair.readings);
    }
    return true;
}

static void add_last_doubts(const Session *session, bool ran)
{
    CkBenchResult *result = session->result;
    if (!ran)
        result->end = ck_signals_caught() ? CK_BENCH_INTERRUPTED : CK_BENCH_FAILED;
    result->sharing = ck_bench_gpus_finish(session->gpus);
    if (!result->cases)
        return;
    if (result->end == CK_BENCH_FAILED)
        ck_cases_doubt(result->cases, "a run failed");
    if (result->sharing == CK_GPU_SHARED)
        ck_cases_doubt(result->cases, "another program used the GPU");
    if (!ck_sides_are_unchanged(session->sides))
        ck_cases_doubt(result->cases, "a program was rebuilt while it was measured");
    const char *shared =
        session->sides->shared ? ck_shared_files_first(session->sides->shared) : NULL;
    g_autofree char *shown = shared ? ck_path_display(shared) : NULL;
    if (shared)
        ck_cases_doubt(result->cases,
                       "both sides opened the working tree's %s. Have the program take that path "
                       "from an argument, a variable or CMake",
                       shown);
}

static bool print_commands(const CkSides *sides, const GPtrArray *launcher, GError **error)
{
    g_autoptr(CkProc) runner = ck_runner_command(launcher);
    if (launcher->len > 0 && !ck_proc_run(runner, error))
        return false;
    for (int side = 0; side < 2; side++)
        if (sides->all[side].command && !ck_proc_run(sides->all[side].command, error))
            return false;
    return true;
}

bool ck_bench_measure(const CkSides *sides, const CkBenchRequest *request, CkBenchResult *result,
                      GError **error)
{
    if (ck_dry_run())
        return print_commands(sides, request->launcher, error);
    const bool launched = request->launcher->len > 0;
    g_auto(CkBenchGpus) gpus = {0};
    if (!launched && !ck_bench_gpus_take(sides, request->all_gpus, &request->gpu, &gpus, error))
        return false;
    g_autoptr(CkRunner) runner = ck_runner_start(request->launcher, error);
    if (!runner)
        return false;
    result->place = launched ? g_strdup(ck_runner_host(runner)) : ck_bench_gpus_describe(&gpus);
    const Session session = {sides, request, result, &gpus, runner, g_get_monotonic_time()};
    const bool ran = run_all(&session, error);
    g_clear_pointer(&runner, ck_runner_free);
    add_last_doubts(&session, ran);
    return ran;
}
