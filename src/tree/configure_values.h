/* The cache variables that ck gives CMake: the GPU, the compiler, the build type, the data types.
 * What the user's options ask for wins; ck's defaults fill in only what nobody has set. */
#pragma once

#include "base/proc.h"
#include "host/gpu.h"
#include "tree/configure.h"

#define CK_FALLBACK_GPU "gfx950"

/* Where a variable can get its value, the strongest first. */
typedef enum {
    CK_FROM_DEFINE, /* -D, just now */
    CK_FROM_PRESET, /* one that was named just now */
    CK_FROM_CACHE,  /* or kept from an earlier one */
    CK_FROM_FILES,  /* any other preset, -C and the toolchain file */
    CK_FROM_NOWHERE,
} CkValueSource;

/* All that has a say. Everything is borrowed. */
typedef struct {
    const CkConfigureRequest *request;
    const GPtrArray *defines[CK_FROM_NOWHERE]; /* each may be NULL */
    GHashTable *environment;                   /* the preset's; may be NULL */
    const CkTree *earlier_tree;                /* the one that CK_FROM_CACHE is of */
    bool is_multi_config;
    bool keeps_cache;
    bool takes_defaults; /* else they would change a tree that the user has set up */
    bool was_guessed;    /* the GPU is chosen again */
    bool knows_vendor;   /* from an earlier CMake run */
    CkVendor vendor;
} CkValueSources;

typedef struct {
    GPtrArray *defines;
    CkVendor vendor;
    char *named_gpu;        /* the list that an option or a setting gave; may be NULL */
    char *named_build_type; /* likewise */
    bool gpu_guessed;
    char *rocm_compiler; /* as the C++ compiler, where nobody named one; may be NULL */
    bool lacks_gpu_compiler;
} CkValues;

void ck_values_clear(CkValues *values);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkValues, ck_values_clear)

/* Fills `values`, which starts as {0}, and adds to the environment of `cmake`. */
bool ck_values_choose(const CkValueSources *sources, CkValues *values, CkProc *cmake,
                      GError **error);
