/* A tree's targets, and the one way from a target to its files. */
#pragma once

#include "tree/tree.h"

/* The names of CMake's targets, sorted. Loads build.ninja only in a tree that is not CMake's. */
GPtrArray *ck_graph_targets(const CkTree *tree, GError **error);

/* Adds the nearest real targets to the error about an unknown one. */
void ck_graph_suggest_targets(const CkTree *tree, const char *unknown, GError **error);

/* Adds to `paths` (strings) the target's program or library; failing that, its objects. Asks
 * neither CMake nor ninja, so it also works on the host of a container. */
bool ck_graph_target_files(const CkTree *tree, const char *target, GPtrArray *paths,
                           GError **error);

typedef enum {
    CK_LOOK_IN_BIN,
    CK_LOOK_ANYWHERE,   /* BUILD/bin, then wherever the target puts it */
    CK_LOOK_FOR_NEWEST, /* likewise, but BUILD/bin may hold a leftover */
} CkProgramSearch;

/* The path of the target's program, or NULL when there is none. The caller frees it. */
char *ck_graph_target_program(const CkTree *tree, const char *target, CkProgramSearch search);
