/* Trees that hold several configurations. ck builds and tests the one that build.ninja stands for.
 */
#pragma once

#include "tree/tree.h"

#define CK_MULTI_CONFIG "Ninja Multi-Config"

/* The path of the program that a test in `dir` means by `program`, where that is in the folder of
 * `configuration`; else NULL. The caller frees it. */
char *ck_program_of_configuration(const char *build_dir, const char *configuration, const char *dir,
                                  const char *program);

/* Where projects like Composable Kernel put the program of a target: BUILD/bin/NAME, or
 * BUILD/bin/CONFIGURATION/NAME. The caller frees it. */
char *ck_tree_usual_program(const CkTree *tree, const char *name);

/* Adds to `names` (strings) each configuration that CMake has generated in the tree. */
void ck_tree_add_configurations(const char *build_dir, GPtrArray *names);
