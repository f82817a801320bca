/* A new tree in a linked git work tree starts with the options of the main checkout's. */
#pragma once

#include "tree/configure.h"

typedef struct {
    CkConfigureRequest request; /* borrows from the rest, and from the one it was made of */
    GPtrArray *defines;
    GPtrArray *initial_caches;
    char *preset;
    char *generator;
} CkInherited;

/* Fills `inherited`, which starts as {0}, and says so. If this is not the first configure of such a
 * tree, or `request` has options of its own, the result's request is the same. */
void ck_inherit_options(const CkTree *tree, const CkConfigureRequest *request,
                        CkInherited *inherited);
void ck_inherited_clear(CkInherited *inherited);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkInherited, ck_inherited_clear)

/* Call after configuring. A work tree's container does not mount the main checkout, so the main
 * checkout's container leaves a copy of its options in the home that they share. */
void ck_inherit_leave_copy(const CkTree *tree);
