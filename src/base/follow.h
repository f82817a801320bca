#pragma once

#include "base/error.h"
#include "base/fd.h"

/* As `tail -F`: copies to stdout what is added to the file, until interrupted. One that replaces it
 * is followed from its start. Takes `*file`, which is open on `path`, or -1. */
bool ck_follow_file(const char *path, CkFd *file, GError **error);
