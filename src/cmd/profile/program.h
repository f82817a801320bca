/* The program of `ck rocprof run`, which is built first if the tree makes it. */
#pragma once

#include "base/proc.h"
#include "cli/context.h"

/* Whether the command names a program of the tree, or one that can only be a target. */
bool ck_rocprof_needs_tree(CkContext *context);

/* The command after the run's name, with the environment of the tree's preset if that has a part in
 * it. A `launched` program need not be on this machine. */
CkProc *ck_rocprof_make_program(CkContext *context, bool launched, GError **error);
