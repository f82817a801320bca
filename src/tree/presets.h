/* CMake's presets: CMakePresets.json, CMakeUserPresets.json and what they include.
 * ck reads them itself because the host of a container may have no CMake. */
#pragma once

#include "format/json.h"

#define CK_PRESETS_MAX_FILE_BYTES ((size_t)16 * 1024 * 1024)
enum {
    CK_PRESETS_MAX_FILES = 256,
    CK_PRESETS_MAX_DEPTH = 64, /* of inheritance, and of variables that name variables */
    CK_PRESETS_MAX_VALUE_BYTES = 64 * 1024,
};

typedef enum {
    CK_PRESET_CONFIGURE,
    CK_PRESET_BUILD,
    CK_PRESET_TEST,
    CK_PRESET_KINDS,
} CkPresetKind;

/* With inheritance applied and macros expanded. */
typedef struct {
    CkPresetKind kind;
    char *name;
    char *description;       /* may be NULL */
    char *binary_dir;        /* absolute; NULL when the preset names none */
    char *generator;         /* may be NULL */
    GHashTable *variables;   /* cache variable -> value, CMAKE_TOOLCHAIN_FILE included */
    GHashTable *environment; /* with what a build or test preset takes from its configure preset */
    bool
        depends_on_release; /* its format is so new that CMake's releases may read it differently */

    /* Of build and test presets. */
    char *configure_preset;
    char *configuration;        /* may be NULL */
    GPtrArray *targets;         /* of strings */
    GPtrArray *ninja_arguments; /* of strings: nativeToolOptions */
    unsigned jobs;              /* 0 when it names none */
    bool cleans_first;
    bool verbose;

    /* Of test presets. */
    char *output_log; /* absolute; may be NULL */
    bool is_quiet;
    bool only_lists;
    bool may_select_nothing;
} CkPreset;

void ck_preset_free(CkPreset *preset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkPreset, ck_preset_free)

/* The presets that can be used here, of CkPreset: by kind, and the project's before the user's.
 * Gives CK_ERROR_NOT_FOUND when `root` has neither file. */
GPtrArray *ck_presets_load(const char *root, GError **error);

/* One configure preset; a wrong name gets the nearest real ones. */
CkPreset *ck_preset_load(const char *root, const char *name, GError **error);

/* Finds what `name` means to a command that prefers one kind of preset: a configure preset, and the
 * build and test presets of that name which use it. Those two may be NULL. The caller frees each.
 */
bool ck_presets_select(const char *root, const char *name, CkPresetKind preferred,
                       CkPreset *selected[CK_PRESET_KINDS], GError **error);
