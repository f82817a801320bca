/* Sees to it that no job outlives its build. Jobs are found by an entry of their environment, which
 * still works after ninja and ck have gone. */
#pragma once

#include "base/fd.h"

#include <sys/types.h>

/* Terminates the processes of this session whose environment holds `mark` ("NAME=value"), and waits
 * for them. A daemon, such as sccache's server, has left the session and stays. */
void ck_guard_kill_jobs(const char *mark);

/* A process that does so should ck be killed. */
typedef struct {
    pid_t pid; /* 0 until it is needed */
    CkFd lifeline;
} CkGuard;

/* Starts it if it is not running yet. Pause nothing unless this succeeds. It keeps `tree_lock`,
 * which may be -1, so that the next build starts only when the jobs have gone. */
bool ck_guard_ensure(CkGuard *guard, const char *mark, int tree_lock);
void ck_guard_dismiss(CkGuard *guard);
