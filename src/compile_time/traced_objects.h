/* Which objects of a tracing tree belong to a target. */
#pragma once

#include "base/error.h"
#include "tree/tree.h"

typedef struct {
    char *name;   /* its source, as far as the object's path tells */
    char *traces; /* the folder */
} CkTracedObject;

/* The traced objects (CkTracedObject) that `target` needs, in an array that owns them. Removes
 * those that have lost their traces, so that they are built again. `*untraced` counts the objects
 * of other compilers. Gives CK_ERROR_NOT_FOUND when there is no such target. */
GPtrArray *ck_traced_objects(const CkTree *tree, const char *target, guint *untraced,
                             GError **error);
