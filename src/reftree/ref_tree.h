/* A tree at a ref: the project at another commit, configured as the user's tree is, in a folder of
 * ck's own that lasts between calls. Nothing of the user's is written. */
#pragma once

#include "base/path_map.h"
#include "builder/ninja.h"
#include "graph/changes.h"

typedef struct {
    CkTree *tree;         /* locked; configured, except under --dry-run */
    char *commit;         /* the whole id */
    char *label;          /* for people: "main (1a2b3c4d)" */
    CkPathMap *from_user; /* the user's source and build paths to this tree's */
    CkPathMap *to_user;   /* and back, as the user's tree spells them */
    /* These two are NULL when --dry-run has held back some of the work. Of strings. */
    GPtrArray *generated; /* the files that CMake wrote, from the build folder */
    GPtrArray *assumed; /* cache variables it was given that may hold the user's side's defaults */
    CkChanges *changes; /* from it to the user's files; NULL unless it is to be built */
    CkFd lock;
} CkRefTree;

/* Whether `ref` names a commit of the project's repository. */
bool ck_ref_is_commit(const CkTree *user_tree, const char *ref);

/* `user_tree` is configured; if its lock is wanted, take that first. `name` is any revision, or
 * "REF..." for where HEAD left REF. Checks out and configures only what is not there yet, with a
 * note. Until the result is freed, no other call for `user_tree` returns, even in this process. */
CkRefTree *ck_ref_tree_open(const CkTree *user_tree, const char *name, GError **error);
/* The same for one that is not to be built. It gets every value that may be the user's, and so the
 * caller sees to `assumed`. */
CkRefTree *ck_ref_tree_open_to_read(const CkTree *user_tree, const char *name, GError **error);
void ck_ref_tree_free(CkRefTree *ref);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkRefTree, ck_ref_tree_free)

/* ck_ninja_build, with errors that name the commit. Fails too if it has used a changed file of
 * the user's in place of its own. */
bool ck_ref_tree_build(CkRefTree *ref, const CkNinjaRequest *request, CkNinjaResult *result,
                       GError **error);
