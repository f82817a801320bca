/* Drives Nsight Compute. It replays each launch to collect counters, which empties or disturbs the
 * caches. So the program runs a second time, for times alone: they need no replay. */
#include "profile/collect/session.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/signals.h"
#include "base/text.h"
#include "profile/collect/ncu_arguments.h"
#include "profile/metrics/builtin.h"
#include "profile/read/ncu_csv.h"
#include "profile/read/workload.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#define PROFILED_LAUNCH "==PROF== Profiling"

/* ncu's own default, as a pattern because older versions lack the last. Each further section would
 * cost several replays, so single metrics are named instead. */
#define USUAL_SECTIONS "regex:^(SpeedOfLight|LaunchStats|Occupancy|WorkloadDistribution)$"

/* ncu takes most options only once. */
static void add_unless_given(CkProc *proc, const CkCollection *collection, const char *option,
                             const char *value)
{
    for (guint i = 0; i < collection->extra->len; i++)
        if (ck_ncu_is_option(collection->extra->pdata[i], option))
            return;
    ck_proc_add(proc, option, value, NULL);
}

static void add_path(CkProc *proc, const char *option, const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autoptr(GString) escaped = g_string_new(path);
    g_string_replace(escaped, "%", "%%", 0); /* ncu expands macros such as %p */
    ck_proc_add(proc, option, escaped->str, NULL);
}

static CkProc *start_command(const CkProfileSession *session, const char *report)
{
    const CkCollection *collection = session->collection;
    CkProc *proc = ck_profiler_command(session->profiler);
    add_unless_given(proc, collection, "--clock-control", "none");
    add_unless_given(proc, collection, "--target-processes", "all");
    add_path(proc, "--export", session->dir, report);
    if (collection->kernels->len > 0) {
        g_autofree char *regex = ck_collection_kernel_regex(collection);
        ck_proc_add(proc, "--kernel-name-base", "demangled", "--kernel-name", NULL);
        ck_proc_addf(proc, "regex:%s", regex);
    }
    if (collection->launches > 0) {
        ck_proc_add(proc, "--filter-mode", "per-launch-config", "--launch-count", NULL);
        ck_proc_addf(proc, "%u", collection->launches);
    }
    return proc;
}

/* What ck's own formulas for the blocks read, and what the user asks for, with commas between. */
static char *list_metrics(const CkCollection *collection, const GPtrArray *users, GError **error)
{
    const CkMetricId all = {CK_BLOCK_ANY, CK_BLOCK_ANY, CK_BLOCK_ANY};
    g_autoptr(GArray) blocks = g_array_copy(collection->blocks);
    if (blocks->len == 0)
        g_array_append_val(blocks, all);
    g_autoptr(GHashTable) system = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) warnings = ck_strings_new();
    g_autoptr(CkMetrics) metrics = ck_metrics_new(blocks, system, CK_PER_KERNEL, warnings);
    ck_builtin_load(CK_VENDOR_NVIDIA, NULL, metrics);
    if (!ck_builtin_check_nvidia(metrics, error))
        return NULL;
    g_autoptr(GHashTable) wanted = ck_counter_names_new();
    g_hash_table_add(wanted, g_strdup(CK_NCU_DURATION));
    ck_metrics_list_counters(metrics, wanted);
    g_autoptr(GPtrArray) names = ck_strings_of_keys(wanted);
    for (guint i = 0; i < users->len; i++)
        ck_strings_add_once(names, users->pdata[i]);
    return ck_strings_join(names, ",");
}

/* The ending differs between versions. NULL when ncu wrote none. */
static char *find_report(const char *dir, const char *stem)
{
    g_autofree char *start = g_strconcat(stem, ".ncu-rep", NULL);
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++)
        if (g_str_has_prefix(names->pdata[i], start))
            return g_build_filename(dir, names->pdata[i], NULL);
    return ck_dry_run() ? g_build_filename(dir, start, NULL) : NULL;
}

/* One page of a report, on its way into a CSV file. */
typedef struct {
    const char *report, *page, *name;
    CkProc *proc;
    CkAtomicFile *csv;
} Export;

static bool start_export(const CkProfileSession *session, Export *export, GError **error)
{
    export->proc = ck_profiler_command(session->profiler);
    ck_proc_add(export->proc, "--import", export->report, "--csv", "--page", export->page,
                "--print-units", "base", NULL);
    /* ncu spells numbers as the locale does. */
    ck_proc_setenv(export->proc, "LC_ALL", "C");
    if (ck_dry_run())
        return ck_proc_run(export->proc, error);
    g_autofree char *path = g_build_filename(session->dir, export->name, NULL);
    if (!(export->csv = ck_atomic_file_open(path, error)))
        return false;
    export->proc->fds[STDOUT_FILENO] = fileno(export->csv->stream);
    return ck_proc_start(export->proc, error);
}

/* All at once, as ncu takes a second to start. `times` may be NULL. */
static bool export_pages(const CkProfileSession *session, const char *counters, const char *times,
                         GError **error)
{
    Export exports[] = {
        {counters, "raw", .name = CK_PROFILE_NCU_CSV},
        {counters, "details", .name = CK_PROFILE_NCU_DETAILS},
        {times, "raw", .name = CK_PROFILE_NCU_TIMES},
    };
    const size_t count = G_N_ELEMENTS(exports) - !times;
    bool done = true;
    for (size_t i = 0; done && i < count; i++)
        done = start_export(session, &exports[i], error);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(CkAtomicFile) csv = exports[i].csv;
        g_autoptr(CkProc) proc = exports[i].proc;
        if (done && csv)
            done = ck_proc_wait(proc, error) && ck_atomic_file_commit(csv, error);
    }
    return done;
}

/* Returns the report's path. */
static char *run_for_report(CkProfileSession *session, const CkProfileStep *step, CkProc *proc,
                            const char *stem, GError **error)
{
    const CkCollection *collection = session->collection;
    ck_proc_add_all(proc, collection->command);
    if (!ck_profile_session_run(session, step, proc, error))
        return NULL;
    char *report = find_report(session->dir, stem);
    g_autofree char *kernels = ck_strings_join(collection->kernels, "' or '");
    if (!report)
        ck_error_set(error, CK_ERROR_FAILED, "ncu profiled no kernel of %s",
                     (const char *)collection->command->pdata[0]);
    if (!report && *kernels)
        ck_error_hint(error, "It looked for names that hold '%s'.", kernels);
    return report;
}

static char *collect_counters(CkProfileSession *session, const CkNcuArguments *users,
                              GError **error)
{
    static const CkProfileStep step = {"Collecting counters", CK_PROFILER_LOG, PROFILED_LAUNCH,
                                       "launch", .logs_itself = true};
    const CkCollection *collection = session->collection;
    g_autofree char *metrics = list_metrics(collection, users->metrics, error);
    if (!metrics)
        return NULL;
    g_autoptr(CkProc) proc = start_command(session, "report.ncu-rep");
    add_path(proc, "--log-file", session->dir, step.log);
    ck_proc_add(proc, "--metrics", metrics, NULL);
    if (!ck_collection_limits_blocks(collection))
        ck_proc_add(proc, "--section", USUAL_SECTIONS, NULL);
    if (collection->roofline)
        ck_proc_add(proc, "--section", "SpeedOfLight_RooflineChart", NULL);
    ck_proc_add_all(proc, users->for_counters);
    ck_proc_add_all(proc, users->for_both);
    return run_for_report(session, &step, proc, "report", error);
}

/* A copy of what waits in a pipe on stdin, if its writer has finished; else -1. Nothing is taken
 * out, as the input may be meant for a later command. */
static CkFd copy_piped_input(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    const int capacity = fcntl(STDIN_FILENO, F_GETPIPE_SZ);
    int ends[2];
    if (capacity < 0 || poll(&input, 1, 0) != 1 || !(input.revents & POLLHUP) ||
        pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    fcntl(ends[1], F_SETPIPE_SZ, capacity);
    tee(STDIN_FILENO, ends[1], INT_MAX, SPLICE_F_NONBLOCK);
    close(ends[1]);
    return ends[0];
}

static char *collect_times(CkProfileSession *session, const CkNcuArguments *users, CkFd input,
                           GError **error)
{
    static const CkProfileStep step = {"Timing", CK_PROFILE_NCU_TIMING_LOG, PROFILED_LAUNCH,
                                       .unit = "launch"};
    const CkCollection *collection = session->collection;
    g_autoptr(CkProc) proc = start_command(session, "times.ncu-rep");
    add_unless_given(proc, collection, "--cache-control", "none");
    ck_proc_add(proc, "--metrics", CK_NCU_DURATION, NULL);
    ck_proc_add_all(proc, users->for_both);
    /* Its prompts would go to the log. */
    if (isatty(STDIN_FILENO))
        proc->fds[STDIN_FILENO] = CK_PROC_DEV_NULL;
    if (input >= 0)
        proc->fds[STDIN_FILENO] = input;
    return run_for_report(session, &step, proc, "times", error);
}

bool ck_collect_nvidia(CkProfileSession *session, GError **error)
{
    g_auto(CkNcuArguments) users = ck_ncu_arguments_sort(session->collection->extra);
    const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    g_auto(CkFd) input = copy_piped_input();
    g_autofree char *counters = collect_counters(session, &users, error);
    if (!counters)
        return false;
    if (input_start >= 0)
        lseek(STDIN_FILENO, input_start, SEEK_SET);
    g_autoptr(GError) cause = NULL;
    g_autofree char *times = collect_times(session, &users, input, &cause);
    if (!ck_signals_check(error))
        return false;
    if (!times)
        ck_warn("the program's second run failed, so the times are those of the replays, with "
                "empty caches, and get no verdict: %s",
                cause->message);
    return export_pages(session, counters, times, error) &&
           (!times || ck_dry_run() || ck_remove_tree(times, error));
}
