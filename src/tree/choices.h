/* What the user chose for a build tree that CMake's cache does not tell apart from what CMake
 * found. It lets a tree be made afresh the same way. */
#pragma once

#include "tree/tree.h"

#define CK_TREE_CHOICES CK_TREE_STATE_DIR "/configure.json"

typedef struct {
    char *preset;             /* may be NULL */
    bool preset_asked;        /* by a flag or a variable, not by a settings file */
    GPtrArray *defines;       /* of "NAME=value" and "NAME:TYPE=value", one for each name */
    GPtrArray *preset_values; /* of "NAME=value": what the preset said when it was applied */
    GPtrArray *pending; /* of "NAME=value": ck's values, until CMake has written them to a cache */
    bool cache;         /* --cache */
    bool gpu_guessed;   /* no GPU was named or found, so the next configure looks again */
    GPtrArray *foreign; /* names that were in the folder before it became a build tree */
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

/* Replaces any earlier one of the same name. */
void ck_choices_define(CkChoices *choices, const char *define);

/* The value that the last of `defines` (may be NULL) gives `name`, borrowed; or NULL. */
const char *ck_defines_lookup(const GPtrArray *defines, const char *name);
