/* Puts ck in front of a tree's compilers. CMake is given a small script inside the tree, never
 * ck's own path: so the commands that ninja hashes stay the same wherever ck is, and without a
 * `ck build` around the script just runs the compiler. */
#pragma once

#include "base/proc.h"
#include "tree/tree.h"

#define CK_LAUNCHER_SCRIPT CK_TREE_STATE_DIR "/launch"

/* --clean and --reconfigure must keep this file. All else of the scheduler's is made again. */
#define CK_TREE_HISTORY CK_TREE_STATE_DIR "/history"

/* What `ck build` tells the script, through ninja's environment. */
#define CK_LAUNCH_PROGRAM_VARIABLE "CK_LAUNCH_PROGRAM"
#define CK_LAUNCH_SOCKET_VARIABLE "CK_LAUNCH_SOCKET"
#define CK_LAUNCH_COLOUR_VARIABLE "CK_LAUNCH_COLOUR"

typedef struct {
    const CkTree *tree;
    GHashTable *preset_variables;   /* the preset's cache variables, name -> value; may be NULL */
    GHashTable *preset_environment; /* likewise */
    const char *cache_program;      /* from ck_launcher_find_cache, for --cache; else NULL */
    bool fresh;                     /* disregard the tree's CMakeCache.txt: it is being removed */
} CkLauncherSetup;

/* The path of sccache, else of ccache; NULL with an error when neither is installed. */
char *ck_launcher_find_cache(GError **error);

/* Call last, when `cmake` has all its other words and the tree has been cleaned. Adds the launcher
 * for C, CXX, HIP and CUDA, in front of any that a -D, the preset, the cache or the environment
 * names. A tree that was configured without it is left alone, unless `cache_program` is set. */
bool ck_launcher_configure(const CkLauncherSetup *setup, CkProc *cmake, GError **error);

typedef struct {
    bool installed;   /* for every language */
    bool has_sccache; /* chained behind it */
    char *source_dir; /* the project's; NULL when the cache does not say */
} CkLauncherState;

void ck_launcher_state_clear(CkLauncherState *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkLauncherState, ck_launcher_state_clear)

/* What the tree's cache says. Puts the script back if the tree needs it and it has gone. */
bool ck_launcher_inspect(const CkTree *tree, CkLauncherState *state, GError **error);
