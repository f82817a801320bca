/* A tree at a ref is given some values of the user's cache that may be the project's own defaults.
 * A change to one of those shows in no comparison of the two trees, so the code is compared. */
#pragma once

#include "reftree/options.h"
#include "reftree/ref_tree.h"

/* The name of such a variable, whose default `changes` may have altered; else NULL. Borrowed. */
const char *ck_defaults_find_changed(const CkRefTree *ref, const CkChanges *changes);

/* Moves the defines of such variables from `options` to `withheld`, so that the commit has its own
 * defaults, unless the value is plainly the user's choice. Fails if `user_tree` has kept a default
 * of the commit's that its own code no longer gives. */
bool ck_defaults_withhold(const CkRefTree *ref, const CkTree *user_tree, CkRefOptions *options,
                          GPtrArray *withheld, GError **error);

/* Once `ref` is configured, says which of `withheld` came out differently. Fails for one that may
 * have been the user's choice. */
bool ck_defaults_check(const CkRefTree *ref, const CkTree *user_tree, const CkRefOptions *options,
                       const GPtrArray *withheld, GError **error);

/* Adds to `error` how to say that the values in `withheld` are choices. */
void ck_defaults_hint(const CkTree *user_tree, const GPtrArray *withheld, GError **error);
