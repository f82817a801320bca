/* The sizes that logic files have been tuned for. */
#pragma once

#include "tune/log/tally.h"

/* Adds to the set `known` those of `shapes` (CkShape) that have a row in a logic file at `path`, a
 * file or folder, whose kernels can run them. With an `architecture`, only its files count. */
bool ck_known_sizes_find(const char *path, const char *architecture, const GPtrArray *shapes,
                         GHashTable *known, GError **error);
