/* Finds what the user has built for a Tensile that runs with no container. */
#pragma once

#include "base/error.h"

/* `program` is its bin/Tensile. Each leaves its result NULL when there is none, and fails when
 * there are several. */
bool ck_build_find_client(const char *program, char **client, GError **error);
/* The file of TensileLite's module rocisa: on PYTHONPATH, else in the build of `client`, which may
 * be NULL, else in any. */
bool ck_build_find_module(const char *program, const char *client, char **module, GError **error);

/* The folder that Python imports that module from. The caller frees it. */
char *ck_build_module_path(const char *module);
