/* Which of a tree's cache entries are the user's, and so must survive a new cache. CMake does not
 * tell them from what it found itself. So ck keeps a copy of the cache that its own CMake run left:
 * what differs later was edited, and in a tree with no such copy every entry may have been. */
#pragma once

#include "base/proc.h"
#include "tree/choices.h"

#define CK_TREE_CACHE_COPY CK_TREE_STATE_DIR "/last-cache.txt"

/* Call after each CMake run that left a cache. */
bool ck_kept_values_save_copy(const CkTree *tree, GError **error);
/* Call before removing the cache on purpose. */
bool ck_kept_values_remove_copy(const CkTree *tree, GError **error);

/* Brings `choices` up to date with what others have done to the cache: edited it, or deleted it to
 * start afresh. */
void ck_kept_values_note_edits(const CkTree *tree, CkChoices *choices);

/* What a new cache in the same tree is to start with, as defines. */
GPtrArray *ck_kept_values_for_new_cache(const CkTree *tree, const CkChoices *choices);

/* For a new cache in the same tree. Gives `cmake` the variables, such as CXXFLAGS, that filled the
 * earlier cache and are not set now, and notes in `choices` those that are. */
void ck_kept_values_add_environment(const CkTree *tree, CkChoices *choices, CkProc *cmake);

/* All of the tree's entries that a second tree can share, as defines. */
GPtrArray *ck_kept_values_for_second_tree(const CkTree *tree);

/* Takes out the compilers, and the programs that CMake finds beside them, unless -D named them. */
void ck_kept_values_drop_compilers(GPtrArray *kept, const CkChoices *choices);

/* Takes out what the preset in `choices` gave. */
void ck_kept_values_drop_preset(GPtrArray *kept, const CkChoices *choices);
