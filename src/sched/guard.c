#include "sched/guard.h"

#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUND_MS = 20,
    /* Ninja and the launchers terminate their own children, and remove what those leave. */
    OWN_CLEANUP_ROUNDS = 25,
    SIGTERM_ROUNDS = 50,
    SIGKILL_ROUNDS = 100,
};

/* Sends the signal, waits, and returns whether all have gone. */
static bool signal_and_wait(const char *mark, int number, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        g_autoptr(GArray) pids = ck_process_find_marked(mark);
        if (pids->len == 0)
            return true;
        for (guint i = 0; i < pids->len; i++) {
            const pid_t pid = g_array_index(pids, pid_t, i);
            if (round == 0 || number == SIGKILL)
                kill(pid, number);
            /* A paused process takes no notice of SIGTERM. */
            kill(pid, SIGCONT);
        }
        g_usleep(ROUND_MS * 1000);
    }
    return false;
}

void ck_guard_kill_jobs(const char *mark)
{
    if (!signal_and_wait(mark, SIGTERM, SIGTERM_ROUNDS))
        signal_and_wait(mark, SIGKILL, SIGKILL_ROUNDS);
}

static bool is_lifeline_or_lock(int fd)
{
    return fd == STDIN_FILENO || fd == STDOUT_FILENO;
}

G_GNUC_NORETURN static void stand_guard(int lifeline, const char *mark, int tree_lock)
{
    setpgid(0, 0);
    dup2(lifeline, STDIN_FILENO);
    dup2(tree_lock >= 0 ? tree_lock : lifeline, STDOUT_FILENO);
    /* The launchers wait for their links to close. */
    ck_fd_close_all_except(is_lifeline_or_lock);
    char byte = 0;
    TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1));
    if (!signal_and_wait(mark, SIGCONT, OWN_CLEANUP_ROUNDS))
        ck_guard_kill_jobs(mark);
    _exit(0);
}

bool ck_guard_ensure(CkGuard *guard, const char *mark, int tree_lock)
{
    int ends[2];
    if (guard->pid > 0 || pipe2(ends, O_CLOEXEC) != 0)
        return guard->pid > 0;
    const pid_t pid = fork();
    if (pid == 0)
        stand_guard(ends[0], mark, tree_lock);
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
