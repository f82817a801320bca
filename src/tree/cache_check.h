/* Which compilers sccache can cache depends on its version, and it passes the others on in silence.
 */
#pragma once

#include "tree/tree.h"

/* Has `sccache` compile a small file with the compiler of the tree's GPU code. Fails unless that
 * hits, and misses after an edit that only one pass sees. A tree without GPU code passes. */
bool ck_cache_check_sccache(const CkTree *tree, const char *sccache, GError **error);
