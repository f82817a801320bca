/* Which build tree a user means. */
#pragma once

#include "tree/tree.h"

typedef struct {
    const char *root;         /* may be NULL when `dir` is given */
    const char *dir;          /* may be NULL */
    bool any_source;          /* as in CkTree */
    const char *preset;       /* may be NULL */
    CkPresetKind preset_kind; /* the one meant where several kinds have that name */
    bool preset_is_default;   /* from a settings file, so weaker than the preset configured last */
    bool ignores_last;        /* take no notice of the preset configured last */
} CkTreeOptions;

/* The tree in `dir`; else in the preset's folder; else in that of the preset configured last; else
 * in ROOT/build. */
CkTree *ck_tree_open(const CkTreeOptions *options, GError **error);

/* Call after configuring the tree that `options` opened, so that `ck build` goes on in it. */
bool ck_tree_remember(const CkTree *tree, const CkTreeOptions *options, GError **error);
