/* What the commands that CMake generated really hold, whatever was asked for and whatever the cache
 * says: a project is free to ignore or override both. */
#pragma once

#include "host/gpu.h"
#include "tree/tree.h"

typedef struct {
    /* For each CkVendor, of strings as CMake takes them: "gfx90a:xnack+"; "90", "80-real". */
    GPtrArray *gpus[2];
    /* The variable of flags, as "CMAKE_CXX_FLAGS", for GPU code whose command names no GPU and so
     * gets the compiler's default one; or NULL. */
    char *default_gpu_flags;
    GHashTable *compilers;   /* language -> path */
    bool names_gpu_language; /* some command has -x hip, or CUDA's */
    bool has_type_flags;     /* some command has -O or -g, as a build type gives it */
} CkCommands;

/* Never NULL: a tree without a readable build.ninja has no commands. */
CkCommands *ck_commands_read(const CkTree *tree);
void ck_commands_free(CkCommands *commands);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkCommands, ck_commands_free)

bool ck_commands_have_gpu_code(const CkCommands *commands);

/* For people: "gfx90a, gfx942", "sm_90", "the compiler's default GPU". The caller frees it. */
char *ck_commands_describe_gpus(const CkCommands *commands);
