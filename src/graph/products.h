/* What `all` makes that a program can load or start. */
#pragma once

#include "graph/manifest.h"

typedef struct {
    const CkNode *node;
    bool is_program;
} CkProduct;

/* Of CkProduct: programs, shared libraries, and what custom commands write for custom targets. */
GArray *ck_products_list(CkManifest *manifest);
