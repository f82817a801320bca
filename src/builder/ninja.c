#include "builder/ninja.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/output_channel.h"
#include "base/signals.h"
#include "base/text.h"
#include "builder/ninja_output.h"
#include "builder/ninja_plan.h"
#include "sched/build_log.h"
#include "sched/link.h"
#include "sched/scheduler.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* In seconds. A build with nothing to do ends before anything is drawn. */
#define DRAW_INTERVAL 0.1

typedef struct {
    const CkNinjaRequest *request;
    CkNinjaPlan *plan;
    CkProc *ninja;
    CkNinjaOutput *output;
    CkSched *sched;
    CkFd pipe;
    double started;
    double next_draw;
} Run;

static volatile sig_atomic_t suspend_asked;

void ck_ninja_result_clear(CkNinjaResult *result)
{
    ck_sched_report_clear(&result->costs);
    g_clear_pointer(&result->unknown_target, g_free);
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

static void suspend(const Run *run)
{
    suspend_asked = false;
    const CkBuildView *view = run->request->view;
    if (view && view->suspend)
        view->suspend();
    ck_sched_suspend(run->sched, sleep_until_continued);
}

static void draw(Run *run)
{
    const CkBuildView *view = run->request->view;
    const double now = ck_sched_clock();
    if (!view || !view->progress || now < run->next_draw)
        return;
    run->next_draw = now + DRAW_INTERVAL;
    g_autoptr(GArray) running = g_array_new(FALSE, FALSE, sizeof(CkJobCost));
    CkSchedProgress progress;
    ck_sched_progress(run->sched, &progress, running);
    progress.seconds = now - run->started;
    view->progress(&progress);
}

static bool read_output(Run *run)
{
    char bytes[65536];
    const ssize_t length = read(run->pipe, bytes, sizeof bytes);
    if (length > 0)
        ck_ninja_output_feed(run->output, bytes, (size_t)length);
    if (length == 0 || (length < 0 && errno == EIO))
        ck_fd_close(&run->pipe);
    return length > 0;
}

static CkJobCounts count_jobs(const Run *run)
{
    return (CkJobCounts){run->output->done, run->output->total, run->output->failed};
}

static void step(Run *run, GArray *fds)
{
    const struct pollfd own[] = {{.fd = run->pipe, .events = POLLIN},
                                 {.fd = ck_signals_fd(), .events = POLLIN}};
    g_array_append_vals(g_array_set_size(fds, 0), own, G_N_ELEMENTS(own));
    const int timeout = ck_sched_prepare(run->sched, fds);
    poll(&g_array_index(fds, struct pollfd, 0), fds->len, timeout);
    ck_proc_signal(run->ninja, ck_signals_drain());
    if (g_array_index(fds, struct pollfd, 0).revents)
        read_output(run);
    ck_sched_step(run->sched, count_jobs(run), fds, G_N_ELEMENTS(own));
    run->output->expects_cancelled |= ck_sched_is_stopping(run->sched);
    if (run->plan->remark && (run->output->finished || ck_sched_has_jobs(run->sched))) {
        ck_build_log_say(run->output->log, ck_note, "%s", run->plan->remark);
        g_clear_pointer(&run->plan->remark, g_free);
    }
    if (suspend_asked)
        suspend(run);
    draw(run);
}

/* Until ninja has ended, not until the end of its output, which a daemon may hold open. */
static void supervise(Run *run)
{
    const sighandler_t before = signal(SIGTSTP, on_suspend);
    if (before == SIG_IGN)
        signal(SIGTSTP, SIG_IGN);
    g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    while (!ck_proc_reap(run->ninja))
        step(run, fds);
    signal(SIGTSTP, before);
    while (read_output(run))
        ;
    ck_ninja_output_finish(run->output);
}

/* A new file rather than the old one emptied, so that a reader can tell one build from the next. */
static CkFd open_log(const CkNinjaRequest *request)
{
    g_autofree char *path = g_build_filename(request->build_dir, CK_TREE_BUILD_LOG, NULL);
    if (!request->continues_log)
        unlink(path);
    const int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0)
        ck_warn("cannot write %s: %s", path, g_strerror(errno));
    return log;
}

/* The link in /proc leads to this very program even after its file was moved or replaced. */
static CkFd offer_scheduler(CkProc *ninja, bool colour, GError **error)
{
    g_autofree char *name = NULL;
    const int listener = ck_link_listen(&name, error);
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", getpid());
    ck_proc_setenv(ninja, CK_LAUNCH_PROGRAM_VARIABLE, program);
    ck_proc_setenv(ninja, CK_LAUNCH_SOCKET_VARIABLE, name);
    ck_proc_setenv(ninja, CK_LAUNCH_COLOUR_VARIABLE, colour ? "1" : NULL);
    return listener;
}

/* Ninja's -j does not reach a build within a job, such as an ExternalProject. */
static void limit_inner_builds(const Run *run)
{
    static const char variable[] = "CMAKE_BUILD_PARALLEL_LEVEL";
    const uint64_t fitting = run->plan->budget.bytes / CK_USUAL_JOB;
    g_autofree char *jobs = g_strdup_printf("%u", (unsigned)CLAMP(fitting, 1, run->plan->jobs));
    if (!ck_getenv(variable))
        ck_proc_setenv(run->ninja, variable, jobs);
}

static bool start_ninja(Run *run, CkFd *listener, GError **error)
{
    const CkNinjaRequest *request = run->request;
    const bool colour = ck_use_colour(request->to_stderr ? STDERR_FILENO : STDOUT_FILENO);
    ck_proc_setenv(run->ninja, "NINJA_STATUS", CK_NINJA_STATUS_FORMAT);
    limit_inner_builds(run);
    if (run->plan->launcher.installed &&
        (*listener = offer_scheduler(run->ninja, colour, error)) < 0)
        return false;
    /* Only on a terminal does ninja keep colours, and tell the total before a job has ended. */
    const bool live = request->view && request->view->progress;
    run->output->strips_colour = live && !colour;
    g_auto(CkFd) writing = -1;
    if (!ck_output_channel_open(live || colour, &run->pipe, &writing, error))
        return false;
    fcntl(run->pipe, F_SETFL, O_NONBLOCK);
    run->ninja->fds[STDOUT_FILENO] = run->ninja->fds[STDERR_FILENO] = writing;
    return ck_proc_start(run->ninja, error);
}

static CkSched *new_scheduler(const Run *run, int listener, CkNinjaResult *result)
{
    const CkNinjaPlan *plan = run->plan;
    return ck_sched_new(&(CkSchedSetup){
        .build_dir = run->request->build_dir,
        .source_dir = plan->launcher.source_dir,
        .ninja = run->ninja->pid,
        .listener = listener,
        .jobs = plan->jobs,
        .slots = plan->slots,
        .failures_allowed = plan->failures_allowed,
        .has_sccache = plan->launcher.has_sccache,
        .budget = plan->budget,
        .history = plan->history,
        .log = &run->output->log,
        .report = &result->costs,
    });
}

static bool run_ninja(Run *run, CkNinjaResult *result, GError **error)
{
    g_auto(CkFd) listener = -1;
    const bool started = start_ninja(run, &listener, error);
    if (started) {
        CkSched *sched = run->sched = new_scheduler(run, listener, result);
        supervise(run);
        result->status = run->ninja->status;
        const bool launched = ck_sched_was_called(sched);
        /* Status lines alone prove nothing: they may be those of a build within a job. */
        if (launched || (run->output->objects && ck_sched_saw_bare_compiler(sched)))
            ck_ninja_plan_learn(run->plan, run->request->build_dir, launched);
        ck_sched_finish(sched, result->status);
    }
    ck_fd_close(&run->pipe);
    return started;
}

static void explain_too_large(const CkNinjaResult *result, GError **error)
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
}

static bool report_failure(const CkNinjaResult *result, GError **error)
{
    const int status = result->status;
    if (result->unknown_target)
        return ck_fail_status(error, status, "unknown target '%s'", result->unknown_target);
    if (status == CK_STATUS_SIGNAL_BASE + SIGKILL)
        return ck_fail_status(error, status, "ninja was killed, perhaps for want of memory");
    if (result->jobs_failed == 0)
        return ck_fail_status(error, status, "ninja failed with status %d", status);
    ck_error_set_status(error, status, "the build failed in %u job%s", result->jobs_failed,
                        ck_plural(result->jobs_failed));
    explain_too_large(result, error);
    return false;
}

static bool build(Run *run, CkNinjaResult *result, GError **error)
{
    ck_ninja_hint_on_manifest(run->request->build_dir);
    g_autoptr(CkNinjaOutput) output = ck_ninja_output_new(run->request, open_log(run->request));
    run->output = output;
    run->started = ck_sched_clock();
    run->next_draw = run->started + DRAW_INTERVAL;
    ck_signals_hold();
    const bool ran = run_ninja(run, result, error);
    ck_signals_release();
    result->seconds = ck_sched_clock() - run->started;
    result->jobs_done = output->finished - MIN(output->finished, output->failed);
    result->jobs_failed = output->failed;
    result->unknown_target = g_steal_pointer(&output->unknown_target);
    if (ran && ck_signals_check(error) && (result->status == 0 || report_failure(result, error)))
        return true;
    result->status = result->status ? result->status : CK_STATUS_FAILED;
    if (error)
        ck_build_log_add(output->log, (*error)->message);
    return false;
}

bool ck_ninja_build(const CkNinjaRequest *request, CkNinjaResult *result, GError **error)
{
    g_auto(CkNinjaPlan) plan = {0};
    const bool planned = ck_ninja_plan(request, &plan, error);
    *result = (CkNinjaResult){
        .status = planned ? 0 : CK_STATUS_FAILED,
        .scheduled = plan.launcher.installed && !plan.overridden,
        .jobs = plan.jobs,
        .memory_budget = plan.budget.bytes,
        .costs = ck_sched_report_new(),
    };
    if (!planned)
        return false;
    /* Without the scheduler, a printed command would run a job in each of the spare slots. */
    g_autoptr(CkProc) ninja = ck_proc_new("ninja", "-C", request->build_dir, NULL);
    ck_proc_addf(ninja, "-j%u", ck_dry_run() ? plan.jobs : plan.slots);
    if (request->verbose)
        ck_proc_add(ninja, "-v", NULL);
    ck_proc_add_all(ninja, request->words);
    if (ck_dry_run())
        return ck_proc_run(ninja, error);
    return build(&(Run){.request = request, .plan = &plan, .ninja = ninja, .pipe = -1}, result,
                 error);
}
