/* Whether another of the user's builds on this machine compiles. One in another container shows
 * only by its lock on a file that all containers share. */
#pragma once

#include "base/fd.h"

/* That file, or -1, as for a user who has never had a container. */
CkFd ck_neighbours_open(void);

void ck_neighbours_announce(int shared_file, bool compiling);

/* Call while none of our own compilers runs. */
bool ck_neighbours_compile(int shared_file);
