#include "base/descendants.h"

#include "base/process.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAUSE_US = 5000,
    SIGTERM_ROUNDS = 60,
    /* A process that became another user, or hangs in a driver, cannot be killed. */
    MOST_ROUNDS = 1000,
};

static void signal_children(int number)
{
    g_autoptr(GArray) children = ck_process_children(getpid());
    for (guint i = 0; i < children->len; i++)
        kill(g_array_index(children, pid_t, i), number);
}

/* Each child that ends hands its own children to us, for the next round. */
void ck_descendants_end(void)
{
    bool inherited = true;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        pid_t ended = 0;
        while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
            inherited = true;
        if (ended < 0)
            return;
        if (inherited || round >= SIGTERM_ROUNDS)
            signal_children(round < SIGTERM_ROUNDS ? SIGTERM : SIGKILL);
        inherited = false;
        g_usleep(PAUSE_US);
    }
}
