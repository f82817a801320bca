/* The program of `ck rocprof run`, which is built first if the tree makes it. */
#pragma once

#include "base/proc.h"
#include "builder/runtime_deps.h"
#include "cli/context.h"

typedef struct {
    CkProc *command;
    CkRuntimeDeps *deps;
    CkTree *tree; /* private: the one that those are of; may be NULL */
} CkProfiledProgram;

void ck_profiled_program_clear(CkProfiledProgram *program);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkProfiledProgram, ck_profiled_program_clear)

/* Whether the command names a program of the tree, or one that can only be a target. */
bool ck_rocprof_needs_tree(CkContext *context);

/* The command after the run's name, with the environment of the tree's preset if that has a part in
 * it. A `launched` program need not be on this machine. `made` starts as {0}. */
bool ck_rocprof_make_program(CkContext *context, bool launched, CkProfiledProgram *made,
                             GError **error);
