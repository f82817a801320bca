/* The cache variables that ck gives CMake: the GPU, the compiler, the build type, the data types.
 */
#pragma once

#include "base/proc.h"
#include "tree/choices.h"
#include "tree/configure.h"
#include "tree/languages.h"
#include "tree/presets.h"

/* All that has a say. */
typedef struct {
    const CkTree *tree;
    const CkConfigureRequest *request;
    CkLanguages languages;
    CkPreset *preset; /* may be NULL */
    bool preset_beats_cache;
    GHashTable *cache;  /* the earlier values that still count; may be empty */
    CkChoices *choices; /* the earlier ones, brought up to date */
    const char *generator;
    bool keeps_compiler; /* CMake has settled on the one in `cache` */

    bool changes_compiler;   /* found out: CMake would drop its cache and our values with it */
    bool lacks_gpu_compiler; /* found out */
} CkConfigureSources;

/* Adds -D options to `cmake`, and says what was detected or guessed. Changes nothing on disk. */
bool ck_configure_add_values(CkConfigureSources *sources, CkProc *cmake, GError **error);
