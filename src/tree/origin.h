/* Where a tree was configured: on the host, or in which container. */
#pragma once

#include "tree/tree.h"

#define CK_TREE_ORIGIN CK_TREE_STATE_DIR "/origin.json"

/* Records that the tree is being configured here. */
bool ck_tree_record_origin(const CkTree *tree, GError **error);

/* The container that ck configured the tree in, or NULL. The caller frees it. */
char *ck_tree_origin_container(const CkTree *tree);

/* The name of that container's image, or NULL if it is not known. The caller frees it. */
char *ck_tree_origin_image(const CkTree *tree);

/* Whether ck configured the tree in a container and this is the host, or the reverse. */
bool ck_tree_is_from_other_side(const CkTree *tree);

/* Whether ck configured the tree in another image than this container's. */
bool ck_tree_is_from_other_image(const CkTree *tree);

/* Whether its source is /workspace, as in the containers of Composable Kernel's scripts. */
bool ck_tree_is_at_workspace(const CkTree *tree);
