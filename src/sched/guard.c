#include "sched/guard.h"

#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Above all the tree's lock and the launchers' links, whose closing others wait for. */
static void close_all_but(int kept)
{
    g_autoptr(GDir) dir = g_dir_open("/proc/self/fd", 0, NULL);
    int highest = STDERR_FILENO;
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        highest = MAX(highest, (int)strtol(name, NULL, 10));
    g_clear_pointer(&dir, g_dir_close);
    for (int fd = 0; fd <= highest; fd++)
        if (fd != kept)
            close(fd);
}

G_GNUC_NORETURN static void stand_guard(int lifeline, pid_t ninja)
{
    setpgid(0, 0);
    close_all_but(lifeline);
    char byte = 0;
    TEMP_FAILURE_RETRY(read(lifeline, &byte, 1));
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
