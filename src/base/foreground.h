/* Lends the terminal to a child for which Ctrl-C is no reason to stop, such as a debugger. */
#pragma once

#include "base/proc.h"

/* Runs `proc` to its end, and leaves its status in `proc->status`. Fails only if it cannot start.
 * Meanwhile the keys that send signals reach it alone, though Ctrl-Z stops ck's process group too.
 * Takes no notice of --dry-run. */
bool ck_foreground_run(CkProc *proc, GError **error);
