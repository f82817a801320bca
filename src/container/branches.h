/* What git knows of a checkout's branches. Arrays hold strings. */
#pragma once

#include <glib.h>

/* The current one included. NULL when git cannot say. */
GPtrArray *ck_branches_list(const char *checkout);

/* The names that `branch`, or with NULL any branch, had before `git branch -m`. NULL when git
 * cannot say, as when it keeps no reflogs. */
GPtrArray *ck_branches_former_names(const char *checkout, const char *branch);
