/* How to configure another checkout of a project as one tree of it is. It gets what the user chose
 * and what CMake found on the machine. The defaults of the project's options stay its own. */
#pragma once

#include "base/path_map.h"
#include "tree/tree.h"

typedef struct {
    GPtrArray *defines;        /* as in tree/defines.h */
    GPtrArray *initial_caches; /* the paths after -C */
    GPtrArray *assumed;        /* the names among `defines` that may hold the project's defaults */
    GPtrArray *edited;         /* the names that were set without ck, by the user or by CMake */
    GPtrArray *undecided;      /* those of them that ck_defaults_withhold could not judge */
    GPtrArray *environment;    /* defines: variables such as CXXFLAGS, which filled the cache */
    CkPreset *preset;          /* for its environment; may be NULL */
} CkRefOptions;

/* `map` leads from the paths of `tree` to those of the other checkout, whose files are in place.
 * `options` starts as {0}. */
bool ck_ref_options_read(const CkTree *tree, const CkPathMap *map, CkRefOptions *options,
                         GError **error);
void ck_ref_options_clear(CkRefOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkRefOptions, ck_ref_options_clear)

/* Differs when the options do. The caller frees it. */
char *ck_ref_options_hash(const CkTree *tree, const CkRefOptions *options);
