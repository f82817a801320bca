/* Which programs a run can have started, going by the code that it is made of. inotify does not
 * tell who opened a file, and people run a tree's other programs meanwhile. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether the file is a dynamically linked program for the CPU. */
bool ck_is_host_program(const char *path);

/* Takes from `paths` those that a run can have used: all, unless its code starts no programs, and
 * then those that the code names. That code is in `programs`, which were started, and `loaded`.
 * All three hold strings. */
void ck_remove_possible_children(GPtrArray *paths, const GPtrArray *programs,
                                 const GPtrArray *loaded);
