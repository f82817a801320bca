/* The sizes that logic files have been tuned for. */
#pragma once

#include "tune/log/tally.h"

typedef struct {
    const char *architecture; /* NULL when unknown */
    int64_t cu_count;         /* 0 when unknown */
} CkTargetGpu;

/* Adds to the set `known` those of `shapes` (CkShape) that have a row in a logic file at `path`, a
 * file or folder, whose kernels can run them. Files for the GPU's number of compute units count, or
 * where there are none, those for any number. Fails when too little is known of the GPU to tell. */
bool ck_known_sizes_find(const char *path, const CkTargetGpu *gpu, const GPtrArray *shapes,
                         GHashTable *known, GError **error);
