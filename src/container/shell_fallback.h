/* Inside a container: the few commands that need a shell after all. */
#pragma once

#include "base/proc.h"

/* The process for `argv`. A name that is no program goes to a shell, so that builtins work and a
 * missing command gives 127. With `pipelines`, so does a line in which "|" stands before the name
 * of a program. Every other argument stays literal. */
CkProc *ck_shell_fallback_command(const GPtrArray *argv, bool pipelines);
