/* Running a program that a tree has built, as `ck run` does. */
#pragma once

#include "builder/ninja.h"
#include "host/gpu_lease.h"

typedef struct {
    const char *program;
    const GPtrArray *arguments; /* strings, as are the next two */
    const GPtrArray *launcher;  /* unless it is empty, no GPU is taken */
    const GPtrArray *debugger;  /* may be NULL */
    bool all_gpus;
    CkGpuRequest gpu;
    CkNinjaRequest ninja; /* for the built files that it opens */
} CkProgramRun;

/* In ck's working directory, with the environment of the tree's preset, and on a GPU that it holds
 * meanwhile. Fails with the program's status, or if it opened a built file that was out of date.
 * --dry-run prints the command. */
bool ck_program_run(CkTree *tree, const CkProgramRun *run, GError **error);
