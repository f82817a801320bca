#include "testing/guard.h"

#include "base/descendants.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/signals.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* For tests to tidy up after a signal. */
#define GRACE_US (2 * G_USEC_PER_SEC)

void ck_guard_put_in_front(CkProc *ctest, const char *scratch)
{
    g_ptr_array_insert(ctest->argv, 0, ck_self_path());
    g_ptr_array_insert(ctest->argv, 1, g_strdup(CK_GUARD_COMMAND));
    g_ptr_array_insert(ctest->argv, 2, g_strdup(scratch));
}

static void signal_children(int number)
{
    g_autoptr(GArray) children = ck_process_children(getpid());
    for (guint i = 0; i < children->len; i++)
        kill(g_array_index(children, pid_t, i), number);
}

static void wait_for_children(void)
{
    const gint64 deadline = g_get_monotonic_time() + GRACE_US;
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (g_get_monotonic_time() >= deadline)
            return;
        if (ended == 0)
            ck_signals_sleep(50);
    }
}

/* Orphans come to us, and a test may be waiting for one to disappear. */
static void reap_orphans(const CkProc *ctest)
{
    siginfo_t info = {0};
    while (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0) {
        if (info.si_pid == 0 || info.si_pid == ctest->pid)
            return;
        waitpid(info.si_pid, NULL, 0);
        info.si_pid = 0;
    }
}

/* ctest passes no signal on. Once it has gone, its tests are our children. */
static void follow(CkProc *ctest)
{
    while (!ck_proc_reap(ctest) && !ck_signals_caught()) {
        ck_signals_sleep(-1);
        reap_orphans(ctest);
    }
    if (ck_signals_caught()) {
        ck_proc_signal(ctest, SIGTERM);
        ck_proc_kill_after(ctest, 500);
        signal_children(ck_signals_caught());
    }
    if (ctest->status > CK_STATUS_SIGNAL_BASE)
        wait_for_children();
    ck_descendants_end();
}

bool ck_guard_run(const char *scratch, const GPtrArray *command, GError **error)
{
    const pid_t parent = getppid();
    g_autoptr(CkProc) ctest = ck_proc_new(command->pdata[0], NULL);
    for (guint i = 1; i < command->len; i++)
        ck_proc_add(ctest, command->pdata[i], NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* SIGTERM is how we learn of ck's death. */
    signal(SIGTERM, SIG_DFL);
    ck_signals_hold();
    if (!ck_proc_start(ctest, error))
        return false;
    /* The tests stay in ck's process group, at the terminal. We must survive a kill of that group.
     */
    setpgid(0, 0);
    follow(ctest);
    if (getppid() != parent)
        ck_remove_temporary(scratch);
    return ck_pass_status(ctest->status, error);
}
