/* The process between ck and ctest, which sees to it that nothing a test started is left. Being
 * another process, it can do that after ck was killed too. */
#pragma once

#include "base/proc.h"

/* The hidden command: ck guard-tests SCRATCH CTEST [ARG...] */
#define CK_GUARD_COMMAND "guard-tests"

/* Makes `ctest` start under the guard. */
void ck_guard_put_in_front(CkProc *ctest, const char *scratch);

/* Runs `command` (of strings), and fails with its status. */
bool ck_guard_run(const char *scratch, const GPtrArray *command, GError **error);
