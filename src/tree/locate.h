/* Which build tree a user means. */
#pragma once

#include "tree/tree.h"

/* In ROOT/build, whichever tree it names. */
#define CK_TREE_LAST_PRESET CK_TREE_STATE_DIR "/current.json"

typedef struct {
    const char *root;         /* may be NULL when `dir` is given */
    const char *dir;          /* may be NULL */
    bool root_is_named;       /* as in CkTree */
    bool any_source;          /* as in CkTree */
    const char *preset;       /* may be NULL */
    CkPresetKind preset_kind; /* the one meant where several kinds have that name */
    bool preset_is_default;   /* from a settings file, so weaker than the preset configured last */
    bool removes;             /* never go on to another tree because the last one has gone */
    bool ignores_last;        /* take no notice of the preset configured last */
} CkTreeOptions;

/* The tree in `dir`; else in the preset's folder; else in that of the preset configured last; else
 * in ROOT/build. */
CkTree *ck_tree_open(const CkTreeOptions *options, GError **error);

/* Call after configuring the tree that `options` opened, so that `ck build` goes on in it. */
bool ck_tree_remember(const CkTree *tree, const CkTreeOptions *options, GError **error);
