/* The ninja, cmake and ctest that belong to a tree: those that its cache names, where they are on
 * this machine, else those on PATH. Two versions of ninja discard each other's log, and rebuild
 * everything. Each comes with the environment of the tree's presets. */
#pragma once

#include "base/proc.h"
#include "tree/tree.h"

/* With "-C DIR" already. */
CkProc *ck_tree_ninja(const CkTree *tree);

/* For scripts. To configure, CMake is given --preset and applies the environment itself. */
CkProc *ck_tree_cmake(const CkTree *tree);

/* The filter and options of tree->test_preset are ctest's to read: start it in tree->root with
 * --preset NAME. It then applies the environment itself, so clear this one's `env` first. */
CkProc *ck_tree_ctest(const CkTree *tree);

/* For a program that stands in for ctest, or that runs a test alone. */
void ck_tree_add_test_environment(const CkTree *tree, CkProc *proc);

/* The program alone, borrowed. */
const char *ck_tree_ninja_program(const CkTree *tree);
const char *ck_tree_cmake_program(const CkTree *tree);
