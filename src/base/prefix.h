/* Arguments that go in front of a command, such as "srun -p gpu" or "gdb --args". */
#pragma once

#include "base/proc.h"

/* Splits `text` as a shell would, and expands nothing. Blank text gives no arguments. The first
 * must be a program; a relative path starts at `dir`, or at the working directory if that is NULL,
 * and comes back absolute. `origin` names the text in errors. Of strings. */
GPtrArray *ck_prefix_parse(const char *text, const char *dir, const char *origin, GError **error);

/* `arguments` holds strings, and may be NULL. */
void ck_proc_put_in_front(CkProc *proc, const GPtrArray *arguments);
