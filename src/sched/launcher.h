/* The launcher: runs one compiler when the scheduler lets it, and again if killed for memory. */
#pragma once

#include "base/error.h"

/* `arguments` is the compiler's command, ending with NULL. With no scheduler to be reached, this
 * process becomes the compiler. Otherwise an error carries the compiler's status. */
bool ck_sched_run_launcher(const char *const *arguments, GError **error);

/* Whether a compiler that ended with `status` and `diagnostics` had run out of memory. */
bool ck_sched_ran_out_of_memory(int status, const char *diagnostics);
