/* Starting a child, and waiting for it. */
#include "base/proc_child.h"

#include "base/dry_run.h"
#include "base/signals.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* All that the child needs is made beforehand: until its exec it borrows our memory. */
typedef struct {
    const CkProc *proc;
    char **argv;
    char **env;
    pid_t parent;
    int failure; /* the child's errno, if it could not exec */
} Launch;

static void restore_signals(void)
{
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGTSTP};
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
        if (signal(handled[i], SIG_DFL) == SIG_IGN)
            signal(handled[i], SIG_IGN);
    signal(SIGPIPE, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Copies first, so that "stdout to our stderr" and the reverse can both be asked for. */
static void redirect(const int wanted[3])
{
    int sources[3];
    for (int fd = 0; fd < 3; fd++)
        sources[fd] = wanted[fd] == CK_PROC_DEV_NULL ? open("/dev/null", O_RDWR | O_CLOEXEC)
                      : wanted[fd] >= 0              ? fcntl(wanted[fd], F_DUPFD_CLOEXEC, 3)
                                                     : -1;
    for (int fd = 0; fd < 3; fd++)
        if (sources[fd] >= 0)
            dup2(sources[fd], fd);
}

/* In the child. Returns only on failure, with the cause in errno. */
static void become(const Launch *launch)
{
    const CkProc *proc = launch->proc;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != launch->parent)
        return;
    if (proc->takes_terminal && (setsid() < 0 || ioctl(proc->fds[0], TIOCSCTTY, 0) != 0))
        return;
    if (proc->own_group && !proc->takes_terminal)
        setpgid(0, 0);
    redirect(proc->fds);
    if (proc->dir && chdir(proc->dir) != 0)
        return;
    restore_signals();
    execvpe(launch->argv[0], launch->argv, launch->env);
}

/* vfork, since fork's copy would be a tenth of a whole command in a container; posix_spawn cannot
 * tie the child's life to ours. Signals are blocked so that none runs ck's handler in the child. */
static pid_t spawn(volatile Launch *launch)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    const pid_t pid = vfork();
    if (pid == 0) {
        /* NOLINTBEGIN(clang-analyzer-unix.Vfork): only system calls, as in posix_spawn itself */
        become((const Launch *)launch);
        launch->failure = errno;
        /* NOLINTEND(clang-analyzer-unix.Vfork) */
        _exit(127);
    }
    if (pid < 0)
        launch->failure = errno;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}

bool ck_proc_fail_to_start(const CkProc *proc, int cause, GError **error)
{
    const char *program = proc->argv->pdata[0];
    errno = cause;
    if (proc->dir && access(proc->dir, X_OK) != 0)
        return ck_fail_errno(error, "cannot run %s in %s", program, proc->dir);
    if (cause == ENOENT && !strchr(program, '/'))
        return ck_fail(error, CK_ERROR_NOT_FOUND, "%s is not installed, or not on PATH", program);
    return ck_fail_errno(error, "cannot run %s", program);
}

bool ck_proc_start(CkProc *proc, GError **error)
{
    if (!proc->cleans_up && !ck_signals_check(error))
        return false;
    g_autofree char **argv = g_new0(char *, proc->argv->len + 1);
    memcpy(argv, proc->argv->pdata, proc->argv->len * sizeof *argv);
    g_auto(GStrv) env = proc->env->len ? ck_proc_environment(proc) : NULL;
    Launch launch = {proc, argv, env ? env : environ, getpid(), 0};
    fflush(stdout);
    ck_signals_hold();
    const pid_t pid = spawn(&launch);
    if (launch.failure == 0) {
        proc->pid = pid;
        proc->timed_out = false;
        return true;
    }
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    ck_signals_release();
    return ck_proc_fail_to_start(proc, launch.failure, error);
}

int ck_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? CK_STATUS_SIGNAL_BASE + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

bool ck_proc_reap(CkProc *proc)
{
    if (proc->pid == 0)
        return true;
    int wait_status = 0;
    const pid_t ended = wait4(proc->pid, &wait_status, WNOHANG, &proc->usage);
    if (ended == 0 && proc->deadline && g_get_monotonic_time() >= proc->deadline) {
        ck_proc_signal(proc, SIGKILL);
        proc->timed_out = true;
    }
    if (ended == 0)
        return false;
    proc->status = ended < 0 ? CK_STATUS_FAILED : ck_exit_status(wait_status);
    proc->pid = 0;
    ck_signals_release();
    return true;
}

void ck_proc_signal(const CkProc *proc, int number)
{
    if (proc->pid > 0 && number > 0)
        kill(proc->own_group ? -proc->pid : proc->pid, number);
}

void ck_proc_forward_signal(const CkProc *proc)
{
    const int unseen = ck_signals_drain();
    if (!proc->cleans_up)
        ck_proc_signal(proc, proc->own_group ? ck_signals_caught() : unseen);
}

/* As poll takes it: -1 for no limit. */
static int ms_to_deadline(const CkProc *proc)
{
    if (!proc->deadline || proc->timed_out)
        return -1;
    return (int)CLAMP((proc->deadline - g_get_monotonic_time()) / 1000 + 1, 0, G_MAXINT);
}

void ck_proc_kill_after(CkProc *proc, int grace_ms)
{
    proc->deadline = g_get_monotonic_time() + grace_ms * G_TIME_SPAN_MILLISECOND;
    while (!ck_proc_reap(proc))
        ck_signals_sleep(MIN(grace_ms, 50));
    proc->deadline = 0;
}

void ck_proc_free(CkProc *proc)
{
    ck_proc_signal(proc, SIGTERM);
    ck_proc_kill_after(proc, 2000);
    g_ptr_array_unref(proc->argv);
    g_ptr_array_unref(proc->env);
    g_free(proc->dir);
    g_free(proc);
}

bool ck_proc_wait(CkProc *proc, GError **error)
{
    while (!ck_proc_reap(proc)) {
        poll(&(struct pollfd){.fd = ck_signals_fd(), .events = POLLIN}, 1, ms_to_deadline(proc));
        ck_proc_forward_signal(proc);
    }
    if (!proc->cleans_up && !ck_signals_check(error))
        return false;
    g_autofree char *program = g_path_get_basename(proc->argv->pdata[0]);
    return proc->status == 0 ||
           ck_fail_status(error, proc->status, "%s failed with status %d", program, proc->status);
}

bool ck_proc_print_instead(const CkProc *proc)
{
    if (!ck_dry_run())
        return false;
    g_autofree char *line = ck_proc_to_shell(proc);
    g_autofree char *printable = ck_printable(line);
    puts(printable);
    return true;
}

bool ck_proc_run(CkProc *proc, GError **error)
{
    if (ck_proc_print_instead(proc))
        return true;
    return ck_proc_start(proc, error) && ck_proc_wait(proc, error);
}
