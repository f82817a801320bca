#include "sched/state.h"

#include "base/process.h"
#include "base/signals.h"
#include "host/resources.h"
#include "sched/neighbours.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LAUNCHER_EXIT_MS = 5000
};

CkSched *ck_sched_new(const CkSchedSetup *setup)
{
    CkSched *sched = g_new(CkSched, 1);
    const double now = ck_sched_clock();
    *sched = (CkSched){
        .setup = *setup,
        .jobs = g_ptr_array_new_with_free_func((GDestroyNotify)ck_job_free),
        .new_links = g_array_new(FALSE, FALSE, sizeof(int)),
        .now = now,
        .ceiling = CK_NEED_ALL,
        .failed_status = CK_STATUS_FAILED,
        .last_look = now,
        .last_change = now,
        .neighbours = -1,
    };
    return sched;
}

bool ck_sched_has_jobs(const CkSched *sched)
{
    return sched->jobs->len > 0;
}

static void tell(int link, CkLinkKind kind, int status)
{
    ck_link_send(link, &(CkLinkMessage){.kind = kind, .status = status});
}

/* Its launcher exited without reporting a result, so nobody else will clean up. */
static void kill_orphaned_job(CkSched *sched, const CkJob *job)
{
    if (!job->group || !job->demand.restartable)
        return;
    ck_job_signal(job, SIGKILL);
    g_autofree char *output = g_canonicalize_filename(job->output, sched->setup.build_dir);
    ck_sched_remove_output(output);
    ck_sched_remember(sched, job, false);
}

/* False when the job is over. */
static bool serve(CkSched *sched, CkJob *job)
{
    CkLinkMessage message;
    if (!ck_link_receive(job->link, &message)) {
        kill_orphaned_job(sched, job);
        return false;
    }
    if (message.kind == CK_LINK_STARTED) {
        job->group = message.pid;
        return true;
    }
    if (ck_sched_judge(sched, job, &message))
        return true;
    tell(job->link, CK_LINK_FINISH, 0);
    return false;
}

static bool is_taken(const CkSched *sched, pid_t group)
{
    for (guint i = 0; i < sched->jobs->len; i++) {
        const CkJob *job = sched->jobs->pdata[i];
        if (job->ninja_child == group && !job->demand.restartable)
            return true;
    }
    return false;
}

/* The child of ninja that a launcher belongs to, or 0. Each leads a process group, except in the
 * console pool, which shares ours. */
static pid_t find_ninja_child(const CkSched *sched, pid_t launcher)
{
    pid_t pid = getpgid(launcher);
    if (pid != getpgrp())
        return ck_process_parent(pid) == sched->setup.ninja ? pid : 0;
    for (pid = launcher; pid > 0 && ck_process_parent(pid) != sched->setup.ninja;)
        pid = ck_process_parent(pid);
    return pid;
}

static void greet(CkSched *sched, int new_link)
{
    g_auto(CkFd) link = new_link;
    CkLinkMessage hello;
    if (!ck_link_receive(link, &hello))
        return;
    if (hello.kind == CK_LINK_BORROW) {
        ck_sched_open_loan(sched, &link, &hello);
        return;
    }
    /* A later command of a job, or a build within it, has that job's slot already. */
    const pid_t child = find_ninja_child(sched, hello.pid);
    if (!child || is_taken(sched, child)) {
        tell(link, CK_LINK_RUN_UNWATCHED, 0);
        return;
    }
    const char *source_dir = sched->setup.source_dir;
    const bool restartable = hello.output[0] != '\0';
    CkJob *job = restartable ? ck_job_new(child, hello.source, hello.output, source_dir)
                             : ck_job_new_bare(child, source_dir);
    job->link = ck_fd_steal(&link);
    job->launcher = hello.pid;
    job->chained = hello.chained;
    job->demand.restartable = restartable;
    g_ptr_array_add(sched->jobs, job);
    sched->has_sccache |= hello.has_sccache;
    sched->was_called = true;
}

/* Ninja waits for every job that it has started, and to ninja a waiting launcher is one. */
bool ck_sched_is_stopping(const CkSched *sched)
{
    const unsigned failures = MAX(sched->failures, sched->counts.failed);
    return sched->setup.failures_allowed && failures >= sched->setup.failures_allowed;
}

static void cancel_waiting(CkSched *sched)
{
    for (guint i = sched->jobs->len; i-- > 0;) {
        const CkJob *job = sched->jobs->pdata[i];
        if (job->demand.state == CK_JOB_WAITING && job->link >= 0) {
            tell(job->link, CK_LINK_CANCEL, sched->failed_status);
            g_ptr_array_remove_index(sched->jobs, i);
        }
    }
}

static GPtrArray *choose_admitted(CkSched *sched)
{
    CkRoom room = ck_sched_room(sched);
    room.is_shared = true;
    g_autoptr(GPtrArray) fitting = ck_sched_policy_admit(sched->jobs, &room);
    const bool is_idle = ck_sched_count(sched, CK_JOB_WAITING) == sched->jobs->len;
    if (!is_idle || sched->jobs->len == 0 || ck_sched_waits_for_others(sched))
        return g_steal_pointer(&fitting);
    room.is_shared = false;
    return ck_sched_policy_admit(sched->jobs, &room);
}

static void admit(CkSched *sched)
{
    for (guint i = 0; i < sched->jobs->len; i++)
        if (((const CkJob *)sched->jobs->pdata[i])->demand.state == CK_JOB_WAITING)
            ck_sched_estimate(sched, sched->jobs->pdata[i]);
    g_autoptr(GPtrArray) admitted = choose_admitted(sched);
    const bool crowded = sched->jobs->len - ck_sched_count(sched, CK_JOB_WAITING) > 1;
    for (guint i = 0; i < sched->jobs->len; i++) {
        CkJob *job = sched->jobs->pdata[i];
        job->had_company |= crowded && job->demand.state == CK_JOB_RUNNING;
    }
    for (guint i = 0; i < admitted->len; i++) {
        CkJob *job = admitted->pdata[i];
        if (job->link >= 0)
            tell(job->link, job->demand.restartable ? CK_LINK_RUN : CK_LINK_RUN_UNWATCHED, 0);
        if (!job->demand.restartable)
            ck_fd_close(&job->link);
    }
}

static void add_descriptor(GArray *fds, int fd)
{
    const struct pollfd entry = {.fd = fd, .events = POLLIN};
    g_array_append_val(fds, entry);
}

int ck_sched_prepare(const CkSched *sched, GArray *fds)
{
    for (guint i = 0; i < sched->jobs->len; i++) {
        const CkJob *job = sched->jobs->pdata[i];
        add_descriptor(fds, job->link);
        if (job->loan >= 0)
            add_descriptor(fds, job->loan);
    }
    for (guint i = 0; i < sched->new_links->len; i++)
        add_descriptor(fds, g_array_index(sched->new_links, int, i));
    add_descriptor(fds, sched->setup.listener);
    const double left = sched->last_look + ck_sched_look_interval(sched) - ck_sched_clock();
    return left > 0 ? (int)(left * 1000) + 1 : 0;
}

/* Returns the first descriptor after those of the jobs. */
static const struct pollfd *serve_jobs(CkSched *sched, const struct pollfd *ready)
{
    for (guint i = 0; i < sched->jobs->len;) {
        CkJob *job = sched->jobs->pdata[i];
        const bool has_message = ready++->revents;
        if (job->loan >= 0 && ready++->revents)
            ck_sched_serve_loan(sched, job);
        if (has_message && !serve(sched, job))
            g_ptr_array_remove_index(sched->jobs, i);
        else
            i++;
    }
    return ready;
}

static void serve_all(CkSched *sched, const struct pollfd *ready)
{
    ready = serve_jobs(sched, ready);
    for (guint i = 0; i < sched->new_links->len; ready++) {
        if (ready->revents) {
            greet(sched, ready->fd);
            g_array_remove_index(sched->new_links, i);
        } else {
            i++;
        }
    }
    for (int link; ready->revents && (link = ck_link_accept(ready->fd)) >= 0;)
        g_array_append_val(sched->new_links, link);
}

/* The `ninja` on PATH may be a script that runs the real one as its child, as pip's long was. */
static void find_real_ninja(CkSched *sched)
{
    g_autoptr(GArray) family = ck_process_family(sched->setup.ninja);
    for (guint i = 0; i < family->len && !sched->knows_ninja; i++) {
        const pid_t pid = g_array_index(family, pid_t, i);
        g_autofree char *program = ck_process_program(pid);
        if (!g_str_has_prefix(program, "ninja") || getpgid(pid) != getpgrp())
            continue;
        sched->knows_ninja = true;
        sched->setup.ninja = pid;
        /* What looked like jobs so far were the script's children. */
        g_ptr_array_set_size(sched->jobs, 0);
    }
}

/* A custom command does not count: it may be a ck that would wait for us. */
static void tell_neighbours(CkSched *sched)
{
    bool compiles = false;
    for (guint i = 0; i < sched->jobs->len; i++) {
        const CkDemand *demand = &((const CkJob *)sched->jobs->pdata[i])->demand;
        compiles |= demand->restartable && demand->state != CK_JOB_WAITING;
    }
    if (compiles != sched->compiles)
        ck_neighbours_announce(sched->neighbours, compiles);
    sched->compiles = compiles;
}

void ck_sched_step(CkSched *sched, CkJobCounts counts, const GArray *fds, guint first)
{
    sched->counts = counts;
    sched->now = ck_sched_clock();
    serve_all(sched, &g_array_index(fds, struct pollfd, first));
    const bool looks = sched->now >= sched->last_look + ck_sched_look_interval(sched);
    /* Delayed until the first look, so that a build with nothing to do never reads /proc. */
    if (!sched->knows_ninja && !sched->was_called && (looks || sched->new_links->len > 0))
        find_real_ninja(sched);
    ck_sched_reap_bare_jobs(sched);
    if (looks)
        ck_sched_look(sched);
    if (sched->jobs->len > 0 && sched->cpus == 0) {
        sched->cpus = ck_host_cpus();
        sched->neighbours = ck_neighbours_open();
        ck_guard_ensure(&sched->guard, sched->setup.mark, sched->setup.tree_lock);
    }
    if (ck_sched_is_stopping(sched))
        cancel_waiting(sched);
    if (!ck_signals_caught())
        admit(sched);
    tell_neighbours(sched);
    ck_sched_lend(sched);
    ck_sched_hold_bare_jobs(sched);
}

/* When its link closes, a launcher kills its compiler and then closes its own end. */
static void wait_for_launcher(CkSched *sched, CkJob *job)
{
    struct pollfd link = {.fd = job->link, .events = POLLIN};
    CkLinkMessage message;
    while (poll(&link, 1, LAUNCHER_EXIT_MS) != 0 && ck_link_receive(job->link, &message))
        job->group = message.kind == CK_LINK_STARTED ? message.pid : 0;
    kill_orphaned_job(sched, job);
}

void ck_sched_finish(CkSched *sched, int ninja_status)
{
    sched->now = ck_sched_clock();
    for (guint i = 0; i < sched->jobs->len; i++) {
        CkJob *job = sched->jobs->pdata[i];
        ck_sched_end_loan(job);
        if (job->link >= 0)
            shutdown(job->link, SHUT_WR);
        else
            ck_sched_remember(sched, job, ninja_status == 0);
    }
    for (guint i = 0; i < sched->jobs->len; i++)
        if (((const CkJob *)sched->jobs->pdata[i])->link >= 0)
            wait_for_launcher(sched, sched->jobs->pdata[i]);
    for (guint i = 0; i < sched->new_links->len; i++)
        close(g_array_index(sched->new_links, int, i));
    if (ninja_status > CK_STATUS_SIGNAL_BASE || ck_signals_caught())
        ck_guard_kill_jobs(sched->setup.mark);
    ck_guard_dismiss(&sched->guard);
    ck_fd_close(&sched->neighbours);
    g_clear_pointer(&sched->delegates.servers, g_array_unref);
    g_array_unref(sched->new_links);
    g_ptr_array_unref(sched->jobs);
    g_free(sched);
}
