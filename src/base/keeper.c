#include "base/keeper.h"

#include "base/descendants.h"
#include "base/dry_run.h"
#include "base/message.h"
#include "base/signals.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns the child's status, or gives up on it once ck is gone. */
static int follow(const CkProc *proc, pid_t ck, const sigset_t *signals)
{
    int last = 0;
    while (getppid() == ck) {
        siginfo_t info = {0};
        const int number = sigwaitinfo(signals, &info);
        /* A signal from the terminal has reached the child already, and comes again from ck. */
        if (number > 0 && number != SIGCHLD && number != last) {
            if (info.si_code != SI_KERNEL)
                ck_proc_signal(proc, number);
            last = number;
        }
        int wait_status = 0;
        for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;)
            if (pid == proc->pid)
                return ck_exit_status(wait_status);
    }
    return CK_STATUS_FAILED;
}

/* A forked copy of ck, so that it shares the locks, which no program that it starts does. */
G_GNUC_NORETURN static void keep(CkProc *proc, CkKeeperDuty duty, pid_t ck, const sigset_t *signals)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    g_autoptr(GError) error = NULL;
    if (!ck_proc_start(proc, &error)) {
        ck_print_error(error);
        _exit(ck_error_status(error));
    }
    const int status = follow(proc, ck, signals);
    if (duty == CK_KEEPER_ENDS_ALL || status != 0)
        ck_descendants_end();
    _exit(status);
}

pid_t ck_keeper_start(CkProc *proc, const char *name, CkKeeperDuty duty)
{
    static const int followed[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(followed); i++)
        sigaddset(&signals, followed[i]);
    fflush(stdout);
    const pid_t ck = getpid();
    sigprocmask(SIG_BLOCK, &signals, &before);
    const pid_t keeper = fork();
    if (keeper == 0) {
        prctl(PR_SET_NAME, name);
        keep(proc, duty, ck, &signals);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return keeper;
}

bool ck_keeper_run(CkProc *proc, GError **error)
{
    if (ck_dry_run())
        return ck_proc_run(proc, error);
    ck_signals_hold(); /* as for every running CkProc */
    const pid_t keeper = ck_keeper_start(proc, "ck-keeper", CK_KEEPER_SPARES_DAEMONS);
    if (keeper < 0) {
        ck_error_set_errno(error, "cannot run %s", (const char *)proc->argv->pdata[0]);
        ck_signals_release();
        return false;
    }
    proc->pid = keeper;
    return ck_proc_wait(proc, error);
}
