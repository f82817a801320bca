/* A compile that has device passes. The launcher puts a second `ck launch` right in front of its
 * compiler, behind ccache if there is one. That runs the passes side by side when the scheduler has
 * cores to lend, and else the command as it is. Either way it completes the depfile. */
#pragma once

#include "base/proc.h"

/* The process for a launcher's `command`, which ends with NULL. */
CkProc *ck_passes_wrap(const char *const *command);
/* The program of that command. */
const char *ck_passes_wrapped_program(const CkProc *proc);
/* Removes the temporary files of that process, which it leaves if it is killed. */
void ck_passes_remove_leftovers(const CkProc *proc);

/* Whether this process is that second `ck launch`. */
bool ck_passes_are_ours(void);

/* Does its work. An error has the compiler's status. */
bool ck_passes_compile(const char *const *command, GError **error);
