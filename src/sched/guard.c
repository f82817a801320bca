#include "sched/guard.h"

#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_stdin(int fd)
{
    return fd == STDIN_FILENO;
}

G_GNUC_NORETURN static void stand_guard(int lifeline, pid_t ninja)
{
    setpgid(0, 0);
    dup2(lifeline, STDIN_FILENO);
    /* Others wait for the tree's lock and the launchers' links to close. */
    ck_fd_close_all_except(is_stdin);
    char byte = 0;
    TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1));
    const GArray *jobs = ck_process_children(ninja);
    for (guint i = 0; i < jobs->len; i++)
        kill(-g_array_index(jobs, pid_t, i), SIGCONT);
    kill(ninja, SIGCONT);
    _exit(0);
}

bool ck_guard_ensure(CkGuard *guard, pid_t ninja)
{
    int ends[2];
    if (guard->pid > 0 || pipe2(ends, O_CLOEXEC) != 0)
        return guard->pid > 0;
    const pid_t pid = fork();
    if (pid == 0)
        stand_guard(ends[0], ninja);
    close(ends[0]);
    if (pid < 0)
        close(ends[1]);
    else
        *guard = (CkGuard){.pid = pid, .lifeline = ends[1]};
    return pid > 0;
}

void ck_guard_dismiss(CkGuard *guard)
{
    if (guard->pid == 0)
        return;
    kill(guard->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(guard->pid, NULL, 0));
    ck_fd_close(&guard->lifeline);
    guard->pid = 0;
}
