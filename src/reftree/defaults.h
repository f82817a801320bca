/* A tree at a ref is given some values of the user's cache that may be the project's own defaults.
 * A change to one of those shows in no comparison of the two trees, so the code is compared. */
#pragma once

#include "graph/changes.h"
#include "reftree/difference.h"

/* The name of such a variable, whose default `changes` may have altered; else NULL. Borrowed. */
const char *ck_defaults_find_changed(const CkDifference *difference, const CkChanges *changes);
