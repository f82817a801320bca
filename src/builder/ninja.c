#include "builder/ninja.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/output_channel.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "builder/device_headers.h"
#include "builder/forecast.h"
#include "builder/ninja_log.h"
#include "builder/ninja_output.h"
#include "builder/ninja_plan.h"
#include "sched/build_log.h"
#include "sched/ccache.h"
#include "sched/link.h"
#include "sched/scheduler.h"
#include "tree/launcher.h"
#include "tree/tools.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* In seconds. A build with nothing to do ends before anything is drawn. */
#define DRAW_INTERVAL 0.1
/* After so long, ninja has written all that a job printed. */
#define SILENCE 1.0

typedef struct {
    const CkTree *tree;
    const CkNinjaRequest *request;
    CkNinjaPlan *plan;
    CkProc *ninja;
    CkNinjaOutput *output;
    CkSched *sched;
    CkForecast *forecast; /* for a live display */
    CkFd pipe;
    CkFd listener;
    char *mark;
    double started;
    double next_draw;
    double last_output;
} Build;

static volatile sig_atomic_t suspend_asked;

void ck_ninja_result_clear(CkNinjaResult *result)
{
    ck_sched_report_clear(&result->costs);
    g_clear_pointer(&result->unknown_target, g_free);
    g_clear_pointer(&result->failures, g_ptr_array_unref);
}

GPtrArray *ck_ninja_targets_among(const GPtrArray *arguments)
{
    GPtrArray *targets = g_ptr_array_new();
    for (guint i = 0; arguments && i < arguments->len; i++) {
        char *argument = arguments->pdata[i];
        if (*argument == '-')
            i += strlen(argument) == 2 && strchr("dfjklwtC", argument[1]);
        else
            g_ptr_array_add(targets, argument);
    }
    return targets;
}

static void on_suspend(int number G_GNUC_UNUSED)
{
    suspend_asked = true;
}

static void sleep_until_continued(void)
{
    signal(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    signal(SIGTSTP, on_suspend);
}

static void suspend(const Build *build)
{
    suspend_asked = false;
    const CkBuildView *view = build->request->view;
    if (view && view->suspend)
        view->suspend();
    ck_sched_suspend(build->sched, sleep_until_continued);
}

static void draw(Build *build)
{
    const CkBuildView *view = build->request->view;
    const double now = ck_sched_clock();
    if (!view || !view->progress || now < build->next_draw)
        return;
    build->next_draw = now + DRAW_INTERVAL;
    g_autoptr(GArray) running = g_array_new(FALSE, FALSE, sizeof(CkJobCost));
    CkSchedProgress progress;
    ck_sched_progress(build->sched, &progress, running);
    progress.seconds = now - build->started;
    progress.seconds_left = ck_forecast_seconds_left(build->forecast, &progress);
    view->progress(&progress);
}

static bool read_output(Build *build)
{
    char bytes[65536];
    const ssize_t length = read(build->pipe, bytes, sizeof bytes);
    if (length > 0)
        ck_ninja_output_feed(build->output, bytes, (size_t)length);
    if (length == 0 || (length < 0 && errno == EIO))
        ck_fd_close(&build->pipe);
    return length > 0;
}

static CkJobCounts count_jobs(const Build *build)
{
    const CkNinjaOutput *output = build->output;
    return (CkJobCounts){output->done, output->total, output->surely_failed};
}

static void step(Build *build, GArray *fds)
{
    const struct pollfd own[] = {{.fd = build->pipe, .events = POLLIN},
                                 {.fd = ck_signals_fd(), .events = POLLIN}};
    g_array_append_vals(g_array_set_size(fds, 0), own, G_N_ELEMENTS(own));
    const int timeout = ck_sched_prepare(build->sched, fds);
    poll(&g_array_index(fds, struct pollfd, 0), fds->len, timeout);
    ck_proc_signal(build->ninja, ck_signals_drain());
    if (g_array_index(fds, struct pollfd, 0).revents && read_output(build))
        build->last_output = ck_sched_clock();
    else if (ck_sched_clock() > build->last_output + SILENCE)
        ck_ninja_output_rest(build->output);
    ck_sched_step(build->sched, count_jobs(build), fds, G_N_ELEMENTS(own));
    build->output->expects_cancelled |= ck_sched_is_stopping(build->sched);
    if (build->plan->remark && (build->output->finished || ck_sched_has_jobs(build->sched))) {
        ck_build_log_say(build->output->log, ck_note, "%s", build->plan->remark);
        g_clear_pointer(&build->plan->remark, g_free);
    }
    if (suspend_asked)
        suspend(build);
    draw(build);
}

/* Until ninja has ended, not until the end of its output, which a daemon may hold open. */
static void supervise(Build *build)
{
    const sighandler_t before = signal(SIGTSTP, on_suspend);
    if (before == SIG_IGN)
        signal(SIGTSTP, SIG_IGN);
    g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    while (!ck_proc_reap(build->ninja))
        step(build, fds);
    signal(SIGTSTP, before);
    while (read_output(build))
        ;
    ck_ninja_output_finish(build->output);
}

/* A new file rather than the old one emptied, so that a reader can tell one build from the next. */
static CkFd open_log(const CkTree *tree, const CkNinjaRequest *request)
{
    g_autofree char *path = g_build_filename(tree->dir, CK_TREE_BUILD_LOG, NULL);
    if (!request->continues_log)
        unlink(path);
    const int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0)
        ck_warn("cannot write %s: %s", path, g_strerror(errno));
    return log;
}

/* The link in /proc leads to this very program even after its file was moved or replaced. */
static bool offer_scheduler(Build *build, bool colour, GError **error)
{
    g_autofree char *name = NULL;
    build->listener = ck_link_listen(&name, error);
    if (build->listener < 0)
        return false;
    build->mark = g_strconcat(CK_LAUNCH_SOCKET_VARIABLE "=", name, NULL);
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", getpid());
    ck_proc_setenv(build->ninja, CK_LAUNCH_PROGRAM_VARIABLE, program);
    ck_proc_setenv(build->ninja, CK_LAUNCH_SOCKET_VARIABLE, name);
    ck_proc_setenv(build->ninja, CK_LAUNCH_COLOUR_VARIABLE, colour ? "1" : NULL);
    return true;
}

/* Ninja's -j does not reach a build within a job, such as an ExternalProject. */
static void limit_inner_builds(const Build *build)
{
    static const char variable[] = "CMAKE_BUILD_PARALLEL_LEVEL";
    const unsigned fitting = ck_sched_inner_jobs(build->plan->budget.bytes, build->plan->jobs);
    g_autofree char *jobs = g_strdup_printf("%u", fitting);
    if (!ck_getenv(variable))
        ck_proc_setenv(build->ninja, variable, jobs);
}

static bool start_ninja(Build *build, GError **error)
{
    const CkNinjaRequest *request = build->request;
    const bool colour = ck_use_colour(request->to_stderr ? STDERR_FILENO : STDOUT_FILENO);
    ck_proc_setenv(build->ninja, "NINJA_STATUS", CK_NINJA_STATUS_FORMAT);
    ck_ninja_output_start(build->output);
    limit_inner_builds(build);
    if (!offer_scheduler(build, colour, error))
        return false;
    /* Only on a terminal does ninja keep colours, and tell the total before a job has ended. */
    const bool live = request->view && request->view->progress;
    g_autoptr(GPtrArray) targets = ck_ninja_targets_among(request->arguments);
    if (live)
        build->forecast =
            ck_forecast_new(build->tree, targets, build->plan->history, build->plan->jobs);
    build->output->strips_colour = live && !colour;
    g_auto(CkFd) writing = -1;
    if (!ck_output_channel_open(live || colour, &build->pipe, &writing, error))
        return false;
    fcntl(build->pipe, F_SETFL, O_NONBLOCK);
    build->ninja->fds[STDOUT_FILENO] = build->ninja->fds[STDERR_FILENO] = writing;
    return ck_proc_start(build->ninja, error);
}

static CkSched *new_scheduler(const Build *build, CkNinjaResult *result)
{
    const CkNinjaPlan *plan = build->plan;
    return ck_sched_new(&(CkSchedSetup){
        .build_dir = build->tree->dir,
        .source_dir = ck_tree_value(build->tree, "CMAKE_HOME_DIRECTORY"),
        .ninja = build->ninja->pid,
        .listener = build->listener,
        .mark = build->mark,
        .tree_lock = build->tree->lock,
        .watches_only = !plan->scheduled,
        .lends_cores = !build->request->passes_in_turn,
        .jobs = plan->jobs,
        .slots = plan->slots,
        .failures_allowed = plan->failures_allowed,
        .budget = plan->budget,
        .history = plan->history,
        .log = &build->output->log,
        .report = &result->costs,
    });
}

static bool run_ninja(Build *build, CkNinjaResult *result, GError **error)
{
    const bool started = ck_ninja_log_begin(build->tree, error) && start_ninja(build, error);
    if (started) {
        build->sched = new_scheduler(build, result);
        supervise(build);
        result->status = build->ninja->status;
        ck_sched_finish(build->sched, result->status);
    }
    ck_fd_close(&build->pipe);
    ck_fd_close(&build->listener);
    g_clear_pointer(&build->mark, g_free);
    g_clear_pointer(&build->forecast, ck_forecast_free);
    return started && ck_ninja_log_end(build->tree, result->status == 0, error);
}

static bool check_device_headers(const Build *build, bool *is_due, GError **error)
{
    const GPtrArray *arguments = build->request->arguments;
    g_autoptr(GPtrArray) targets = ck_ninja_targets_among(arguments);
    const bool regenerates = targets->len == 1 && g_str_equal(targets->pdata[0], "build.ninja");
    if (regenerates || (arguments && ck_strings_contain(arguments, "-t")))
        return true;
    if (!ck_device_headers_check(build->tree, targets, !build->plan->is_dry, is_due, error))
        return false;
    /* A compiler cache may not know those files either, and would answer with the old object. */
    if (*is_due)
        ck_ccache_avoid_direct_mode(build->ninja);
    return true;
}

/* Ninja's -n can list those objects only while they are marked. What a killed ck left is marked
 * first, since that must last. */
static bool list_jobs(Build *build, CkNinjaResult *result, GError **error)
{
    if (!ck_ninja_log_end(build->tree, false, error))
        return false;
    const struct stat before = ck_ninja_log_stat(build->tree);
    bool is_due = false;
    const bool ran = check_device_headers(build, &is_due, error) && run_ninja(build, result, error);
    ck_ninja_log_take_back(build->tree, &before);
    return ran;
}

/* The build itself may write such a header. The second look also spares the next build a search. */
static bool make_targets(Build *build, CkNinjaResult *result, GError **error)
{
    bool is_due = false;
    if (!check_device_headers(build, &is_due, error) || !run_ninja(build, result, error))
        return false;
    if (result->status != 0 || ck_signals_caught())
        return true;
    if (!check_device_headers(build, &is_due, error))
        return false;
    return !is_due || run_ninja(build, result, error);
}

static void explain_kills(const CkNinjaResult *result, GError **error)
{
    g_autofree char *budget = ck_format_bytes(result->memory_budget);
    for (guint i = 0; i < result->costs.too_large->len; i++) {
        const CkJobCost *cost = &g_array_index(result->costs.too_large, CkJobCost, i);
        g_autofree char *size = ck_format_bytes(cost->bytes);
        ck_error_hint(error,
                      "%s does not fit in memory even alone: its compiler was killed at %s, "
                      "with a budget of %s.",
                      cost->name, size, budget);
    }
    if (result->costs.too_large->len)
        ck_error_hint(error, "Give the build more memory, or split the file.");
    g_autofree char *others = ck_format_bytes(result->costs.others);
    for (guint i = 0; i < result->costs.crowded_out->len; i++) {
        const CkJobCost *cost = &g_array_index(result->costs.crowded_out, CkJobCost, i);
        g_autofree char *size = ck_format_bytes(cost->bytes);
        ck_error_hint(error, "The compiler of %s was killed at %s, while other programs held %s.",
                      cost->name, size, others);
    }
    if (result->costs.crowded_out->len)
        ck_error_hint(error, "Build again when they have freed it, or give the build more memory.");
}

static bool check_outcome(const CkNinjaResult *result, GError **error)
{
    const int status = result->status;
    if (!ck_signals_check(error))
        return false;
    if (status == 0)
        return true;
    if (result->unknown_target)
        return ck_fail_status(error, status, "unknown target '%s'", result->unknown_target);
    if (status == CK_STATUS_SIGNAL_BASE + SIGKILL && result->jobs_failed == 0)
        return ck_fail_status(error, status, "ninja was killed, perhaps for want of memory");
    if (result->jobs_failed == 0)
        return ck_fail_status(error, status, "ninja failed with status %d", status);
    ck_error_set_status(error, status, "the build failed in %u job%s", result->jobs_failed,
                        ck_plural(result->jobs_failed));
    if (result->repeats)
        ck_error_hint(error, "%u of them began with an error that is shown above.",
                      result->repeats);
    explain_kills(result, error);
    return false;
}

static void point_to_log(const CkTree *tree, GError **error)
{
    g_autofree char *path = g_build_filename(tree->dir, CK_TREE_BUILD_LOG, NULL);
    g_autofree char *shown = ck_path_display(path);
    ck_error_hint(error, "All of the output is in %s", shown);
}

static bool run_and_report(Build *build, CkNinjaResult *result, GError **error)
{
    ck_ninja_hint_on_manifest(build->tree);
    g_autoptr(CkNinjaOutput) output =
        ck_ninja_output_new(build->tree, build->request, open_log(build->tree, build->request));
    build->output = output;
    build->started = ck_sched_clock();
    build->next_draw = build->started + DRAW_INTERVAL;
    ck_signals_hold();
    const bool ran = (build->plan->is_dry ? list_jobs : make_targets)(build, result, error);
    ck_signals_release();
    result->seconds = ck_sched_clock() - build->started;
    result->jobs_failed = result->status ? output->failed : 0;
    const unsigned succeeded = output->finished - MIN(output->finished, result->jobs_failed);
    result->jobs_done = build->plan->is_dry ? 0 : succeeded;
    result->jobs_due = build->plan->is_dry ? succeeded : 0;
    result->unknown_target = g_steal_pointer(&output->unknown_target);
    ck_failure_reports_hand_over(output->reports, result);
    /* Any that were read are those of a ninja within a job. */
    if (result->status == 0)
        g_ptr_array_set_size(result->failures, 0);
    if (ran && check_outcome(result, error))
        return true;
    result->status = result->status ? result->status : CK_STATUS_FAILED;
    if (error)
        ck_build_log_add(output->log, (*error)->message);
    if (result->shortened && output->log >= 0)
        point_to_log(build->tree, error);
    return false;
}

bool ck_ninja_build(CkTree *tree, const CkNinjaRequest *request, CkNinjaResult *result,
                    GError **error)
{
    g_auto(CkNinjaPlan) plan = {0};
    const bool planned = ck_ninja_plan(tree, request, &plan, error);
    *result = (CkNinjaResult){
        .status = planned ? 0 : CK_STATUS_FAILED,
        .scheduled = plan.scheduled,
        .jobs = plan.jobs,
        .memory_budget = plan.budget.bytes,
        .costs = ck_sched_report_new(),
    };
    if (!planned)
        return false;
    /* Without the scheduler, a printed command would run a job in each of the spare slots. */
    g_autoptr(CkProc) ninja = ck_tree_ninja(tree);
    ck_proc_addf(ninja, "-j%u", ck_dry_run() ? plan.jobs : plan.slots);
    if (request->verbose)
        ck_proc_add(ninja, "-v", NULL);
    ck_proc_add_all(ninja, request->arguments);
    if (ck_dry_run())
        return ck_proc_run(ninja, error);
    Build build = {
        .tree = tree,
        .request = request,
        .plan = &plan,
        .ninja = ninja,
        .pipe = -1,
        .listener = -1,
    };
    const bool built = run_and_report(&build, result, error);
    /* ninja may have run CMake. */
    ck_tree_reload(tree);
    if (request->view && request->view->finish)
        request->view->finish(built ? result : NULL);
    return built;
}

bool ck_ninja_regenerate(CkTree *tree, const CkNinjaRequest *request, GError **error)
{
    if (ck_dry_run() || !ck_dir_has(tree->dir, "CMakeCache.txt"))
        return true;
    g_autoptr(GPtrArray) arguments = ck_strings_new();
    g_ptr_array_add(arguments, g_strdup("build.ninja"));
    CkNinjaRequest regeneration = *request;
    regeneration.arguments = arguments;
    regeneration.quiet_when_idle = true;
    g_auto(CkNinjaResult) result = {0};
    return ck_ninja_build(tree, &regeneration, &result, error);
}
