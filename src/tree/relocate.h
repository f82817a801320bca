/* The values of one tree's options, for a tree of another checkout of the project. */
#pragma once

#include "base/path_map.h"
#include "tree/tree.h"

/* `value` is a list of the variable `name` in `tree`, and `map` leads from that tree's folders to
 * the other's. Paths follow it, except those of inputs that only `tree`'s side has. Folders for
 * output always come to lie on the other side. The caller frees the result. */
char *ck_relocate_list(const CkTree *tree, const CkPathMap *map, const char *name,
                       const char *value, const char *separator);

/* Whether `path` is where find_package found something that is not built in `tree`. */
bool ck_is_package_dir(const CkTree *tree, const char *path);
