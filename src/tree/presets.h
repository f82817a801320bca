/* CMake's configure presets: CMakePresets.json, CMakeUserPresets.json and what they include.
 * ck reads them itself because the host of a container may have no CMake. */
#pragma once

#include "format/json.h"

#define CK_PRESETS_MAX_FILE_BYTES ((size_t)16 * 1024 * 1024)
enum {
    CK_PRESETS_MAX_FILES = 256,
    CK_PRESETS_MAX_DEPTH = 64, /* of inheritance, and of variables that name variables */
    CK_PRESETS_MAX_VALUE_BYTES = 64 * 1024,
};

/* With inheritance applied and macros expanded. */
typedef struct {
    char *name;
    char *description;     /* may be NULL */
    char *binary_dir;      /* absolute; NULL when the preset names none */
    char *generator;       /* may be NULL */
    GHashTable *variables; /* cache variable -> value, CMAKE_TOOLCHAIN_FILE included */
    GHashTable *environment;
} CkPreset;

void ck_preset_free(CkPreset *preset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkPreset, ck_preset_free)

/* The presets that can be used here, of CkPreset, the project's before the user's. Gives
 * CK_ERROR_NOT_FOUND when `root` has neither file. */
GPtrArray *ck_presets_load(const char *root, GError **error);

/* One of them; a wrong name gets the nearest real ones. */
CkPreset *ck_preset_load(const char *root, const char *name, GError **error);
