/* Configuring a build tree with CMake. docs/reference/build.md says which value wins. */
#pragma once

#include "tree/cmake_output.h"

typedef enum {
    CK_CONFIGURE_UPDATE, /* in place, keeping what the cache holds */
    CK_CONFIGURE_REDO,   /* remove what CMake and ninja made, and keep the user's earlier choices */
    CK_CONFIGURE_FRESH,  /* as cmake --fresh, which forgets them */
    CK_CONFIGURE_CLEAN,  /* remove the whole tree, and forget them */
} CkConfigureMode;

/* Each may be NULL. Lists take commas or semicolons. */
typedef struct {
    const char *gpu;
    const char *build_type;
    const char *dtypes;
} CkConfigureValues;

/* {0} configures with ck's defaults. */
typedef struct {
    CkConfigureMode mode;
    const char *preset;
    bool preset_is_default;          /* nobody asked for it just now, so the cache is stronger */
    CkConfigureValues asked;         /* stronger than a preset and the cache */
    CkConfigureValues defaults;      /* weaker than both */
    const char *gpu_origin;          /* the option or variable that gave asked.gpu, for messages */
    const char *gpu_variable;        /* the environment's list, even where --gpu overrides it */
    const char *generator;           /* may be NULL */
    const GPtrArray *initial_caches; /* of absolute paths, as after -C */
    const GPtrArray *defines;        /* of "NAME=value", as after -D; the strongest */
    bool cache;                      /* put sccache or ccache in front of the compilers */
    /* Another tree of this project, whose cached settings this one takes, less its compiler
     * launchers. It is only read, and need not exist. */
    const CkTree *like_tree;
    const char *workload_dir; /* saved profiles, which a removal must keep */
    bool to_stderr;           /* keep stdout free */
    CkRemarkFunc show_remark; /* to keep CMake brief; NULL passes on all that it prints */
} CkConfigureRequest;

/* Checks everything that it can before it removes or makes anything, then runs CMake, whose status
 * a failure has. Also fails when the commands are not for the GPUs or the build type asked for.
 * Takes the tree's lock and leaves it held, so that the caller can go on to build. */
bool ck_tree_configure(CkTree *tree, const CkConfigureRequest *request, GError **error);
