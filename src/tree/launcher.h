/* Puts ck in front of a tree's compilers, links and custom commands, where the project's CMake code
 * cannot see it. CMake is given a small script inside the tree, never ck's own path: so the
 * commands that ninja hashes stay the same wherever ck is, and without a `ck build` around the
 * script just runs the command. */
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
    const char *cache_program; /* from ck_launcher_find_cache, for --cache; else NULL */
    bool fresh;                /* disregard the tree's CMakeCache.txt: it is being removed */
} CkLauncherSetup;

/* The path of ccache, which knows every GPU compiler and can hit across work trees; else of
 * sccache. NULL with an error when neither is installed. */
char *ck_launcher_find_cache(GError **error);
/* Runs CMake again, without the launchers that are `program`. */
bool ck_launcher_remove_cache(CkTree *tree, const char *program, GError **error);

/* Call last, when `cmake` has all its other arguments and the tree has been cleaned. A tree that
 * was configured without the launcher is left alone, unless `cache_program` is set. */
bool ck_launcher_configure(const CkLauncherSetup *setup, CkProc *cmake, GError **error);

/* Whether the tree's commands run through the script. */
bool ck_launcher_is_installed(const CkTree *tree);

/* A command of such a tree as the project wrote it. */
char *ck_launcher_strip(const char *command);

/* Whether a compile command, or a part of it, shows that clang compiles for a GPU as well. */
bool ck_command_has_device_passes(const char *command);

/* Puts back the files that such a tree needs, if they have gone. */
bool ck_launcher_restore(const CkTree *tree, GError **error);
