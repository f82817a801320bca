/* The programs that a command may start, and the build trees that they come from. */
#pragma once

#include "tree/tree.h"

/* Adds to `paths` (strings) the real path of each executable file that a word of a command names:
 * by itself, through PATH, as a part such as that of `sh -c`, or in the script that it is. */
void ck_programs_named_by(const char *word, GPtrArray *paths);

/* The CMake tree that holds `path`, if it belongs to the project at `root` (which may be NULL). */
CkTree *ck_program_tree(const char *root, const char *path);

/* Brings a program up to date in a tree of Makefiles, if that makes it. */
bool ck_program_make(const CkTree *tree, const char *path, GError **error);
