/* How what CMake generated in the user's tree differs from what it did in a tree at a ref. Paths
 * are those of the user's side, and the two trees' own folders make no difference. */
#pragma once

#include "graph/manifest.h"
#include "reftree/ref_tree.h"

typedef struct {
    const CkTree *tree;
    CkRefTree *ref;
    CkManifest *manifest; /* of `ref` */
} CkDifference;

/* Sets up the tree at the ref `name` if need be, and holds it until the result is freed. */
CkDifference *ck_difference_new(const CkTree *tree, const char *name, GError **error);
void ck_difference_free(CkDifference *difference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkDifference, ck_difference_free)

/* How a node of the user's `manifest` differs, as "is new"; NULL when it does not. */
const char *ck_difference_of_node(const CkDifference *difference, CkManifest *manifest,
                                  const CkNode *node);

/* Whether the tree at the ref has the file at `path` too, with the same contents. */
bool ck_difference_has_same_file(const CkDifference *difference, const char *path);

/* The files that CMake wrote for the project's own use, and that differ or have gone. Of strings.
 */
GPtrArray *ck_difference_list_generated(const CkDifference *difference);
