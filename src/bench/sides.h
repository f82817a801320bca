/* The commands that a benchmark compares, built and ready to run. */
#pragma once

#include "base/proc.h"
#include "bench/cases.h"
#include "bench/kernels.h"
#include "bench/shared_files.h"
#include "builder/builder.h"
#include "builder/runtime_deps.h"
#include "reftree/ref_tree.h"

typedef struct {
    CkProc *command;  /* NULL on the side before, when there is one command */
    char *label;      /* for people */
    char *program;    /* its file, absolute; NULL where only a launcher can find it */
    bool is_built;    /* by the tree, just now */
    struct stat file; /* private: as it was once it was built */
} CkSide;

typedef struct {
    CkTree *tree; /* borrowed; NULL where no project is involved */
    CkSide all[2];
    CkRefTree *baseline;      /* where the side before was built; may be NULL */
    char *difference;         /* in how they were built, which spoils the comparison; may be NULL */
    CkKernelChanges *kernels; /* since the baseline; may be NULL */
    CkRuntimeDeps *deps;      /* in `tree` */
    CkRuntimeDeps *baseline_deps; /* these two are NULL without a baseline, or under --dry-run */
    CkSharedFiles *shared;
} CkSides;

void ck_sides_clear(CkSides *sides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkSides, ck_sides_clear)

/* Sets one side to `argv` (strings), the first of which is a target, a path or a command on PATH.
 * What the tree makes is built first. `launched` lets a command be missing from this machine. */
bool ck_sides_add_command(CkSides *sides, int side, const GPtrArray *argv,
                          const CkBuildRequest *build, bool launched, GError **error);

/* Once the commands are there: sets `deps`, and builds those. */
bool ck_sides_add_deps(CkSides *sides, const CkBuildRequest *build, GError **error);

/* Sets the side before to the command of the side after, `argv`, with its program built at `ref`.
 */
bool ck_sides_add_baseline(CkSides *sides, const char *ref, const GPtrArray *argv,
                           const CkBuildRequest *build, GError **error);

/* After a warm-up has found more `deps`: builds them, and takes the baseline away to be set again.
 */
bool ck_sides_build_deps(CkSides *sides, GError **error);

/* Once all is built: gives each side its own libraries, and finds the `difference`. */
void ck_sides_finish(CkSides *sides);

/* Whether the programs, and the built files that they open, are as they were then. */
bool ck_sides_are_unchanged(const CkSides *sides);
