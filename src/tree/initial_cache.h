/* Scripts for CMake's -C: they ask CMake what the user's files mean, and carry
 * values into a new cache. */
#pragma once

#include "base/proc.h"
#include "tree/tree.h"

/* The variables, as defines, that a new tree has from its preset, -C and toolchain file before any
 * of the project's code runs. `cmake` has the options that name those, and no -B. It is run in a
 * temporary folder. Fails where CMake refuses the options. */
GPtrArray *ck_initial_cache_ask(CkProc *cmake, GError **error);

/* The folder that the CMake on PATH gives a configure preset; NULL when there is none to ask, or it
 * cannot read the preset. Changes nothing. The caller frees it. */
char *ck_initial_cache_ask_folder(const char *root, const char *preset);

/* Adds a -C that sets `defines`, for lists too long for a command that people read. It also keeps
 * CMake from warning that the project never read one of `optional`, the defines that ck added,
 * and has a new tree write compile_commands.json. */
bool ck_initial_cache_add(const CkTree *tree, const GPtrArray *defines, const GPtrArray *optional,
                          CkProc *cmake, GError **error);
