/* CMake code, as far as it shows which calls can have a say in a cache variable's first value. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CK_CMAKE_CODE_MAX_BYTES ((size_t)64 << 20)

typedef struct CkCmakeCode CkCmakeCode;

CkCmakeCode *ck_cmake_code_new(void);
void ck_cmake_code_free(CkCmakeCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkCmakeCode, ck_cmake_code_free)

/* Adds the file called `path`. What CMake would refuse is read as well as it can be. */
void ck_cmake_code_add(CkCmakeCode *code, const char *path, const char *text);

bool ck_cmake_code_mentions(const CkCmakeCode *code, const char *variable);

/* The calls that cache `variable`, with the conditions around them, what leads to their functions
 * and files, and in turn all that may set a variable which those read. One on each line, without
 * comments. The caller frees it. */
char *ck_cmake_code_behind(const CkCmakeCode *code, const char *variable);

/* The value that the one option() or set(CACHE) of `variable` spells out, borrowed; else NULL. */
const char *ck_cmake_code_plain_default(const CkCmakeCode *code, const char *variable);
