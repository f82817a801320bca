/* Whether a tree's commands are for the GPUs and the build type that the user asked for. */
#pragma once

#include "tree/choices.h"

/* Checks what `choices` has as unverified, and saves them without it once it holds. So a tree that
 * failed goes on failing until it is cured, or configured without that request. */
bool ck_tree_verify(const CkTree *tree, CkChoices *choices, GError **error);

bool ck_tree_is_unverified(const CkTree *tree);

/* CMake's own, and then NULL. */
extern const char *const ck_build_types[];

/* Whether CMake itself has flags for this build type, or means it to have none. */
bool ck_build_type_is_standard(const char *type);

/* Whether `defines` give some compiler flags for this build type. */
bool ck_build_type_has_flags(const char *type, const GPtrArray *defines);

/* Sets an error about a build type that nobody has flags for. False when no standard one is near
 * enough to be what was meant. */
bool ck_build_type_explain_unknown(const char *type, GError **error);
