/* Unless our launcher has completed it, ninja's record of an object lacks the headers that only a
 * device pass reads. This has ninja compile such an object again when one of them has changed. */
#pragma once

#include "tree/tree.h"

/* Marks those objects in .ninja_log. `is_due` tells whether `targets` (strings; none stands for
 * `all`) need one that ninja would not compile for any other reason. With `remembers`, what was
 * found is stored for the next check. The caller holds the lock. */
bool ck_device_headers_check(const CkTree *tree, const GPtrArray *targets, bool remembers,
                             bool *is_due, GError **error);
