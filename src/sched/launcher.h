/* The launcher: runs one command when the scheduler lets it, and a compiler or linker again if it
 * is killed for memory. */
#pragma once

#include "base/error.h"

/* `arguments` is the command, ending with NULL; with none, this only waits for room. With no
 * scheduler to be reached, this process becomes the command. Otherwise an error has its status. */
bool ck_sched_run_launcher(const char *const *arguments, GError **error);

/* Whether a compiler that ended with `status` and `diagnostics` had run out of memory. */
bool ck_sched_ran_out_of_memory(int status, const char *diagnostics);
