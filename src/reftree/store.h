/* The folders that hold trees at refs. They are in the user's cache folder, since a project's globs
 * would find a second copy of its sources anywhere below its own. */
#pragma once

#include "tree/tree.h"

enum {
    CK_REF_TREES_PER_TREE = 3,
    CK_REF_MOST_TREES = 4, /* of the user's, that have trees at refs */
};

/* A place for one tree at a ref, and the record of what is there. */
typedef struct {
    char *dir;
    char *ref;            /* as it was last asked for; may be NULL */
    char *commit;         /* the one that is wholly checked out; else NULL */
    char *options;        /* a hash of what it was wholly configured with; else NULL */
    GPtrArray *generated; /* the files that CMake wrote, from the build folder; NULL if unknown */
    int64_t used;
} CkRefSlot;

/* Keeps every other ck from the slots of `tree`, and drops those of trees that have gone or were
 * used longest ago. */
bool ck_ref_store_lock(const CkTree *tree, CkFd *lock, GError **error);

/* The slot that has `commit`; else the one that had `ref`; else a new one; else the oldest. */
CkRefSlot *ck_ref_store_choose(const CkTree *tree, const char *ref, const char *commit);
bool ck_ref_slot_save(CkRefSlot *slot, GError **error);
void ck_ref_slot_free(CkRefSlot *slot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkRefSlot, ck_ref_slot_free)

/* Removes all of the tree's slots, and says so. Waits for whoever uses one. On the host that
 * includes those in the home of the project's containers. */
bool ck_ref_store_remove(const CkTree *tree, GError **error);
