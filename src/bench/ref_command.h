/* A command of the working tree, as it must run at a ref so that the sides share no file of the
 * project's. One that they shared would make a change to it read as "same". */
#pragma once

#include "base/proc.h"
#include "reftree/ref_tree.h"

/* Adds to `outputs` (strings) ninja's names for the built files that the arguments and variables of
 * `command` name. */
void ck_command_list_built_files(const CkTree *tree, const CkProc *command, GPtrArray *outputs);

/* `command` with `program` in place of its own. */
CkProc *ck_command_at_ref(const CkTree *tree, const CkRefTree *ref, const CkProc *command,
                          const char *program);
