/* Files that git ignores have no earlier version to compare with, so their times decide. */
#pragma once

#include "graph/changes.h"
#include "tree/tree.h"

/* Fills `changes->ignored` with those that were written since the commit was made, or since the
 * tree was last built. `for_tests` takes the time of ck_ignored_note_pass instead, if there is one.
 */
bool ck_ignored_find(CkChanges *changes, const CkTree *tree, bool for_tests, GError **error);

/* The set of those `paths` (absolute strings) that the checkout at `top` ignores, or would if they
 * were there. */
GHashTable *ck_ignored_among(const char *top, const GPtrArray *paths);

/* Records that all tests that any of them can affect have passed, in a run that began at `started`,
 * from g_get_real_time. */
void ck_ignored_note_pass(const CkTree *tree, int64_t started);
