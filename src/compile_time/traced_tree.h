/* A build tree beside the user's, with its settings, in which clang's compiles are traced. */
#pragma once

#include "tree/configure.h"

#include <stdint.h>

#define CK_TRACED_TREE_SUFFIX "-trace"
/* In the command of every traced compile. */
#define CK_TRACED_SCRIPT CK_TREE_STATE_DIR "/trace-compile"

typedef struct {
    CkConfigureRequest configure; /* `like_tree` is the user's */
    int64_t granularity_us;       /* -1 for the one that the tree has */
    bool keep_settings;           /* of a tree that is configured, although the user's differ */
} CkTracing;

/* The tracing tree that belongs to the user's. */
CkTree *ck_traced_tree_new(const CkTree *user_tree);

/* Takes the tree's lock and configures it, unless it is up to date. Fills in the granularity, and
 * sets what ninja needs in ck's environment. */
bool ck_traced_tree_prepare(CkTree *tree, CkTracing *tracing, GError **error);
