#include "tune/run/reaper.h"

#include "base/descendants.h"
#include "base/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int run_and_reap(CkProc *proc)
{
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    g_autoptr(GError) error = NULL;
    if (!ck_proc_start(proc, &error)) {
        dprintf(proc->fds[2], "%s\n", error->message);
        return CK_STATUS_FAILED;
    }
    int wait_status = 0;
    pid_t ended = 0;
    do
        ended = waitpid(-1, &wait_status, 0);
    while (ended != proc->pid && (ended > 0 || errno == EINTR));
    kill(-proc->pid, SIGKILL);
    ck_descendants_end();
    return ended < 0 ? CK_STATUS_FAILED : ck_exit_status(wait_status);
}

bool ck_reaper_start(CkProc *proc, CkFd lifeline, GError **error)
{
    if (!ck_signals_check(error))
        return false;
    fflush(stdout);
    const pid_t reaper = fork();
    if (reaper < 0)
        return ck_fail_errno(error, "cannot start a process");
    ck_signals_hold(); /* as for every running CkProc */
    if (reaper == 0) {
        close(lifeline);
        _exit(run_and_reap(proc));
    }
    proc->pid = reaper;
    return true;
}
