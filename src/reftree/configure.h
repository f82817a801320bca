/* Running CMake in a tree at a ref. */
#pragma once

#include "reftree/options.h"
#include "reftree/store.h"

/* Configures `tree`, which is in `slot`, as if for the first time, but keeps what was built.
 * CMake's output goes to a log. Fails if the tree would build files outside the slot. */
bool ck_ref_configure(CkTree *tree, const CkTree *user_tree, const CkRefOptions *options,
                      CkRefSlot *slot, GError **error);
