/* Runs a plan's steps side by side. The host pass reads the bundle of device code only once it has
 * parsed the file, so it starts at once, and is given a FIFO in the bundle's place. */
#pragma once

#include "sched/passes/loan.h"
#include "sched/passes/plan.h"

/* Added to the object's name until it has been checked. */
#define CK_PASSES_PARTIAL_SUFFIX ".ck-part"

/* True when the outcome is the driver's own: then its messages are written, and `*status` is set.
 * False when nothing was written, and the driver must compile the file after all. Changes the plan.
 * `environment` is for the steps, as in a CkProc. Signals must be held. */
bool ck_passes_run(CkPassPlan *plan, const GPtrArray *environment, const char *temporary,
                   CkLoan *loan, int *status);
