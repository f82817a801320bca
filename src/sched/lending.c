/* Idle cores, and the memory for further passes, lent to compiles that can use them. */
#include "sched/state.h"

#include "base/process.h"

#include <poll.h>

static void tell_cores(const CkJob *job)
{
    const CkLinkMessage answer = {.kind = CK_LINK_LEND, .cores = 1 + job->demand.extra_cores};
    ck_link_send(job->loan, &answer);
}

static void take_request(CkJob *job, const CkLinkMessage *request)
{
    CkDemand *demand = &job->demand;
    job->wanted_cores = MAX(request->cores, 1);
    demand->extra_cores = MIN(demand->extra_cores, job->wanted_cores - 1);
    demand->extra_passes = demand->extra_cores + request->host_waits;
}

void ck_sched_end_loan(CkJob *job)
{
    ck_fd_close(&job->loan);
    job->wanted_cores = job->demand.extra_cores = job->demand.extra_passes = 0;
}

/* Ninja starts many jobs at once, and those that have not called yet will want their cores too. */
static CkRoom room_to_lend(const CkSched *sched)
{
    g_autoptr(GArray) children = ck_process_children(sched->setup.ninja);
    const unsigned unseen = children->len - MIN(children->len, sched->jobs->len);
    CkRoom room = ck_sched_room(sched);
    room.jobs = MIN(room.jobs, sched->cpus);
    room.jobs -= MIN(room.jobs, unseen);
    return room;
}

static bool lend_to(const CkSched *sched, CkJob *job)
{
    if (job->wanted_cores <= 1 + job->demand.extra_cores)
        return false;
    const CkRoom room = room_to_lend(sched);
    const unsigned more = job->wanted_cores - 1 - job->demand.extra_cores;
    return ck_sched_policy_lend(sched->jobs, &job->demand, more, &room) > 0;
}

void ck_sched_open_loan(CkSched *sched, CkFd *link, const CkLinkMessage *request)
{
    for (guint i = 0; sched->setup.lends_cores && i < sched->jobs->len; i++) {
        CkJob *job = sched->jobs->pdata[i];
        if (job->launcher != request->pid || job->loan >= 0 || job->ran_short)
            continue;
        job->loan = ck_fd_steal(link);
        take_request(job, request);
        if (lend_to(sched, job))
            tell_cores(job);
        else
            ck_sched_end_loan(job);
        return;
    }
}

void ck_sched_serve_loan(CkSched *sched, CkJob *job)
{
    /* All that it has sent, since the job may be about to end. */
    for (struct pollfd loan = {.fd = job->loan, .events = POLLIN}; poll(&loan, 1, 0) > 0;) {
        CkLinkMessage message;
        const bool received = ck_link_receive(job->loan, &message);
        if (!received || message.kind == CK_LINK_USED) {
            sched->setup.report->side_by_side += received;
            ck_sched_end_loan(job);
            return;
        }
        take_request(job, &message);
    }
}

void ck_sched_lend(const CkSched *sched)
{
    for (guint i = 0; i < sched->jobs->len; i++)
        if (lend_to(sched, sched->jobs->pdata[i]))
            tell_cores(sched->jobs->pdata[i]);
}
