#include "base/foreground.h"

#include "base/signals.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static bool has_terminal(pid_t group)
{
    return tcgetpgrp(STDIN_FILENO) == group;
}

static void give_terminal(pid_t group)
{
    const sighandler_t before = signal(SIGTTOU, SIG_IGN);
    tcsetpgrp(STDIN_FILENO, group);
    signal(SIGTTOU, before);
}

/* It may have been stopped for touching the terminal too early. */
static void resume(const CkProc *proc)
{
    if (has_terminal(getpgrp()))
        give_terminal(proc->pid);
    ck_proc_signal(proc, SIGCONT);
}

static bool has_stopped(const CkProc *proc)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)proc->pid, &info, WSTOPPED | WNOHANG) == 0 && info.si_pid != 0;
}

/* The shell knows only ck's group, and takes the terminal back when that stops. */
static void stop_with(const CkProc *proc)
{
    kill(0, SIGTSTP);
    resume(proc);
}

bool ck_foreground_run(CkProc *proc, GError **error)
{
    proc->own_group = has_terminal(getpgrp());
    if (!ck_proc_start(proc, error))
        return false;
    if (proc->own_group)
        resume(proc);
    while (!ck_proc_reap(proc)) {
        if (proc->own_group && has_stopped(proc))
            stop_with(proc);
        /* A child that stops does not wake it. */
        poll(&(struct pollfd){.fd = ck_signals_fd(), .events = POLLIN}, 1, 100);
        ck_proc_signal(proc, ck_signals_drain());
    }
    if (proc->own_group)
        give_terminal(getpgrp());
    return true;
}
