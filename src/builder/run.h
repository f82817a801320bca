/* Running a program that a tree has built, as `ck run` does. */
#pragma once

#include "host/gpu_lease.h"
#include "tree/tree.h"

typedef struct {
    const char *program;
    const GPtrArray *arguments; /* strings, as are the next two */
    const GPtrArray *launcher;  /* unless it is empty, no GPU is taken */
    const GPtrArray *debugger;  /* may be NULL */
    bool all_gpus;
    CkGpuRequest gpu;
} CkProgramRun;

/* In ck's working directory, with the environment of the tree's preset, and on a GPU that it holds
 * meanwhile. Fails with the program's status. --dry-run prints the command. */
bool ck_program_run(const CkTree *tree, const CkProgramRun *run, GError **error);
