/* What the user chose for a build tree that CMake's cache does not tell apart from what CMake
 * found. It lets a tree be made afresh the same way. */
#pragma once

#include "tree/tree.h"

#define CK_TREE_CHOICES CK_TREE_STATE_DIR "/configure.json"

typedef struct {
    char *preset;              /* may be NULL */
    bool preset_asked;         /* by a flag or a variable, not by a settings file */
    GPtrArray *defines;        /* as in tree/defines.h, one for each name */
    GPtrArray *initial_caches; /* the paths after -C */
    GPtrArray *environment;    /* defines: variables such as CXXFLAGS, which filled the cache */
    GPtrArray *edited;         /* the names of cache entries that were set without ck */
    GPtrArray *preset_values;  /* defines: what the preset said when it was applied */
    GPtrArray *pending; /* defines: those for a new cache, until CMake has succeeded with them */
    bool cache;         /* --cache */
    bool gpu_guessed;   /* no GPU was named or found, so the next command looks again */
    char *gpu_variable; /* what the environment asked for at that time; may be NULL */
    GPtrArray *foreign; /* names that were in the folder before it became a build tree */

    /* What was asked for, until the generated commands have been seen to hold it; may be NULL. */
    char *unverified_gpu;
    char *unverified_build_type;
    bool allows_other_gpus; /* beside those, since only a settings file named them */
} CkChoices;

/* Empty for a tree that ck has not configured. NULL for a damaged or newer file. */
CkChoices *ck_choices_load(const char *build_dir, GError **error);
CkChoices *ck_choices_new(void);
bool ck_choices_save(const CkChoices *choices, const char *build_dir, GError **error);
void ck_choices_free(CkChoices *choices);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkChoices, ck_choices_free)

/* Whether the tree is to change to `preset`, which may be NULL. One that `is_default`, from a
 * settings file, takes the place only of another such. */
bool ck_choices_switch_preset(const CkChoices *choices, const char *preset, bool is_default);

/* Whether the user set this variable, with -D or without ck. */
bool ck_choices_has_own_value(const CkChoices *choices, const char *name);
