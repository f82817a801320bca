/* A process between ck and a command. Should ck be killed, it ends all that the command started,
 * and holds ck's locks until then. */
#pragma once

#include "base/proc.h"

/* What it does once the command has ended by itself. */
typedef enum {
    CK_KEEPER_ENDS_ALL,
    CK_KEEPER_SPARES_DAEMONS, /* of a command that succeeded, such as sccache's server */
} CkKeeperDuty;

/* Call while signals are held. Returns the keeper's pid, or -1 with errno set. It passes signals
 * on, and ends with the command's status. `name` is for ps. */
pid_t ck_keeper_start(CkProc *proc, const char *name, CkKeeperDuty duty);

/* As ck_proc_run, under a keeper that spares daemons. */
bool ck_keeper_run(CkProc *proc, GError **error);
