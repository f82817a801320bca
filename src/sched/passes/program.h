/* Which programs may be asked for a compile's steps. Asking runs the command twice, and kills it
 * the second time, so it must be known to do nothing but start clang's driver. */
#pragma once

#include <stdbool.h>

/* The real path of the compiler that `name` is, or that it is a script to `exec`. NULL for any
 * other script or program. */
char *ck_passes_find_compiler(const char *name);

/* `path` is such a real path. */
bool ck_passes_is_hipcc(const char *path);

/* Whether `path` is behind ROCm's amdclang++, which runs clang as its child. */
bool ck_passes_is_amdllvm(const char *path);

/* The real path of a program that a shell would find as `name`, or NULL. */
char *ck_passes_find_program(const char *name);
