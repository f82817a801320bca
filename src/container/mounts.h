/* The host's folders that a new container sees. */
#pragma once

#include "container/spec.h"

/* Adds the checkout, what git needs beside it, the build directory and the user's own mounts. */
bool ck_mounts_add(const CkSpec *spec, CkProc *run, GError **error);
