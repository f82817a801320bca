/* One build tree of one project. It is only data: configuring, building and testing are functions
 * that take it, and a process may hold any number of them. */
#pragma once

#include "base/error.h"
#include "base/fd.h"
#include "tree/presets.h"

#include <sys/stat.h>

/* ck's own files in a build directory live in this folder. */
#define CK_TREE_STATE_DIR ".ck"
#define CK_TREE_BUILD_LOG CK_TREE_STATE_DIR "/build.log"
#define CK_TREE_LOCK CK_TREE_STATE_DIR "/lock"

typedef struct {
    char *root;         /* the project's real path; NULL outside a project */
    char *dir;          /* the build directory's real path; it need not exist */
    bool any_source;    /* it was named outright, so it may be another project's */
    bool root_is_named; /* by -S, so a command that ck suggests must name it too */
    bool is_at_ref;     /* its source is another checkout than the one that a git hook is about */
    GHashTable *cache;  /* CMakeCache.txt as name -> value; empty when there is none */
    GHashTable *types;  /* name -> type, as "BOOL" or "INTERNAL" */
    char
        *configuration; /* of a multi-config tree, the one that build.ninja stands for; else NULL */
    char *build_type;   /* of any other tree, as build.ninja says; may be NULL */
    /* What the user's name for a preset stands for; each may be NULL. The tree itself may still be
     * configured with another. */
    CkPreset *preset;
    CkPreset *build_preset;
    CkPreset *test_preset;
    CkFd lock;              /* -1 unless it is held */
    struct stat cache_file; /* private: as it was when it was read */
} CkTree;

/* Reads, and changes nothing. Never NULL. tree/locate.h finds `dir` from a user's options. */
CkTree *ck_tree_new(const char *root, const char *dir);
/* Releases the lock too. */
void ck_tree_free(CkTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTree, ck_tree_free)

/* Call after CMake may have run. Values that were borrowed from the tree are then gone. */
void ck_tree_reload(CkTree *tree);

/* A cache variable's value, borrowed; NULL when it is not set. */
const char *ck_tree_value(const CkTree *tree, const char *name);

/* Any file in the format of CMakeCache.txt, as name -> value; empty when it cannot be read. */
GHashTable *ck_tree_read_cache_file(const char *path);

/* The build directory as the tree's own files write it, which may be a container's path. */
const char *ck_tree_cmake_dir(const CkTree *tree);

/* The entries that a person could have set, sorted by name, as in tree/defines.h. */
GPtrArray *ck_tree_settable_entries(const CkTree *tree);

/* As "Release": the one that was generated. NULL or empty when it has none. */
const char *ck_tree_build_type(const CkTree *tree);

/* False when its cache names another generator, such as Unix Makefiles. */
bool ck_tree_is_for_ninja(const CkTree *tree);

/* False too once CMakeCache.txt has been deleted, which is how people start CMake afresh. */
bool ck_tree_is_configured(const CkTree *tree);

/* Takes the lock unless it is held, making the folder if need be. Waits for another holder, says
 * so, and reloads what that one may have changed. */
bool ck_tree_lock(CkTree *tree, GError **error);
void ck_tree_unlock(CkTree *tree);
