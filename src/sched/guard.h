/* A process that wakes ninja's paused jobs should ck be killed. A stopped process takes no notice
 * of SIGTERM, so ninja would otherwise wait for it for ever. */
#pragma once

#include "base/fd.h"

#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 until it is needed */
    CkFd lifeline;
} CkGuard;

/* Starts it if it is not running yet. Pause nothing unless this succeeds. */
bool ck_guard_ensure(CkGuard *guard, pid_t ninja);
void ck_guard_dismiss(CkGuard *guard);
