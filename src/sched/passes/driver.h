/* Asks clang's driver, directly or through hipcc, how it would compile a HIP file. */
#pragma once

#include "base/proc.h"
#include "sched/passes/plan.h"

/* Whether `command` runs a compiler that can be asked, as far as is known without running it. */
bool ck_driver_can_be_asked(const char *const *command);

/* NULL if anything is not as expected. `environment` gets what the driver would give its steps, as
 * changes for a CkProc. Files go to the folder `temporary`. This process must be a subreaper with
 * no children. */
CkPassPlan *ck_driver_ask(const char *const *command, const char *temporary,
                          GPtrArray *environment);
