/* The host's folders that a new container sees. */
#pragma once

#include "container/spec.h"

/* Adds the checkout, what git needs beside it, the build directory and the user's own mounts. */
bool ck_mounts_add(const CkSpec *spec, CkProc *run, GError **error);

/* Makes the places in the checkout that the user's mounts go on. Left to the engine, they would be
 * root's. `at_workspace` says that the checkout is at /workspace too. */
void ck_mounts_make_points(const GPtrArray *options, const char *root, bool at_workspace);
